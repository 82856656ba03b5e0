//! For a kernel that we cannot ask: no process is known to be alive, and there is no descriptor,
//! so a signal waits on a condition variable and a timer.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{
    facts::{FileId, Running},
    unix::{Pollable, is_absent},
};

pub fn boot_id() -> Vec<u8> {
    Vec::new()
}

pub fn machine_id() -> Vec<u8> {
    Vec::new()
}

pub fn lock_holders(_: &[FileId]) -> Vec<u32> {
    Vec::new()
}

pub fn namespace() -> i64 {
    0
}

pub fn is_gone(pid: u32) -> bool {
    is_absent(pid)
}

pub fn command_of(_: u32) -> Option<(String, Vec<String>)> {
    None
}

pub fn folder_of(_: u32) -> Option<PathBuf> {
    None
}

pub fn environment_of(_: u32) -> Vec<u8> {
    Vec::new()
}

pub fn pids() -> Vec<u32> {
    Vec::new()
}

pub fn ticks(_: i64) -> Option<i64> {
    None
}

pub fn running(_: u32) -> Option<Running> {
    None
}

pub enum Descriptor {}

impl Descriptor {
    pub fn new(_: bool) -> Option<Self> {
        None
    }

    pub fn raw(&self) -> Option<i32> {
        match *self {}
    }

    pub fn lend(&self) -> Option<Pollable<'_>> {
        match *self {}
    }

    pub fn wait(&self, _: Option<Instant>) -> bool {
        match *self {}
    }

    pub fn notify(&self) {}

    pub fn clear(&self) {}

    pub fn arm(&self, _: Option<Duration>) {}

    pub fn follow(&self, _: &Path) -> bool {
        match *self {}
    }
}

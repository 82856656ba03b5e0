//! For a kernel that we cannot ask: no process is known to be alive, and there is no descriptor,
//! so a signal waits on a condition variable and a timer.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

/// Whether a signal to the process ends a wait on a `Signal` at once.
pub const WAITS_ARE_INTERRUPTED: bool = false;

pub fn boot() -> i64 {
    0
}

pub fn machine() -> i64 {
    0
}

pub fn is_stopped(_: u32) -> bool {
    false
}

pub fn lock_holders(_: &[(u64, u64)]) -> Vec<u32> {
    Vec::new()
}

pub fn namespace() -> i64 {
    0
}

pub fn started(_: u32) -> Option<i64> {
    None
}

pub fn is_zombie(_: u32) -> bool {
    false
}

pub fn parent(_: u32) -> Option<u32> {
    None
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

pub fn running(_: u32) -> Option<super::running::Running> {
    None
}

pub enum Descriptor {}

impl Descriptor {
    pub fn new(_: bool) -> Option<Self> {
        None
    }

    pub fn raw(&self) -> i32 {
        match *self {}
    }

    pub fn lend<T>(&self) -> T {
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

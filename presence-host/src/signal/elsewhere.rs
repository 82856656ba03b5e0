//! Other systems have no descriptor yet, so their signals use a timer and a condition variable.

use std::{
    path::Path,
    time::{Duration, Instant},
};

pub(super) enum Descriptor {}

impl Descriptor {
    pub fn new(_: bool) -> Option<Self> {
        None
    }

    pub fn raw(&self) -> i32 {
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

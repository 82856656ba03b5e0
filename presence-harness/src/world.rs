//! The machine, as far as this crate may ask about it. The host answers.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use presence_core::{__private::store::Tie, Liveness};

use crate::reading::{
    tail::Question,
    verdict::{Trouble, Verdict},
};

/// A running process.
#[derive(Clone)]
pub struct Process {
    /// Which it is, and when it started.
    pub tie: Tie,
    /// Its parent's pid.
    pub parent: u32,
    /// The name that the system has for it.
    pub name: String,
    /// Its terminal's device.
    pub tty: Option<String>,
    /// Whether Ctrl-Z or a signal holds it.
    pub is_stopped: bool,
}

/// What a process runs.
#[derive(Default)]
pub struct Command {
    /// The name that the system has for it.
    pub name: String,
    /// Its command line.
    pub words: Vec<String>,
}

/// Nothing here may block. What cannot be known is none, false or empty.
pub trait World {
    /// A variable of this process's environment.
    fn variable(&self, name: &str) -> Option<String>;
    /// The home folder.
    fn home(&self) -> Option<PathBuf>;
    /// This process's pid.
    fn own_pid(&self) -> u32;
    /// This process's ancestors, nearest first.
    fn lineage(&self) -> impl Iterator<Item = u32>;

    /// The time, in the unit of [`Tie::start`].
    fn ticks(&self) -> Option<i64>;
    /// The [`ticks`](Self::ticks) at these epoch milliseconds.
    fn ticks_at(&self, millis: i64) -> Option<i64>;
    /// Whether a process still runs.
    fn liveness(&self, tie: Tie) -> Liveness;
    /// The process with this pid.
    fn process(&self, pid: u32) -> Option<Process>;
    /// Every process's pid.
    fn pids(&self) -> Vec<u32>;
    /// The processes that started at these ticks or later.
    fn processes(&self, since: i64) -> Vec<Process>;
    /// What a process runs.
    fn command(&self, pid: u32) -> Option<Command>;
    /// A process's current folder.
    fn folder_of(&self, pid: u32) -> Option<PathBuf>;
    /// Each `NAME=VALUE` that a process was started with, ended by a zero.
    fn environment(&self, pid: u32) -> Vec<u8>;

    /// Whether there is such a file.
    fn exists(&self, path: &Path) -> bool;
    /// The process that holds a lock on it.
    fn lock_holder(&self, path: &Path) -> Option<u32>;
    /// At most the last `most` bytes of a regular file.
    fn tail(&self, path: &Path, most: u64) -> Option<Arc<[u8]>>;
    /// What the end of a file says.
    fn read(&self, path: &Path, question: &Question<'_>) -> Result<Verdict, Trouble>;
}

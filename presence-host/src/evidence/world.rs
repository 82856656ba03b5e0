//! One look at the machine, for a hook or for a reader.

use std::{
    cell::OnceCell,
    env,
    path::{Path, PathBuf},
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use presence_core::{__private::store::Tie, Liveness};
use presence_harness::__private::{Command, Process, Question, Trouble, Verdict, World};

use super::{
    files::Files,
    starts::{Listing, Starts},
    tails::Tails,
};
use crate::sys::{self, Running, process};

/// What a handle keeps from one look to the next.
#[derive(Default)]
pub struct Seen {
    files: Files,
    starts: Starts,
    tails: Tails,
}

pub struct Look<'a> {
    seen: &'a Seen,
    /// Listed at most once, however many rows ask.
    starts: OnceCell<Listing>,
}

impl<'a> Look<'a> {
    pub fn new(seen: &'a Seen) -> Self {
        Self { seen, starts: OnceCell::new() }
    }
}

impl World for Look<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok()
    }

    fn home(&self) -> Option<PathBuf> {
        sys::home()
    }

    fn own_pid(&self) -> u32 {
        std::process::id()
    }

    fn lineage(&self) -> impl Iterator<Item = u32> {
        process::lineage()
    }

    fn ticks(&self) -> Option<i64> {
        sys::ticks(0)
    }

    fn ticks_at(&self, millis: i64) -> Option<i64> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_millis();
        sys::ticks(i64::try_from(now).ok()?.checked_sub(millis)?)
    }

    fn liveness(&self, tie: Tie) -> Liveness {
        process::liveness(tie)
    }

    fn process(&self, pid: u32) -> Option<Process> {
        let Running { start, parent, name, tty, is_stopped } = sys::running(pid)?;
        Some(Process { tie: process::tie_at(pid, start), parent, name, tty, is_stopped })
    }

    fn pids(&self) -> Vec<u32> {
        sys::pids()
    }

    fn processes(&self, since: i64) -> Vec<Process> {
        let starts = self.starts.get_or_init(|| self.seen.starts.list());
        let later = starts.iter().filter(|&(_, &start)| start >= since);
        later.filter_map(|(&pid, _)| self.process(pid)).collect()
    }

    fn command(&self, pid: u32) -> Option<Command> {
        sys::command_of(pid).map(|(name, words)| Command { name, words })
    }

    fn folder_of(&self, pid: u32) -> Option<PathBuf> {
        sys::folder_of(pid)
    }

    fn environment(&self, pid: u32) -> Vec<u8> {
        sys::environment_of(pid)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn lock_holder(&self, path: &Path) -> Option<u32> {
        sys::lock_holders(&[sys::identify(path).ok()?.0]).pop()
    }

    fn tail(&self, path: &Path, most: u64) -> Option<Arc<[u8]>> {
        self.seen.tails.read(path, most)
    }

    fn read(&self, path: &Path, question: &Question<'_>) -> Result<Verdict, Trouble> {
        self.seen.files.read(path, question)
    }
}

//! Whether a pane is still the agent's. A restarted program gives out the same pane numbers and
//! often the same ttys, and a wrong pane is worse than none.

use std::{
    fs,
    iter::successors,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use presence_host::{__private::parent_of, Entry, Liveness};

const MAX_ANCESTORS: usize = 64;

/// What a terminal program did. Each names the place, such as `tmux pane %3`.
pub enum Reached {
    Shown(String),
    /// Nobody is looking at that program, and this command would show the pane.
    Detached(String, Vec<String>),
}

/// The error says why a pane was not reached, as a clause.
pub type Attempt<T = Reached> = Result<T, String>;

/// As much as a terminal program tells of one pane.
#[derive(Default)]
pub struct Pane<'a> {
    /// The process that it was opened with.
    pub pid: Option<u32>,
    pub tty: Option<&'a str>,
    /// When the program began to number its panes. It gives no number twice.
    pub numbered_since: Option<SystemTime>,
}

impl Pane<'_> {
    pub fn check(&self, entry: &Entry, place: &str) -> Attempt<()> {
        if self.holds(entry) { Ok(()) } else { Err(format!("{place} may be another's by now")) }
    }

    fn holds(&self, entry: &Entry) -> bool {
        let running = entry.pid.filter(|_| entry.process == Liveness::Alive);
        // `script` and `sudo` give a process in the pane another tty.
        let mut lineage = successors(running, |&pid| parent_of(pid)).take(MAX_ANCESTORS);
        if self.pid.is_some_and(|own| lineage.any(|pid| pid == own)) {
            return true;
        }
        let started = u64::try_from(entry.record.started_at.as_millis()).unwrap_or(0);
        let started = UNIX_EPOCH + Duration::from_millis(started);
        let is_same_run = self.numbered_since.map_or(running.is_some(), |since| since <= started);
        let tty = entry.terminal.as_ref().and_then(|terminal| terminal.tty.as_deref());
        is_same_run
            && match self.tty.zip(tty) {
                Some((own, tty)) => own == tty,
                // Unless its ancestry has just spoken against it.
                None => self.pid.is_none() || running.is_none(),
            }
    }
}

/// When a program made its socket.
pub fn made(socket: &str) -> Option<SystemTime> {
    fs::metadata(socket).ok()?.modified().ok()
}

/// A pane's number. Only this, and never the stored text, goes into a command.
pub fn number(pane: &str, prefix: &str) -> Attempt<u64> {
    let number = pane.strip_prefix(prefix).and_then(|digits| digits.parse().ok());
    number.ok_or_else(|| format!("{pane:?} is no pane's number"))
}

pub fn closed(place: &str) -> String {
    format!("{place} has closed")
}

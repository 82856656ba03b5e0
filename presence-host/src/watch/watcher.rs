//! Following a table's changes.

use std::{fmt, sync::Arc, time::Duration};

use presence_core::{__private::store::Patience, Change, Code, Result};

use super::follower::{Follower, until_closed};
use crate::{handle::Handle, signal::Signal, sys::Pollable};

/// Reads a table's journal in order. It wakes for any process's write, for a deadline and for a
/// death. Writers do not wait for it: if it falls too far behind, it gets a fresh `server.hello`.
///
/// As an iterator it blocks, and ends when it or its table is closed. Any thread may call it; a
/// forked child finds it closed.
pub struct Watcher(Follower);

impl Watcher {
    pub(crate) fn new(handle: &Arc<Handle>, cursor: Option<&str>, redact: bool) -> Result<Self> {
        Follower::new(handle, cursor, redact).started().map(Self)
    }

    /// The next change of those that were committed before this call. It waits for nothing but a
    /// commit in progress, and for that at most 250 ms.
    ///
    /// # Errors
    /// `closed`. After a store error it may be polled again, and misses nothing.
    pub fn poll(&self) -> Result<Option<Change>> {
        match self.0.step(self.0.briefly()) {
            Err(error) if error.code() == Code::StoreBusy => Ok(None),
            step => step.map(|step| step.change),
        }
    }

    /// The next change, or none once `timeout` has passed.
    ///
    /// # Errors
    /// As for [`poll`](Self::poll).
    pub fn next_timeout(&self, timeout: Duration) -> Result<Option<Change>> {
        self.0.next_timeout(timeout, || self.poll())
    }

    /// A descriptor for an event loop, which is readable while [`poll`](Self::poll) is worth
    /// calling: call that until it gives nothing. It may wake with nothing to take. Never read from it.
    ///
    /// # Errors
    /// `closed`; `internal` where the system gives none, as on Windows.
    pub fn fd(&self) -> Result<Pollable<'_>> {
        self.0.fd()
    }

    /// Ends it, and wakes any thread that is blocked on it. It may be repeated.
    pub fn close(&self) {
        self.0.close();
    }

    pub(crate) fn poll_patiently(&self) -> Result<Option<Change>> {
        self.0.step(Patience::Full).map(|step| step.change)
    }

    pub(crate) fn signal(&self) -> Signal {
        self.0.signal.clone()
    }
}

impl Iterator for &Watcher {
    type Item = Result<Change>;

    fn next(&mut self) -> Option<Self::Item> {
        until_closed(self.next_timeout(Duration::MAX))
    }
}

impl Iterator for Watcher {
    type Item = Result<Change>;

    fn next(&mut self) -> Option<Self::Item> {
        (&*self).next()
    }
}

impl fmt::Debug for Watcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher").finish_non_exhaustive()
    }
}

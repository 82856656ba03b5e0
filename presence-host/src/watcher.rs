//! Following a table's changes.

use std::{
    fmt,
    time::{Duration, Instant},
};

use presence_core::{Change, Code, Result};

use crate::{
    Presence, Signal,
    feed::{Feed, NO_WAIT},
};

/// Reads a table's journal in order. It wakes for any process's write, for a deadline and for a
/// death, and never slows a writer: if it falls too far behind, it gets a fresh `server.hello`.
///
/// As an iterator it blocks, and ends when it or its table is closed. Any thread may call it; a
/// forked child finds it closed.
pub struct Watcher(Feed);

impl Watcher {
    pub(crate) fn new(table: &Presence, cursor: Option<&str>, redact: bool) -> Result<Self> {
        let feed = Feed::new(table, cursor, redact);
        match feed.start() {
            // A cursor already says where to start, so the store can be read later.
            Err(error) if error.code() == Code::StoreBusy && cursor.is_some() => Ok(Self(feed)),
            started => started.map(|()| Self(feed)),
        }
    }

    /// The next change, if one can be had without waiting, even for the store's lock.
    ///
    /// # Errors
    /// `closed`. After a store error it may be polled again, and misses nothing.
    pub fn poll(&self) -> Result<Option<Change>> {
        match self.0.step(NO_WAIT) {
            Err(error) if error.code() == Code::StoreBusy => Ok(None),
            step => step.map(|step| step.change),
        }
    }

    /// The next change, or none once `timeout` has passed.
    ///
    /// # Errors
    /// As for [`poll`](Self::poll).
    pub fn next_timeout(&self, timeout: Duration) -> Result<Option<Change>> {
        let start = Instant::now();
        loop {
            let change = self.poll()?;
            let left = timeout.saturating_sub(start.elapsed());
            if change.is_some() || left.is_zero() || !self.0.signal.wait(Some(left)) {
                return Ok(change);
            }
        }
    }

    /// Ends it, and wakes any thread that is blocked on it. It may be repeated.
    pub fn close(&self) {
        self.0.close();
    }

    #[doc(hidden)]
    pub fn signal(&self) -> Signal {
        self.0.signal.clone()
    }
}

impl Iterator for &Watcher {
    type Item = Result<Change>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.next_timeout(Duration::MAX) {
            Err(error) if error.code() == Code::Closed => None,
            next => next.transpose(),
        }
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

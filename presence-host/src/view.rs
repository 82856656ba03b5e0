//! Reading a table as it is, or redacted.

use std::{fmt, sync::Arc, time::Duration};

use presence_core::{
    __private::{Redactor, Sight},
    Attention, Entry, Record, Result, Snapshot, Timestamp,
};

use crate::{
    handle::Handle,
    watch::{alerts::Alerts, watcher::Watcher},
};

/// Either, for our bindings, which learn at run time which is wanted.
#[derive(Clone)]
pub struct View {
    handle: Arc<Handle>,
    sight: Sight,
}

impl View {
    pub(crate) fn new(handle: &Arc<Handle>, sight: Sight) -> Self {
        Self { handle: Arc::clone(handle), sight }
    }

    fn redacts(&self) -> bool {
        self.sight != Sight::Plain
    }

    /// Every session.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.handle.engine()?.snapshot(self.redacts())
    }

    /// Every session with what a list needs beside it.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.handle.engine()?.entries(self.redacts())
    }

    /// Those entries and the unseen failures, most urgent first.
    pub fn board(&self) -> Result<Vec<Entry>> {
        self.handle.engine()?.board(self.sight)
    }

    /// The sessions that have ended, newest first.
    pub fn history(&self, since: Option<Timestamp>) -> Result<Vec<Entry>> {
        self.handle.engine()?.history(since, self.sight)
    }

    /// Follows the changes after `cursor`.
    pub fn watch(&self, cursor: Option<&str>) -> Result<Watcher> {
        Watcher::new(&self.handle, cursor, self.redacts())
    }

    /// The matters that open after `cursor`, and stay open for `settle`.
    pub fn alerts(
        &self,
        on: &[Attention],
        cursor: Option<&str>,
        settle: Duration,
    ) -> Result<Alerts> {
        Alerts::new(&self.handle, on, cursor, settle, self.redacts())
    }

    /// For showing what a call gives. Take it before a write, so that nothing can fail after it.
    pub fn lens(&self) -> Result<Lens> {
        Ok(Lens(self.redacts().then(|| self.handle.engine()?.redactor()).transpose()?))
    }
}

/// Shows a record as its view does, without the store.
pub struct Lens(Option<Redactor>);

impl Lens {
    /// The record need not be in the table.
    pub fn show(self, mut record: Arc<Record>) -> Arc<Record> {
        if let Some(mut redactor) = self.0 {
            redactor.learn(&record);
            redactor.record(&mut record);
        }
        record
    }
}

/// Reads a table without its local paths. Roots, checkouts and any absolute path in free text
/// become pseudonyms that are stable within the table; the home folder becomes `~`; remotes and
/// terminals become null; harnesses' titles are left out.
#[derive(Clone)]
pub struct Redacted(pub(crate) View);

impl Redacted {
    /// As [`Presence::snapshot`](crate::Presence::snapshot).
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.0.snapshot()
    }

    /// As [`Presence::entries`](crate::Presence::entries).
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.0.entries()
    }

    /// As [`Presence::board`](crate::Presence::board).
    pub fn board(&self) -> Result<Vec<Entry>> {
        self.0.board()
    }

    /// As [`Presence::history`](crate::Presence::history).
    pub fn history(&self, since: Option<Timestamp>) -> Result<Vec<Entry>> {
        self.0.history(since)
    }

    /// As [`Presence::alerts`](crate::Presence::alerts).
    pub fn alerts(&self, on: &[Attention], settle: Duration) -> Result<Alerts> {
        self.0.alerts(on, None, settle)
    }

    /// As [`Presence::watch`](crate::Presence::watch).
    pub fn watch(&self, cursor: Option<&str>) -> Result<Watcher> {
        self.0.watch(cursor)
    }
}

impl fmt::Debug for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redacted").finish_non_exhaustive()
    }
}

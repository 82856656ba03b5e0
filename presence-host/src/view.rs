//! Reading a table as it is, or redacted.

use std::{fmt, sync::Arc, time::Duration};

use presence_core::{Entry, Record, Result, Snapshot};

use crate::{
    handle::Handle,
    watch::{alerts::Alerts, watcher::Watcher},
};

/// Either, for our bindings, which learn at run time which is wanted.
#[derive(Clone)]
pub struct View {
    handle: Arc<Handle>,
    redact: bool,
}

impl View {
    pub(crate) fn new(handle: &Arc<Handle>, redact: bool) -> Self {
        Self { handle: Arc::clone(handle), redact }
    }

    /// Every session.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.handle.engine()?.snapshot(self.redact)
    }

    /// Every session with what a list needs beside it.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.handle.engine()?.entries(self.redact)
    }

    /// Follows the changes after `cursor`.
    pub fn watch(&self, cursor: Option<&str>) -> Result<Watcher> {
        Watcher::new(&self.handle, cursor, self.redact)
    }

    /// The needs that a watcher of this view sees open, and that stay open for `settle`.
    pub fn alerts(self, watcher: Watcher, settle: Duration) -> Alerts {
        Alerts::new(watcher, settle, move |session| self.get(session))
    }

    fn get(&self, session: &str) -> Result<Option<Arc<Record>>> {
        self.handle.table()?.get(session)?.map(|record| self.record(record)).transpose()
    }

    /// A record as this view shows it. It need not be in the table any more.
    pub fn record(&self, record: Arc<Record>) -> Result<Arc<Record>> {
        if self.redact { self.handle.engine()?.redact(&record) } else { Ok(record) }
    }
}

/// Reads a table without its local paths. Roots and checkouts become pseudonyms that are stable
/// within the table, inside free text too; the home folder becomes `~`; remotes become null.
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

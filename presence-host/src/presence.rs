//! The handle.

use std::{fmt, sync::Arc, time::Duration};

use presence_core::{
    Body, Cause, Code, Current, Dialect, Edit, Entry, Environment, Error, Health, Liveness, Record,
    Reported, Result, SessionEvent, Snapshot, Table, Timestamp, Until, not_found,
    store::{Lookup, MemoryStore, Patience, Store},
};

use crate::{
    Drift, Options, Target, Waiter, Watcher, drift,
    fork::guard_forks,
    private::PrivateStore,
    process,
    shared::{SharedStore, store_folder},
    signal::Bell,
};

/// A handle on a table of sessions, private or shared. Clones are the same handle. It is safe to
/// share between threads, and a forked child may go on using it.
///
/// A call that fails changes nothing. Every call fails with `closed` after [`close`](Self::close).
/// On the shared table a call blocks while another holds the lock, and may fail with `store_busy`,
/// `store_unavailable` or `store_incompatible`.
#[derive(Clone)]
pub struct Presence(pub(crate) Arc<Handle>);

pub(crate) struct Handle {
    table: Table,
    pub shared: Option<Arc<SharedStore>>,
    pub bell: Arc<Bell>,
    pub clock_is_injected: bool,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.bell.close();
    }
}

pub(crate) fn closed(what: &str) -> Error {
    Error::new(Code::Closed, None, format!("the {what} is closed"))
}

impl Presence {
    /// A private table, in this process's memory.
    ///
    /// # Errors
    /// `invalid_argument`, naming the option.
    pub fn new(options: Options) -> Result<Self> {
        if options.store.is_some() {
            return Err(Error::argument("store", "is for the shared table: use open"));
        }
        let bell = Arc::<Bell>::default();
        let memory = MemoryStore::new(&options.machine)?;
        Self::over(Arc::new(PrivateStore { memory, bell: Arc::clone(&bell) }), None, bell, options)
    }

    /// The table that all of this user's processes share, in the folder [`Options::store`], else
    /// `$ARCANE_PRESENCE_STORE`, else `~/.arcane/presence`. It is created if need be.
    ///
    /// # Errors
    /// `invalid_argument`, also for a clock or minter without an explicit store, since that clock
    /// ages the whole table; `store_unavailable` or `store_incompatible`, naming the fix.
    pub fn open(options: Options) -> Result<Self> {
        let machine = &options.machine;
        if options.store.is_none() && (machine.clock.is_some() || machine.mint.is_some()) {
            let name = if machine.clock.is_some() { "clock" } else { "mint" };
            let problem = "needs an explicit store, so that it cannot disturb the user's own table";
            return Err(Error::argument(name, problem));
        }
        let (folder, now) = (store_folder(options.store.as_deref())?, machine.now()?);
        let bell = Arc::<Bell>::default();
        let store = Arc::new(SharedStore::new(folder, &options, Arc::clone(&bell)));
        let table = Self::over(store.clone(), Some(store.clone()), bell, options)?;
        // If someone holds the lock, the first call makes these checks instead.
        match store.transact(now, Patience::AtMost(Duration::ZERO), &mut |_| Ok(())) {
            Err(error) if error.code() != Code::StoreBusy => Err(error),
            _ => Ok(table),
        }
    }

    fn over(
        store: Arc<dyn Store>,
        shared: Option<Arc<SharedStore>>,
        bell: Arc<Bell>,
        options: Options,
    ) -> Result<Self> {
        guard_forks();
        let clock_is_injected = options.machine.clock.is_some();
        let table = Table::with_store(options.config, options.machine, store)?;
        Ok(Self(Arc::new(Handle { table, shared, bell, clock_is_injected })))
    }

    /// Starts or updates the session of the report's checkout.
    ///
    /// # Errors
    /// Those of [`validate_report`](crate::validate_report), and `too_many_sessions`.
    pub fn report(&self, body: impl Body) -> Result<Reported> {
        self.report_as(body, None, None)
    }

    /// As [`report`](Self::report). A `key` names the session in place of its checkout's path. A
    /// `pid` ties it to a process, whose death ends it; a report without one keeps the tie.
    ///
    /// # Errors
    /// Also `session_gone`, when that process is not running.
    pub fn report_as(
        &self,
        body: impl Body,
        key: Option<&str>,
        pid: Option<u32>,
    ) -> Result<Reported> {
        self.table()?.report_tied(body, key, pid.map(process::tie).transpose()?)
    }

    /// Ends the unkeyed session of the checkout in an end request.
    ///
    /// # Errors
    /// Those of [`validate_end`](crate::validate_end), and `not_found`.
    pub fn end(&self, body: impl Body) -> Result<Arc<Record>> {
        self.table()?.end(body)
    }

    /// Ends a session, if it is still at the given [`Entry::revision`].
    ///
    /// # Errors
    /// `not_found` or `revision_conflict`.
    pub fn end_session(&self, target: Target<'_>, if_revision: Option<u64>) -> Result<Arc<Record>> {
        target.resolve(|lookup| self.table()?.end_row(lookup, if_revision, Cause::End))
    }

    /// The session with this ref.
    pub fn get(&self, session: &str) -> Result<Option<Arc<Record>>> {
        self.table()?.get(session)
    }

    /// Every session.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.table()?.snapshot()
    }

    /// Every session with what a list needs beside it, in the snapshot's order.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.table()?.entries()
    }

    /// The contract's health document.
    pub fn health(&self) -> Result<Health> {
        self.table()?.health()
    }

    /// Ages the table now, and lists the events that this caused.
    pub fn sweep(&self) -> Result<Vec<SessionEvent>> {
        self.table()?.sweep()
    }

    /// The journal's end, from which [`watch`](Self::watch) and [`wait`](Self::wait) can start.
    pub fn cursor(&self) -> Result<String> {
        self.table()?.cursor()
    }

    /// Follows the changes after `cursor`. Without one, or when the journal does not hold that
    /// position, the first change is a `server.hello` with the whole table as it is now.
    pub fn watch(&self, cursor: Option<&str>) -> Result<Watcher> {
        Watcher::new(self, cursor, false)
    }

    /// Blocks until a session is or becomes one of `until`, and gives its record. With `after`, a
    /// cursor, only later changes count. Unless the target is a ref, the session may be yet to
    /// appear. A timeout of zero checks once.
    ///
    /// # Errors
    /// `timeout`; `session_gone` when the ref is unknown, or the last session that could have
    /// ended the wait has left.
    pub fn wait(
        &self,
        until: &[Until],
        target: Option<Target<'_>>,
        after: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<Arc<Record>> {
        self.waiter(until, target, after, timeout)?.block()
    }

    /// Reads a session's checkout, to see whether what it reported is still true.
    ///
    /// # Errors
    /// `not_found`.
    pub fn drift(&self, session: &str) -> Result<Drift> {
        let row = self.table()?.row(session)?;
        let row = row.ok_or_else(|| not_found(Lookup::Session(session)))?;
        Ok(drift::drift(&row.record, row.commit.as_deref()))
    }

    /// The same table without its local paths, for a screen share or a phone.
    pub fn redacted(&self) -> Redacted {
        Redacted(self.clone())
    }

    /// The names that this handle reads and writes.
    pub fn dialect(&self) -> Dialect {
        self.0.table.config().dialect
    }

    /// Wakes waiters, stops heartbeats and releases the store. Sessions stay. It may be repeated.
    pub fn close(&self) {
        self.0.bell.close();
        if let Some(store) = &self.0.shared {
            store.disconnect();
        }
    }

    pub(crate) fn table(&self) -> Result<&Table> {
        if self.0.bell.is_closed() { Err(closed("table")) } else { Ok(&self.0.table) }
    }
}

/// The seam to our own bindings, outside the stability promise.
#[doc(hidden)]
impl Presence {
    /// Whether calls do I/O and may wait for another process.
    pub fn is_shared(&self) -> bool {
        self.0.shared.is_some()
    }

    pub fn now(&self) -> Result<Timestamp> {
        self.table()?.now()
    }

    /// A `wait` for hosts that do their own blocking.
    pub fn waiter(
        &self,
        until: &[Until],
        target: Option<Target<'_>>,
        after: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<Waiter> {
        Waiter::new(self, until, target, after, timeout)
    }

    pub fn prune(&self, session: &str, revision: u64) -> Result<Arc<Record>> {
        self.table()?.end_row(Lookup::Session(session), Some(revision), Cause::Prune)
    }

    /// The session of the nearest ancestor process that has any, if it has exactly one.
    pub fn joined(&self) -> Result<Option<Entry>> {
        let alive = |tie| process::liveness(tie) == Liveness::Alive;
        let ancestors: Vec<_> = process::lineage().collect();
        let mut entries = self.table()?.tied_to_first(&ancestors, alive)?;
        Ok(entries.pop().filter(|_| entries.is_empty()))
    }

    /// Reads, decides and writes in one transaction. `decide` runs under the lock, perhaps more
    /// than once, and must not call the table.
    pub fn modify(
        &self,
        target: Target<'_>,
        pid: Option<u32>,
        decide: impl FnMut(&Current<'_>) -> Result<Edit>,
    ) -> Result<Option<Reported>> {
        let (table, tie) = (self.table()?, pid.map(process::tie).transpose()?);
        target.resolve(|lookup| table.modify(lookup, tie, decide))
    }
}

impl fmt::Debug for Presence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let store = self.0.shared.as_ref().map(|store| &store.folder.path);
        f.debug_struct("Presence").field("store", &store).finish_non_exhaustive()
    }
}

/// Reads a table without its local paths. Roots and checkouts become pseudonyms that are stable
/// within the table, inside free text too; the home folder becomes `~`; remotes become null.
#[derive(Clone, Debug)]
pub struct Redacted(Presence);

impl Redacted {
    /// As [`Presence::snapshot`].
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.0.table()?.snapshot_as(true)
    }

    /// As [`Presence::entries`].
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.0.table()?.entries_as(true)
    }

    /// As [`Presence::watch`].
    pub fn watch(&self, cursor: Option<&str>) -> Result<Watcher> {
        Watcher::new(&self.0, cursor, true)
    }

    #[doc(hidden)]
    pub fn get(&self, session: &str) -> Result<Option<Arc<Record>>> {
        self.0.get(session)?.map(|record| self.record(&record)).transpose()
    }

    #[doc(hidden)]
    pub fn record(&self, record: &Record) -> Result<Arc<Record>> {
        self.0.table()?.redact(record)
    }
}

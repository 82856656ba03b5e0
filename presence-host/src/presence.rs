//! Every call on a table. Each is documented here and carried out elsewhere.

use std::{fmt, sync::Arc, time::Duration};

use presence_core::{
    __private::{Exit, Patch, Sight, not_found, store::Lookup},
    Attention, Body, Dialect, Entry, Health, Outcome, Pruning, Record, Reported, Result,
    SessionEvent, Snapshot, Timestamp, Until, Update,
};

use crate::{
    discover::drift::{Drift, drift},
    handle::Handle,
    options::Options,
    session::{
        hook::{self, HookOptions},
        join::{self, Reporting},
        own::{Session, SessionOptions},
        prune,
    },
    status::TableStatus,
    sys::process,
    target::Target,
    view::{Redacted, View},
    watch::{alerts::Alerts, waiter::Waiter, watcher::Watcher},
};

/// A handle on a table of sessions, private or shared. Clones are the same handle. It is safe to
/// share between threads, and a forked child may go on using it.
///
/// A call that fails changes nothing. Every call fails with `closed` after [`close`](Self::close).
/// On the shared table a call blocks while a write holds the lock, and may fail with `store_busy`,
/// `store_unavailable` or `store_incompatible`.
#[derive(Clone)]
pub struct Presence(pub(crate) Arc<Handle>);

impl Presence {
    /// A private table, in this process's memory.
    ///
    /// # Errors
    /// `invalid_argument`, naming the option.
    pub fn new(options: Options) -> Result<Self> {
        Handle::private(options).map(Arc::new).map(Self)
    }

    /// The table that all of this user's processes share, in the folder [`Options::store`], else
    /// `$ARCANE_PRESENCE_STORE`, else `~/.arcane/presence`. It is created if need be, unless
    /// [`Options::create`] forbids that.
    ///
    /// # Errors
    /// `invalid_argument`, also for a clock or minter without an explicit store, since that clock
    /// ages the whole table; `store_unavailable` or `store_incompatible`, naming the fix;
    /// `not_found` on `store`.
    pub fn open(options: Options) -> Result<Self> {
        Handle::shared(options).map(Arc::new).map(Self)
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
        self.0
            .engine()?
            .report(body, key, pid.map(process::tie).transpose()?, |it| Patch::report(it, None))
    }

    /// As [`report_as`](Self::report_as), for a program that an agent runs: one agent stays one
    /// row. Without a `key`, it reports into the session of the nearest ancestor process, if hooks
    /// keep that session or it is in the report's checkout; else into the hooked session that the
    /// harness names in the environment; else under the checkout. A `pid` that is no ancestor
    /// is another agent's, and joins nothing. It also records the checkout's commit, for
    /// [`drift`](Self::drift).
    ///
    /// # Errors
    /// As for `report_as`.
    pub fn report_joined(
        &self,
        body: impl Body,
        key: Option<&str>,
        pid: Option<u32>,
    ) -> Result<Reported> {
        join::report(&self.0, body, &Reporting { key, pid, ..Reporting::default() })
    }

    /// Applies what a harness gave its hook, as `presence hook` does. `harness` is one of that
    /// command's names, such as `claude-code`, and `payload` is JSON text. It gives the session's
    /// record, or none for an event that concerns no session. It also gives none when the store
    /// stayed locked for 30 ms: the hook then waits in the store's inbox, and is not lost.
    ///
    /// ```
    /// use presence_host::{HookOptions, Options, Presence};
    ///
    /// let table = Presence::new(Options::new())?;
    /// let payload = r#"{"session_id": "7", "hook_event_name": "PermissionRequest", "tool_name": "Bash"}"#;
    /// let record = table.hook("claude-code", payload, HookOptions::new())?.unwrap();
    /// assert_eq!(record.needs[0].action, "Approve Bash");
    /// # Ok::<(), presence_host::Error>(())
    /// ```
    ///
    /// # Errors
    /// `invalid_argument` on `harness`, `event` or `pid`; `invalid_json`; `missing_field` without a
    /// session id; `too_large` over 4 MiB, not counting members over 256 KiB, which are ignored;
    /// `session_gone` when the given process is not running; `too_many_sessions`.
    pub fn hook(
        &self,
        harness: &str,
        payload: impl AsRef<[u8]>,
        options: HookOptions,
    ) -> Result<Option<Arc<Record>>> {
        hook::run(&self.0, harness, payload.as_ref(), options)
    }

    /// Discovers a checkout and reports `first` for it, as `working` unless that says otherwise.
    /// A session whose key is in use keeps all that is not given.
    ///
    /// # Errors
    /// Those of [`discover`](crate::discover) and [`report_as`](Self::report_as), and `not_found`
    /// on `parent`.
    pub fn session(&self, options: SessionOptions, first: Update) -> Result<Session> {
        Session::start(&self.0, options, &first)
    }

    /// Ends the unkeyed session of the checkout in an end request.
    ///
    /// # Errors
    /// Those of [`validate_end`](crate::validate_end), and `not_found`.
    pub fn end(&self, body: impl Body) -> Result<Arc<Record>> {
        self.0.table()?.end(body)
    }

    /// Ends the session that [`report_joined`](Self::report_joined) would join, and without one
    /// does as [`end`](Self::end).
    ///
    /// # Errors
    /// As for `end`.
    pub fn end_joined(&self, body: impl Body) -> Result<Arc<Record>> {
        join::end(&self.0, body)
    }

    /// Ends a session, if it is still at the given [`Entry::revision`].
    ///
    /// # Errors
    /// `not_found` or `revision_conflict`.
    pub fn end_session(&self, target: Target<'_>, if_revision: Option<u64>) -> Result<Arc<Record>> {
        target.resolve(|lookup| self.0.engine()?.end_row(lookup, if_revision, Exit::Plain))
    }

    /// As [`end_session`](Self::end_session), saying how it went and perhaps leaving a last
    /// message. It also corrects a session in history for which nobody has said that, such as one
    /// whose process has died.
    ///
    /// # Errors
    /// As for `end_session`.
    pub fn end_session_as(
        &self,
        target: Target<'_>,
        if_revision: Option<u64>,
        outcome: Outcome,
        message: Option<&str>,
    ) -> Result<Arc<Record>> {
        let exit = Exit::Stated(outcome, message);
        target.resolve(|lookup| self.0.engine()?.end_row(lookup, if_revision, exit))
    }

    /// Clears a session's `finished` or `failed`, and touches nothing else.
    ///
    /// # Errors
    /// `not_found`, if it is neither live nor in history.
    pub fn mark_seen(&self, session: &str) -> Result<()> {
        self.0.engine()?.mark_seen(session)
    }

    /// Names a live or ended session, and touches nothing else. The name is made one line of at
    /// most 256 code points. None, or a blank one, brings back the harness's own title.
    ///
    /// # Errors
    /// `not_found`.
    pub fn rename(&self, session: &str, name: Option<&str>) -> Result<()> {
        self.0.engine()?.rename(session, name)
    }

    /// Lists the abandoned sessions, and with `apply` ends them. Those are the stale ones that have
    /// been silent for over `stale_for_ms` or whose checkout is gone, unless their process is alive.
    ///
    /// # Errors
    /// It ends them one by one, so those that it ended before a store error stay ended.
    pub fn prune(&self, stale_for_ms: u64, apply: bool) -> Result<Pruning> {
        let mut pruning = prune::preview(&self.0, stale_for_ms)?;
        if apply {
            prune::apply(&self.0, &mut pruning)?;
        }
        Ok(pruning)
    }

    /// The session with this ref.
    pub fn get(&self, session: &str) -> Result<Option<Arc<Record>>> {
        self.0.table()?.get(session)
    }

    /// Every session.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.0.table()?.snapshot()
    }

    /// Every session with what a list needs beside it, in the snapshot's order.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.0.table()?.entries()
    }

    /// What a list shows, most urgent first: the live entries, and the failures that nobody has
    /// seen yet.
    pub fn board(&self) -> Result<Vec<Entry>> {
        self.0.engine()?.board(Sight::Plain)
    }

    /// The entries of the sessions that ended at `since` or later, newest first. History holds the
    /// last 1,000, each for [`Options::history_ms`].
    pub fn history(&self, since: Option<Timestamp>) -> Result<Vec<Entry>> {
        self.0.engine()?.history(since, Sight::Plain)
    }

    /// The contract's health document.
    pub fn health(&self) -> Result<Health> {
        self.0.table()?.health()
    }

    /// Versions, counts, who has written, and warnings that name their fix.
    pub fn status(&self) -> Result<TableStatus> {
        TableStatus::of(&self.0)
    }

    /// Ages the table now, and lists the events that this caused.
    pub fn sweep(&self) -> Result<Vec<SessionEvent>> {
        self.0.table()?.sweep()
    }

    /// The journal's end, from which [`watch`](Self::watch) and [`wait`](Self::wait) can start.
    pub fn cursor(&self) -> Result<String> {
        self.0.table()?.cursor()
    }

    /// Follows the changes after `cursor`. Without one, or when the journal does not hold that
    /// position, the first change is a `server.hello` with the whole table as it is now.
    pub fn watch(&self, cursor: Option<&str>) -> Result<Watcher> {
        Watcher::new(&self.0, cursor, false)
    }

    /// Alerts once for each matter of these kinds that is still so after `settle`, starting with
    /// those that are open now.
    ///
    /// # Errors
    /// `invalid_argument` when `on` is empty.
    pub fn alerts(&self, on: &[Attention], settle: Duration) -> Result<Alerts> {
        Alerts::new(&self.0, on, None, settle, false)
    }

    /// Blocks until a session is or becomes one of `until`, and gives its record. With `after`, a
    /// cursor, only later changes count. Unless the target is a ref, the session may be yet to
    /// appear. A timeout of zero checks once. `succeeded` and `failed` are also answered from
    /// history, by the target's latest session if it has no live one.
    ///
    /// # Errors
    /// `timeout`; `session_gone` when the ref is unknown, or the last session that could have
    /// ended the wait has left; `store_busy` in place of `timeout` when a lock hid the answer.
    pub fn wait(
        &self,
        until: &[Until],
        target: Option<Target<'_>>,
        after: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<Arc<Record>> {
        Waiter::new(&self.0, until, target, after, timeout)?.block()
    }

    /// Reads a session's checkout, to see whether what it reported is still true. It runs `git
    /// status`, and blocks for that for up to 20 seconds.
    ///
    /// # Errors
    /// `not_found`.
    pub fn drift(&self, session: &str) -> Result<Drift> {
        let row = self.0.engine()?.row(session)?;
        let row = row.ok_or_else(|| not_found(Lookup::Session(session)))?;
        Ok(drift(&row.record, row.commit.as_deref()))
    }

    /// The same table without its local paths, for a screen share or a phone.
    pub fn redacted(&self) -> Redacted {
        Redacted(View::new(&self.0, Sight::Redacted))
    }

    /// The names that this handle reads and writes.
    pub fn dialect(&self) -> Dialect {
        self.0.dialect()
    }

    /// Wakes waiters, stops heartbeats and releases the store. Sessions stay. It may be repeated.
    pub fn close(&self) {
        self.0.close();
    }
}

impl fmt::Debug for Presence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let store = self.0.shared.as_ref().map(|store| &store.folder.path);
        f.debug_struct("Presence").field("store", &store).finish_non_exhaustive()
    }
}

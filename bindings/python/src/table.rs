//! The `Presence` class.

use std::time::Duration;

use presence_host::{
    self as host,
    __private::{Parting, end_target, is_shared, keep_on_drop, required_target, view},
    Attention, HookOptions, Result, SessionOptions,
};
use pyo3::{
    PyTraverseError, PyVisit,
    prelude::*,
    types::{PyDict, PyTuple},
};
use serde::Serialize;

use crate::{
    arguments::{
        self, Given, OMITTED, choice, choices, count, line, optional, path, text, wrong_type,
    },
    body::{payload_text, with_body},
    callback::Callback,
    calls::{Object, Outcome, run},
    documents::to_python,
    functions::warn_of_unmatched,
    options,
    reenter::call_in,
    session::{self, Session},
    waits::{Waits, Wanted},
    watcher::{Alerts, Watcher},
};

const SETTLE: Duration = Duration::from_secs(2);

/// A table of live coding-agent sessions. Threads may share it.
///
/// Presence() is private to this process; Presence.open() is shared by all of a user's processes.
#[pyclass(frozen, generic, weakref, module = "presence")]
pub(crate) struct Presence {
    pub inner: host::Presence,
    callbacks: Vec<Callback>,
}

impl Presence {
    /// Makes a call on this table. A private one answers too soon to be worth releasing the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce() -> Result<T> + Send,
    ) -> Outcome<T> {
        run(py, is_shared(&self.inner), call)
    }

    pub fn document<'py, T: Serialize + Send>(
        &self,
        py: Python<'py>,
        call: impl FnOnce() -> Result<T> + Send,
    ) -> Outcome<Object<'py>> {
        to_python(py, &self.run(py, call)?)
    }
}

#[pymethods]
impl Presence {
    #[new]
    #[pyo3(signature = (**options))]
    #[pyo3(text_signature = "(*, dialect='v1.18', clock=None, mint=None, stale_after_ms=90000, \
        expire_after_ms=86400000, max_sessions=10000, auto_sweep=True, busy_timeout_ms=2000, \
        evidence=True, history_ms=604800000)")]
    fn new(py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Outcome<Self> {
        let (options, callbacks) = options::read(options)?;
        Ok(Self { inner: run(py, false, || host::Presence::new(options))?, callbacks })
    }

    /// Opens the shared table in the folder `store`, else $ARCANE_PRESENCE_STORE, else
    /// ~/.arcane/presence. It takes the options of Presence(); `clock` and `mint` need a `store`.
    ///
    /// With `create=False`, a missing store is `not_found`, and nothing is written.
    #[staticmethod]
    #[pyo3(signature = (*, store=None, create=OMITTED, **options))]
    #[pyo3(
        text_signature = "(*, store=None, create=True, dialect='v1.18', clock=None, mint=None, \
        stale_after_ms=90000, expire_after_ms=86400000, max_sessions=10000, auto_sweep=True, \
        busy_timeout_ms=2000, evidence=True, history_ms=604800000)"
    )]
    fn open(
        py: Python<'_>,
        store: Option<&Object<'_>>,
        create: Given<'_>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Outcome<Self> {
        let (mut options, callbacks) = options::read(options)?;
        options = options.create(create.flag("create", true)?);
        if let Some(store) = optional("store", store, path)? {
            options = options.store(store);
        }
        Ok(Self { inner: run(py, true, || host::Presence::open(options))?, callbacks })
    }

    /// Applies a report to the session of its checkout, or of `key`. `pid` ties it to a process.
    ///
    /// With `join` and no `key`, it goes to the session of the agent that runs this program, if any.
    #[pyo3(signature = (body, *, key=None, pid=None, join=OMITTED))]
    #[pyo3(text_signature = "($self, body, *, key=None, pid=None, join=False)")]
    fn report<'py>(
        &self,
        body: &Object<'py>,
        key: Option<&Object<'py>>,
        pid: Option<&Object<'py>>,
        join: Given<'py>,
    ) -> Outcome<Object<'py>> {
        let (key, pid) = (optional("key", key, text)?, optional("pid", pid, count)?);
        let (py, join) = (body.py(), join.flag("join", false)?);
        with_body(body, |json| match join {
            true => to_python(py, &run(py, true, || self.inner.report_joined(json, key, pid))?),
            false => self.document(py, || self.inner.report_as(json, key, pid)),
        })
    }

    /// Applies what a harness gave its hook, as `presence hook` does, and returns the record.
    ///
    /// It returns None for an event that concerns no session or waits in the store's inbox.
    /// `event` is for a payload that does not name its own. `pid` ties the session to a process.
    #[pyo3(signature = (harness, payload, *, event=None, pid=None))]
    fn hook<'py>(
        &self,
        harness: &Object<'py>,
        payload: &Object<'py>,
        event: Option<&Object<'py>>,
        pid: Option<&Object<'py>>,
    ) -> Outcome<Object<'py>> {
        let (py, harness, mut options) =
            (harness.py(), text("harness", harness)?, HookOptions::new());
        options = optional("event", event, text)?.into_iter().fold(options, HookOptions::event);
        options = optional("pid", pid, count)?.into_iter().fold(options, HookOptions::pid);
        let payload = payload_text(payload)?;
        to_python(py, &run(py, true, || self.inner.hook(harness, payload, options))?)
    }

    /// Ends the unkeyed session of a checkout and returns its record; else raises `not_found`.
    ///
    /// With `join`, it ends the session of the agent that runs this program instead, if any.
    #[pyo3(signature = (body, *, join=OMITTED), text_signature = "($self, body, *, join=False)")]
    fn end<'py>(&self, body: &Object<'py>, join: Given<'py>) -> Outcome<Object<'py>> {
        let (table, join) = (&self.inner, join.flag("join", false)?);
        with_body(body, |json| {
            self.document(body.py(), || if join { table.end_joined(json) } else { table.end(json) })
        })
    }

    /// Lists the abandoned sessions, and with `apply` ends them.
    ///
    /// Those are the stale ones that have been silent for over `stale_for_ms` or whose checkout is
    /// gone, unless their process is alive.
    #[pyo3(signature = (*, stale_for_ms, apply=OMITTED))]
    #[pyo3(text_signature = "($self, *, stale_for_ms, apply=False)")]
    fn prune<'py>(&self, stale_for_ms: &Object<'py>, apply: Given<'py>) -> Outcome<Object<'py>> {
        let (py, silence) = (stale_for_ms.py(), count("stale_for_ms", stale_for_ms)?);
        let apply = apply.flag("apply", false)?;
        to_python(py, &run(py, true, || self.inner.prune(silence, apply))?)
    }

    /// Ends a session by ref or by key; else raises `not_found` or `revision_conflict`.
    ///
    /// With an `outcome` or a `message`, it also amends an ended session whose outcome nobody stated.
    #[pyo3(signature = (*, session=None, key=None, if_revision=None, outcome=None, message=None))]
    fn end_session<'py>(
        &self,
        py: Python<'py>,
        session: Option<&Object<'py>>,
        key: Option<&Object<'py>>,
        if_revision: Option<&Object<'py>>,
        outcome: Option<&Object<'py>>,
        message: Option<&Object<'py>>,
    ) -> Outcome<Object<'py>> {
        let (session, key) = (optional("session", session, text)?, optional("key", key, text)?);
        let target = required_target(session, key)?;
        let revision = optional("if_revision", if_revision, count)?;
        let outcome = optional("outcome", outcome, choice)?;
        let message = optional("message", message, line)?;
        let parting = Parting { outcome, message: message.as_deref() };
        self.document(py, || end_target(&self.inner, target, revision, parting))
    }

    /// Notes that a person has looked at a session, live or ended: it clears `failed` and `finished`.
    fn mark_seen(&self, r#ref: &Object<'_>) -> Outcome<()> {
        let reference = text("ref", r#ref)?;
        self.run(r#ref.py(), || self.inner.mark_seen(reference))
    }

    /// Gives a session the name that lists show. None takes it away.
    #[pyo3(signature = (r#ref, name))]
    fn rename(&self, r#ref: &Object<'_>, name: Option<&Object<'_>>) -> Outcome<()> {
        let (reference, name) = (text("ref", r#ref)?, optional("name", name, line)?);
        self.run(r#ref.py(), || self.inner.rename(reference, name.as_deref()))
    }

    /// The record with this ref, or None.
    fn get<'py>(&self, r#ref: &Object<'py>) -> Outcome<Object<'py>> {
        let reference = text("ref", r#ref)?;
        self.document(r#ref.py(), || self.inner.get(reference))
    }

    /// Every session's record. `redact` replaces local paths with pseudonyms.
    #[pyo3(signature = (*, redact=OMITTED), text_signature = "($self, *, redact=False)")]
    fn snapshot<'py>(&self, py: Python<'py>, redact: Given<'py>) -> Outcome<Object<'py>> {
        let (table, redact) = (&self.inner, redact.flag("redact", false)?);
        self.document(py, || view(table, redact).snapshot())
    }

    /// Every session with its key, process, revision and the status to display.
    #[pyo3(signature = (*, redact=OMITTED), text_signature = "($self, *, redact=False)")]
    fn entries<'py>(&self, py: Python<'py>, redact: Given<'py>) -> Outcome<Object<'py>> {
        let (table, redact) = (&self.inner, redact.flag("redact", false)?);
        self.document(py, || view(table, redact).entries())
    }

    /// What a list shows, most urgent first: the live entries, and failures that nobody has seen.
    #[pyo3(signature = (*, redact=OMITTED), text_signature = "($self, *, redact=False)")]
    fn board<'py>(&self, py: Python<'py>, redact: Given<'py>) -> Outcome<Object<'py>> {
        let (table, redact) = (&self.inner, redact.flag("redact", false)?);
        self.document(py, || view(table, redact).board())
    }

    /// The entries of the sessions that ended at or after `since`, newest first.
    ///
    /// `since` is an ISO 8601 time, a datetime or epoch milliseconds.
    #[pyo3(signature = (*, since=None, redact=OMITTED))]
    #[pyo3(text_signature = "($self, *, since=None, redact=False)")]
    fn history<'py>(
        &self,
        py: Python<'py>,
        since: Option<&Object<'py>>,
        redact: Given<'py>,
    ) -> Outcome<Object<'py>> {
        let since = since.map(|since| arguments::instant("since", since)).transpose()?;
        let (table, redact) = (&self.inner, redact.flag("redact", false)?);
        self.document(py, || view(table, redact).history(since))
    }

    /// The contract's health document.
    fn health<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        self.document(py, || self.inner.health())
    }

    /// The table's own state: versions, store, counts, reporters and warnings.
    fn status<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        self.document(py, || self.inner.status())
    }

    /// Compares the branch and commit that a session reported with its checkout now.
    fn drift<'py>(&self, r#ref: &Object<'py>) -> Outcome<Object<'py>> {
        let (py, reference) = (r#ref.py(), text("ref", r#ref)?);
        to_python(py, &run(py, true, || self.inner.drift(reference))?)
    }

    /// Ages the table now, and returns the events that this caused.
    fn sweep<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        self.document(py, || self.inner.sweep())
    }

    /// The end of the journal, for `watch` and for `wait`'s `after`.
    fn cursor(&self, py: Python<'_>) -> Outcome<String> {
        self.run(py, || self.inner.cursor())
    }

    /// Follows the changes after `cursor`, or from a `server.hello` with the whole table.
    #[pyo3(signature = (cursor=None, *, redact=OMITTED))]
    #[pyo3(text_signature = "($self, cursor=None, *, redact=False)")]
    fn watch(
        slf: &Bound<'_, Self>,
        cursor: Option<&Object<'_>>,
        redact: Given<'_>,
    ) -> Outcome<Watcher> {
        let (cursor, redact) = (optional("cursor", cursor, text)?, redact.flag("redact", false)?);
        let table = &slf.get().inner;
        let watch = || view(table, redact).watch(cursor);
        Ok(Watcher { inner: slf.get().run(slf.py(), watch)?, table: slf.clone().unbind() })
    }

    /// Follows what calls for a person: the kinds in `on`, once each has lasted `settle` seconds.
    ///
    /// It starts with what is open now.
    #[pyo3(signature = (on=OMITTED, *, settle=OMITTED, redact=OMITTED))]
    #[pyo3(text_signature = "($self, on=['needs_you'], *, settle=2.0, redact=False)")]
    fn alerts(
        slf: &Bound<'_, Self>,
        on: Given<'_>,
        settle: Given<'_>,
        redact: Given<'_>,
    ) -> Outcome<Alerts> {
        let on = optional("on", on.0.as_ref(), choices)?.unwrap_or(vec![Attention::NeedsYou]);
        let settle = optional("settle", settle.0.as_ref(), arguments::seconds)?.unwrap_or(SETTLE);
        let (table, redact) = (&slf.get().inner, redact.flag("redact", false)?);
        let alerts = || view(table, redact).alerts(&on, None, settle);
        Ok(Alerts { inner: slf.get().run(slf.py(), alerts)?, table: slf.clone().unbind() })
    }

    /// Calls `fn` with each change of `watch(cursor, redact=redact)`, on a thread of its own.
    ///
    /// Returns a function that stops it, and that waits for a call in progress.
    #[pyo3(signature = (r#fn, *, cursor=None, redact=OMITTED))]
    #[pyo3(text_signature = "($self, fn, *, cursor=None, redact=False)")]
    fn subscribe<'py>(
        slf: &Bound<'py, Self>,
        r#fn: &Object<'py>,
        cursor: Option<&Object<'py>>,
        redact: Given<'py>,
    ) -> Outcome<Object<'py>> {
        if !r#fn.is_callable() {
            return Err(wrong_type("fn", "a function", r#fn).into());
        }
        let watcher = Self::watch(slf, cursor, redact)?;
        Ok(call_in(slf.py(), "presence._subscribe", "subscribe", (watcher, r#fn))?)
    }

    /// Blocks until a session is in one of the states `until`, and returns its record.
    ///
    /// Give at most one of `session`, `key` and `checkout`. With `after`, only changes after that
    /// cursor count. Raises `timeout` after `timeout` seconds, or `store_busy` if a lock kept it
    /// from looking, and `session_gone`.
    #[pyo3(signature = (until, *, session=None, key=None, checkout=None, after=None, timeout=None))]
    fn wait<'py>(
        &self,
        until: &Object<'py>,
        session: Option<&Object<'py>>,
        key: Option<&Object<'py>>,
        checkout: Option<&Object<'py>>,
        after: Option<&Object<'py>>,
        timeout: Option<&Object<'py>>,
    ) -> Outcome<Object<'py>> {
        let wanted = Wanted::read(until, [session, key, checkout, after, timeout])?;
        to_python(until.py(), &wanted.block(until.py(), self)?)
    }

    /// `wait` as an asyncio coroutine, which may be cancelled.
    #[pyo3(signature = (until, *, session=None, key=None, checkout=None, after=None, timeout=None))]
    fn wait_async<'py>(
        slf: &Bound<'py, Self>,
        until: &Object<'py>,
        session: Option<&Object<'py>>,
        key: Option<&Object<'py>>,
        checkout: Option<&Object<'py>>,
        after: Option<&Object<'py>>,
        timeout: Option<&Object<'py>>,
    ) -> Outcome<Object<'py>> {
        let wanted = Wanted::read(until, [session, key, checkout, after, timeout])?;
        let waits = slf.py().get_type::<Waits>();
        Ok(call_in(slf.py(), "presence._waits", "wait_async", (slf, wanted, waits))?)
    }

    /// Reports a new session for the checkout at `cwd`, and keeps it fresh until it ends.
    ///
    /// By default it has a key of its own and is tied to this process. `name` is what lists show,
    /// and `parent` is the ref of the session that they show it under.
    #[pyo3(signature = (
        cwd=None, *, key=None, pid=None, heartbeat=OMITTED, status=OMITTED, task=OMITTED,
        spell=OMITTED, message=OMITTED, needs=OMITTED, harness=None, agent=None, name=None,
        parent=None,
    ))]
    #[pyo3(text_signature = "($self, cwd=None, *, key=None, pid=None, heartbeat=True, \
        status='working', task=None, spell=None, message=None, needs=None, harness=None, \
        agent=None, name=None, parent=None)")]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn session<'py>(
        slf: &Bound<'py, Self>,
        cwd: Option<&Object<'py>>,
        key: Option<&Object<'py>>,
        pid: Option<&Object<'py>>,
        heartbeat: Given<'py>,
        status: Given<'py>,
        task: Given<'py>,
        spell: Given<'py>,
        message: Given<'py>,
        needs: Given<'py>,
        harness: Option<&Object<'py>>,
        agent: Option<&Object<'py>>,
        name: Option<&Object<'py>>,
        parent: Option<&Object<'py>>,
    ) -> Outcome<Session> {
        let (cwd, agent) = (optional("cwd", cwd, path)?, optional("agent", agent, text)?);
        let mut options = SessionOptions::new().heartbeat(heartbeat.flag("heartbeat", true)?);
        options = cwd.iter().fold(options, SessionOptions::cwd);
        options = optional("key", key, text)?.into_iter().fold(options, SessionOptions::key);
        options = optional("pid", pid, count)?.into_iter().fold(options, SessionOptions::pid);
        options = agent.into_iter().fold(options, SessionOptions::agent);
        options = optional("name", name, line)?.into_iter().fold(options, SessionOptions::name);
        options =
            optional("parent", parent, text)?.into_iter().fold(options, SessionOptions::parent);
        if let Some(harness) = optional("harness", harness, choice)? {
            options = options.harness(harness);
        }
        let update = session::read_update(slf.py(), [status, task, spell, message, needs])?;
        // First, so that a warning that is raised leaves no session behind.
        warn_of_unmatched(slf.py(), cwd.as_deref().unwrap_or(".".as_ref()), agent)?;
        let table = &slf.get().inner;
        let inner = keep_on_drop(run(slf.py(), true, || table.session(options, update))?);
        Ok(Session { inner, table: slf.clone().unbind() })
    }

    /// Wakes every waiter and watcher; later calls raise `closed`. It may be repeated.
    fn close(&self, py: Python<'_>) {
        py.detach(|| self.inner.close());
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        self.close(_exception.py());
    }

    fn __repr__(&self) -> String {
        let kind = if is_shared(&self.inner) { "shared" } else { "private" };
        format!("<presence.Presence {kind} {}>", self.inner.dialect())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.callbacks.iter().try_for_each(|callback| callback.traverse(&visit))
    }
}

//! The `Presence` class.

use presence_host::{
    self as host,
    __private::{is_shared, keep_on_drop, optional_target, required_target, view, waiter},
    HookOptions, Result, SessionOptions,
};
use pyo3::{
    PyTraverseError, PyVisit,
    prelude::*,
    types::{PyDict, PyTuple},
};
use serde::Serialize;

use crate::{
    arguments::{self, Given, OMITTED, choice, count, optional, path, text, wrong_type},
    body::{payload_text, with_body},
    callback::Callback,
    calls::{Object, Outcome, block_on, run},
    documents::to_python,
    options,
    reenter::call_in,
    session::{self, Session},
    watcher::Watcher,
};

/// A table of live coding-agent sessions. Threads may share it.
///
/// Presence() is private to this process; Presence.open() is shared by all of a user's processes.
#[pyclass(frozen, generic, weakref, module = "presence")]
pub(crate) struct Presence {
    inner: host::Presence,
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
        evidence=True)")]
    fn new(py: Python<'_>, options: Option<&Bound<'_, PyDict>>) -> Outcome<Self> {
        let (options, callbacks) = options::read(options)?;
        Ok(Self { inner: run(py, false, || host::Presence::new(options))?, callbacks })
    }

    /// Opens the shared table in the folder `store`, else $ARCANE_PRESENCE_STORE, else
    /// ~/.arcane/presence. It takes the options of Presence(); `clock` and `mint` need a `store`.
    #[staticmethod]
    #[pyo3(signature = (*, store=None, **options))]
    #[pyo3(text_signature = "(*, store=None, dialect='v1.18', clock=None, mint=None, \
        stale_after_ms=90000, expire_after_ms=86400000, max_sessions=10000, auto_sweep=True, \
        busy_timeout_ms=2000, evidence=True)")]
    fn open(
        py: Python<'_>,
        store: Option<&Object<'_>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> Outcome<Self> {
        let (mut options, callbacks) = options::read(options)?;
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
    /// It returns None for an event that concerns no session. `event` is for a payload that does
    /// not name its own. `pid` ties the session to a process.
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
    #[pyo3(signature = (*, session=None, key=None, if_revision=None))]
    fn end_session<'py>(
        &self,
        py: Python<'py>,
        session: Option<&Object<'py>>,
        key: Option<&Object<'py>>,
        if_revision: Option<&Object<'py>>,
    ) -> Outcome<Object<'py>> {
        let (session, key) = (optional("session", session, text)?, optional("key", key, text)?);
        let target = required_target(session, key)?;
        let revision = optional("if_revision", if_revision, count)?;
        self.document(py, || self.inner.end_session(target, revision))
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
        let (py, until) = (until.py(), arguments::states(until)?);
        let (session, key) = (optional("session", session, text)?, optional("key", key, text)?);
        let checkout = optional("checkout", checkout, path)?;
        let target = optional_target(session, key, checkout.as_deref())?;
        let (after, timeout) = (optional("after", after, text)?, arguments::timeout(timeout)?);
        let waiter = run(py, true, || waiter(&self.inner, &until, target, after, timeout))?;
        let record = block_on(py, || waiter.signal(), None, || self.run(py, || waiter.poll()));
        py.detach(|| drop(waiter));
        to_python(py, &record?)
    }

    /// Reports a new session for the checkout at `cwd`, and keeps it fresh until it ends.
    ///
    /// By default it has a key of its own and is tied to this process.
    #[pyo3(signature = (
        cwd=None, *, key=None, pid=None, heartbeat=OMITTED, status=OMITTED, task=OMITTED,
        spell=OMITTED, message=OMITTED, needs=OMITTED, harness=None, agent=None,
    ))]
    #[pyo3(text_signature = "($self, cwd=None, *, key=None, pid=None, heartbeat=True, \
        status='working', task=None, spell=None, message=None, needs=None, harness=None, \
        agent=None)")]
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
    ) -> Outcome<Session> {
        let mut options = SessionOptions::new().heartbeat(heartbeat.flag("heartbeat", true)?);
        options = optional("cwd", cwd, path)?.into_iter().fold(options, SessionOptions::cwd);
        options = optional("key", key, text)?.into_iter().fold(options, SessionOptions::key);
        options = optional("pid", pid, count)?.into_iter().fold(options, SessionOptions::pid);
        options = optional("agent", agent, text)?.into_iter().fold(options, SessionOptions::agent);
        if let Some(harness) = optional("harness", harness, choice)? {
            options = options.harness(harness);
        }
        let update = session::read_update(slf.py(), [status, task, spell, message, needs])?;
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

//! The `Session` class.

use presence_host::{
    self as host,
    __private::{let_go, validate_update},
    Code, Update,
};
use pyo3::{
    PyTraverseError, PyVisit,
    exceptions::PyException,
    prelude::*,
    types::{PyDict, PyTuple},
};

use crate::{
    arguments::{Given, OMITTED, choice, line, optional},
    body::with_body,
    calls::{Failure, Object, Outcome},
    reenter::call_in,
    table::Presence,
};

/// One agent's session, from Presence.session(). A `with` block ends it; garbage collection does not.
#[pyclass(frozen, generic, weakref, module = "presence")]
pub(crate) struct Session {
    pub inner: host::Session,
    pub table: Py<Presence>,
}

/// Reads the arguments of `update`, in their order.
pub(crate) fn read_update<'py>(py: Python<'py>, values: [Given<'py>; 5]) -> Outcome<Update> {
    let fields = PyDict::new(py);
    for (name, value) in ["status", "task", "spell", "message", "needs"].into_iter().zip(values) {
        if let Some(value) = value.0 {
            fields.set_item(name, value)?;
        }
    }
    with_body(&fields, |json| Ok(validate_update(json)?))
}

impl Session {
    /// Ends it as the `exception` that left its block says.
    fn end_by<'py>(&self, exception: &Object<'py>) -> Outcome<Object<'py>> {
        let py = exception.py();
        let (outcome, message): (Object<'py>, Option<Object<'py>>) =
            call_in(py, "presence._outcome", "outcome_of", (exception,))?.extract()?;
        self.end(py, Given(Some(outcome)), message.as_ref())
    }
}

#[pymethods]
impl Session {
    /// The session's ref.
    #[getter(r#ref)]
    fn reference(&self) -> &str {
        self.inner.reference()
    }

    /// The session's key: the one that was given, or one of its own.
    #[getter]
    fn key(&self) -> &str {
        self.inner.key()
    }

    /// Reports a change and returns the record. A field left out is kept, and None clears it.
    ///
    /// Moving to working or idle clears the needs, unless some are given. Raises `session_gone`
    /// once the session has ended.
    #[pyo3(signature = (status=OMITTED, task=OMITTED, spell=OMITTED, message=OMITTED, needs=OMITTED))]
    fn update<'py>(
        &self,
        py: Python<'py>,
        status: Given<'py>,
        task: Given<'py>,
        spell: Given<'py>,
        message: Given<'py>,
        needs: Given<'py>,
    ) -> Outcome<Object<'py>> {
        let update = read_update(py, [status, task, spell, message, needs])?;
        self.table.get().document(py, || self.inner.update(update))
    }

    /// Refreshes `reported_at` and returns the record, or None if the session has ended.
    fn beat<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        self.table.get().document(py, || self.inner.beat())
    }

    /// Ends the session and returns its record, or None if it had already ended.
    ///
    /// The outcome counts even after the tied process has died. Only the first call counts.
    #[pyo3(signature = (outcome=OMITTED, message=None))]
    #[pyo3(text_signature = "($self, outcome='ok', message=None)")]
    fn end<'py>(
        &self,
        py: Python<'py>,
        outcome: Given<'py>,
        message: Option<&Object<'py>>,
    ) -> Outcome<Object<'py>> {
        let outcome = optional("outcome", outcome.0.as_ref(), choice)?;
        let message = optional("message", message, line)?;
        self.table.get().document(py, || match (outcome, message.as_deref()) {
            (None, None) => self.inner.end(),
            (outcome, message) => self.inner.end_as(outcome.unwrap_or(host::Outcome::Ok), message),
        })
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(slf: &Bound<'_, Self>, _exception: &Bound<'_, PyTuple>) -> Outcome<()> {
        let py = _exception.py();
        let raised = _exception.get_item(1).ok().filter(|it| !it.is_none());
        let session = slf.get();
        let ended = match &raised {
            Some(exception) => session.end_by(exception).map(drop),
            None => session.table.get().run(py, || let_go(&session.inner)),
        };
        let failure = match ended {
            Ok(()) => return Ok(()),
            // Closing the table is how another thread asks this one to stop.
            Err(Failure::Library(error)) if error.code() == Code::Closed => return Ok(()),
            Err(failure) => PyErr::from(failure),
        };
        // Only another Ctrl-C may take the place of the caller's own exception.
        if raised.is_none() || !failure.is_instance_of::<PyException>(py) {
            return Err(failure.into());
        }
        failure.write_unraisable(py, Some(slf.as_any()));
        Ok(())
    }

    fn __repr__(&self) -> String {
        format!("<presence.Session {:?}>", self.inner.reference())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.table)
    }
}

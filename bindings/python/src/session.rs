//! The `Session` class.

use presence_host::{self as host, __private::validate_update, Code, Update};
use pyo3::{
    PyTraverseError, PyVisit,
    prelude::*,
    types::{PyDict, PyTuple},
};

use crate::{
    arguments::{Given, OMITTED},
    body::with_body,
    calls::{Failure, Object, Outcome},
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

#[pymethods]
impl Session {
    /// The session's ref.
    #[getter(r#ref)]
    fn reference(&self) -> &str {
        self.inner.reference()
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
    fn end<'py>(&self, py: Python<'py>) -> Outcome<Object<'py>> {
        self.table.get().document(py, || self.inner.end())
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) -> Outcome<()> {
        match self.end(_exception.py()) {
            // Closing the table is how another thread asks this one to stop.
            Err(Failure::Library(error)) if error.code() == Code::Closed => Ok(()),
            ended => ended.map(drop),
        }
    }

    fn __repr__(&self) -> String {
        format!("<presence.Session {:?}>", self.inner.reference())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.table)
    }
}

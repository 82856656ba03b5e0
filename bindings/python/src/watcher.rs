//! The `Watcher` class.

use std::time::Duration;

use presence_host::{self as host, __private::signal, Change, Code};
use pyo3::{PyTraverseError, PyVisit, prelude::*, types::PyTuple};

use crate::{
    arguments::{self, Given, OMITTED},
    calls::{Failure, Object, Outcome, block_on},
    documents::to_python,
    reenter::call_in,
    table::Presence,
};

/// Follows a table's changes, from Presence.watch().
///
/// `for` and `async for` wait for each change, and end when the watcher or its table is closed.
#[pyclass(frozen, generic, weakref, module = "presence")]
pub(crate) struct Watcher {
    pub inner: host::Watcher,
    pub table: Py<Presence>,
}

impl Watcher {
    fn next(&self, py: Python<'_>, timeout: Option<Duration>) -> Outcome<Option<Change>> {
        let poll = || self.table.get().run(py, || self.inner.poll());
        block_on(py, || signal(&self.inner), timeout, poll)
    }
}

#[pymethods]
impl Watcher {
    /// The next change, or None if there is none within `timeout` seconds (None: no limit).
    #[pyo3(signature = (timeout=OMITTED), text_signature = "($self, timeout=0)")]
    fn poll<'py>(&self, py: Python<'py>, timeout: Given<'py>) -> Outcome<Object<'py>> {
        let timeout = match &timeout.0 {
            None => Some(Duration::ZERO),
            given => arguments::timeout(given.as_ref())?,
        };
        to_python(py, &self.next(py, timeout)?)
    }

    /// Ends every loop over this watcher; `poll` then raises `closed`. It may be repeated.
    fn close(&self, py: Python<'_>) {
        py.detach(|| self.inner.close());
    }

    /// A descriptor that is readable when `poll` is worth calling, where the system has one.
    fn _descriptor(&self) -> Option<i32> {
        signal(&self.inner).fd()
    }

    fn __iter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __next__<'py>(&self, py: Python<'py>) -> Outcome<Option<Object<'py>>> {
        match self.next(py, None) {
            Err(Failure::Library(error)) if error.code() == Code::Closed => Ok(None),
            change => change?.map(|change| to_python(py, &change)).transpose(),
        }
    }

    fn __aiter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __anext__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        call_in(slf.py(), "presence._aio", "next_change", (slf,))
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        self.close(_exception.py());
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.table)
    }
}

//! The `Watcher` and `Alerts` classes, which differ only in what they give.

use std::time::Duration;

use presence_host::{
    self as host,
    __private::{alerts_signal, signal},
    Alert, Change, Code,
};
use pyo3::{PyTraverseError, PyVisit, prelude::*, types::PyTuple};

use crate::{
    arguments::{self, Given, OMITTED},
    calls::{Failure, Object, Outcome, block_on},
    documents::to_python,
    reenter::call_in,
    signal::Signal,
    table::Presence,
};

macro_rules! follower {
    ($(#[$doc:meta])* $class:ident gives $item:ty, when $signal:ident) => {
        $(#[$doc])*
        ///
        /// `for` and `async for` wait for each one, and end when it or its table is closed.
        #[pyclass(frozen, generic, weakref, module = "presence")]
        pub(crate) struct $class {
            pub inner: host::$class,
            pub table: Py<Presence>,
        }

        impl $class {
            fn next(&self, py: Python<'_>, timeout: Option<Duration>) -> Outcome<Option<$item>> {
                let poll = || self.table.get().run(py, || self.inner.poll());
                block_on(py, || $signal(&self.inner), timeout, poll)
            }
        }

        #[pymethods]
        impl $class {
            /// The next one, or None if there is none within `timeout` seconds (None: no limit).
            #[pyo3(signature = (timeout=OMITTED), text_signature = "($self, timeout=0)")]
            fn poll<'py>(&self, py: Python<'py>, timeout: Given<'py>) -> Outcome<Object<'py>> {
                let timeout = match &timeout.0 {
                    None => Some(Duration::ZERO),
                    given => arguments::timeout(given.as_ref())?,
                };
                to_python(py, &self.next(py, timeout)?)
            }

            /// Ends every loop over it; `poll` then raises `closed`. It may be repeated.
            fn close(&self, py: Python<'_>) {
                py.detach(|| self.inner.close());
            }

            /// A descriptor that is readable when `poll` is worth calling, where the system has one.
            fn _descriptor(&self) -> Option<i32> {
                $signal(&self.inner).fd()
            }

            /// What a thread can wait on instead.
            fn _signal(&self) -> Signal {
                Signal($signal(&self.inner))
            }

            fn __iter__(slf: Py<Self>) -> Py<Self> {
                slf
            }

            fn __next__<'py>(&self, py: Python<'py>) -> Outcome<Option<Object<'py>>> {
                match self.next(py, None) {
                    Err(Failure::Library(error)) if error.code() == Code::Closed => Ok(None),
                    item => item?.map(|item| to_python(py, &item)).transpose(),
                }
            }

            fn __aiter__(slf: Py<Self>) -> Py<Self> {
                slf
            }

            fn __anext__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
                call_in(slf.py(), "presence._aio", "next_item", (slf,))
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
    };
}

follower! {
    /// Follows a table's changes, from Presence.watch().
    Watcher gives Change, when signal
}

follower! {
    /// Follows a table's alerts, from Presence.alerts().
    Alerts gives Alert, when alerts_signal
}

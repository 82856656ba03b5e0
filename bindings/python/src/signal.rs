//! A follower's signal, for an event loop that has no descriptor to watch. See `presence._relay`.

use std::time::Duration;

use presence_host::__private as private;
use pyo3::prelude::*;

#[pyclass(frozen, module = "presence._native")]
pub(crate) struct Signal(pub private::Signal);

#[pymethods]
impl Signal {
    /// Blocks until a poll is worthwhile or the time has passed, and says whether one is.
    fn wait(&self, py: Python<'_>, milliseconds: u64) -> bool {
        py.detach(|| self.0.wait(Some(Duration::from_millis(milliseconds))))
    }

    /// Ends every `wait`.
    fn notify(&self) {
        self.0.notify();
    }
}

//! `wait`, and the native half of `wait_async`. The other half is `presence._waits`.

use std::{path::PathBuf, sync::Arc, time::Duration};

use presence_host::{
    __private::{self as private, optional_target, waiter},
    Record, Result, Target, Until,
};
use pyo3::{PyTraverseError, PyVisit, prelude::*};

use crate::{
    arguments::{self, choices, optional, path, text},
    calls::{Object, Outcome, block_on, run},
    signal::Signal,
    table::Presence,
};

/// The arguments of a wait.
#[pyclass(frozen, module = "presence._native")]
pub(crate) struct Wanted {
    until: Vec<Until>,
    session: Option<String>,
    key: Option<String>,
    checkout: Option<PathBuf>,
    after: Option<String>,
    timeout: Option<Duration>,
}

impl Wanted {
    pub fn read(until: &Object<'_>, keywords: [Option<&Object<'_>>; 5]) -> Result<Self> {
        let [session, key, checkout, after, timeout] = keywords;
        let owned = |name, value| optional(name, value, text).map(|it| it.map(str::to_owned));
        Ok(Self {
            until: choices("until", until)?,
            session: owned("session", session)?,
            key: owned("key", key)?,
            checkout: optional("checkout", checkout, path)?,
            after: owned("after", after)?,
            timeout: arguments::timeout(timeout)?,
        })
    }

    fn target(&self) -> Result<Option<Target<'_>>> {
        optional_target(self.session.as_deref(), self.key.as_deref(), self.checkout.as_deref())
    }

    pub fn block(&self, py: Python<'_>, table: &Presence) -> Outcome<Option<Arc<Record>>> {
        let (target, after) = (self.target()?, self.after.as_deref());
        let waiter =
            run(py, true, || waiter(&table.inner, &self.until, target, after, self.timeout))?;
        let record = block_on(py, || waiter.signal(), None, || table.run(py, || waiter.poll()));
        py.detach(|| drop(waiter));
        record
    }
}

/// All that one event loop awaits of one table.
#[pyclass(frozen, module = "presence._native")]
pub(crate) struct Waits {
    inner: private::Waits,
    table: Py<Presence>,
}

#[pymethods]
impl Waits {
    #[new]
    fn new(table: Py<Presence>) -> Self {
        Self { inner: private::waits(&table.get().inner), table }
    }

    /// Begins a wait, and gives the number by which `poll` will name it.
    fn add(&self, py: Python<'_>, wanted: &Wanted) -> Outcome<u64> {
        let (target, after) = (wanted.target()?, wanted.after.as_deref());
        run(py, true, || self.inner.add(&wanted.until, target, after, wanted.timeout))
    }

    fn remove(&self, number: u64) {
        self.inner.remove(number);
    }

    /// The waits that are over, each with its record or its exception.
    fn poll<'py>(&self, py: Python<'py>) -> Outcome<Vec<(u64, Object<'py>)>> {
        let table = self.table.get();
        let answer = |(number, result): (u64, Result<Arc<Record>>)| {
            let raised = |failure| PyErr::from(failure).into_value(py).into_bound(py).into_any();
            (number, table.document(py, || result).unwrap_or_else(raised))
        };
        Ok(table.run(py, || self.inner.poll())?.into_iter().map(answer).collect())
    }

    /// Readable when `poll` is worth calling, where the system has a descriptor to give.
    fn descriptor(&self) -> Option<i32> {
        self.inner.signal().fd()
    }

    /// What a thread can wait on instead.
    fn signal(&self) -> Signal {
        Signal(self.inner.signal())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.table)
    }
}

//! Calling the library from Python: errors, the GIL and Ctrl-C.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use presence_host::{
    __private::{Signal, WAITS_ARE_INTERRUPTED},
    Code, Error, Result,
};
use pyo3::prelude::*;

use crate::reenter::call_in;

/// The longest that a blocked call goes without running Python's signal handlers. Where a real
/// signal ends the wait at once, waking often would only cost an idle watcher CPU time.
const SLICE: Duration = Duration::from_millis(if WAITS_ARE_INTERRUPTED { 500 } else { 100 });

thread_local! {
    /// The exception that the library error on its way back to `run` stands for.
    static PENDING: Cell<Option<PyErr>> = const { Cell::new(None) };
    /// Whether this is one of Python's threads, not a heartbeat.
    static FROM_PYTHON: Cell<bool> = const { Cell::new(false) };
}

pub(crate) enum Failure {
    Library(Error),
    Python(PyErr),
}

pub(crate) type Outcome<T> = Result<T, Failure>;
pub(crate) type Object<'py> = Bound<'py, PyAny>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Library(error) => Python::attach(|py| exception(py, &error)),
            Failure::Python(error) => error,
        }
    }
}

pub(crate) fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let parts = (error.code().as_str(), error.message(), error.field());
    call_in(py, "presence._errors", "make", parts).map_or_else(|failed| failed, PyErr::from_value)
}

/// An error that carries `exception` through the library, for `run` to raise.
pub(crate) fn carry(exception: PyErr) -> Error {
    PENDING.set(Some(exception));
    Error::new(Code::Internal, None, "Python raised an exception")
}

/// Runs Python's signal handlers while the library waits for the store's lock.
pub(crate) fn check_signals() -> Result<()> {
    let checked = FROM_PYTHON.get().then(|| Python::try_attach(|py| py.check_signals()));
    checked.flatten().unwrap_or(Ok(())).map_err(carry)
}

/// Makes a library call, without the GIL if it `blocks` on files or a lock.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    blocks: bool,
    call: impl FnOnce() -> Result<T> + Send,
) -> Outcome<T> {
    let guarded = || {
        catch_unwind(AssertUnwindSafe(call))
            .unwrap_or_else(|_| Err(Error::new(Code::Internal, None, "the library panicked")))
    };
    let result = if blocks {
        FROM_PYTHON.set(true);
        py.detach(guarded)
    } else {
        guarded()
    };
    result.map_err(|error| PENDING.take().map_or(Failure::Library(error), Failure::Python))
}

/// Calls `poll` each time `signal` is ready, until it gives a value or `timeout` has passed.
pub(crate) fn block_on<T>(
    py: Python<'_>,
    signal: impl Fn() -> Signal,
    timeout: Option<Duration>,
    poll: impl Fn() -> Outcome<Option<T>>,
) -> Outcome<Option<T>> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut ready = true;
    loop {
        if ready && let Some(value) = poll()? {
            return Ok(Some(value));
        }
        let left = deadline.map_or(SLICE, |at| at.saturating_duration_since(Instant::now()));
        if left.is_zero() {
            return Ok(None);
        }
        let signal = signal();
        ready = py.detach(|| signal.wait(Some(left.min(SLICE))));
        py.check_signals()?;
    }
}

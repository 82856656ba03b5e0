//! The caller's `clock` and `mint`.

use std::sync::Arc;

use presence_host::{
    __private::{invalid_argument, one_line},
    Error, Result,
};
use pyo3::{PyTraverseError, PyVisit, exceptions::PyException, prelude::*, types::PyString};

use crate::{
    arguments::{self, type_name, wrong_type},
    calls::{Object, carry, exception},
    reenter,
};

/// The only owner of a Python function, so that the garbage collector can account for it.
pub(crate) struct Callback {
    name: &'static str,
    function: Arc<Py<PyAny>>,
}

impl Callback {
    pub fn new(name: &'static str, value: &Object<'_>) -> Result<Self> {
        if !value.is_callable() {
            return Err(wrong_type(name, "a function", value));
        }
        Ok(Self { name, function: Arc::new(value.clone().unbind()) })
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*self.function)
    }

    /// A closure for the library, which calls the function and `read`s its result.
    pub fn lend<T>(
        &self,
        read: fn(&Object<'_>) -> Result<T>,
    ) -> impl Fn() -> Result<T> + Send + Sync + use<T> {
        let (name, function) = (self.name, Arc::downgrade(&self.function));
        move || {
            let result = Python::try_attach(|py| {
                let returned = reenter::call(function.upgrade()?.bind(py), None);
                Some(returned.map_err(|cause| raised(py, name, cause)).and_then(|it| read(&it)))
            });
            result.flatten().unwrap_or_else(|| Err(invalid_argument(name, "no longer exists")))
        }
    }
}

fn raised(py: Python<'_>, name: &str, cause: PyErr) -> Error {
    // KeyboardInterrupt and SystemExit are not faults of the function.
    if !cause.is_instance_of::<PyException>(py) {
        return carry(cause);
    }
    let error = invalid_argument(name, format_args!("raised {}", one_line(&cause.to_string())));
    let error = exception(py, &error);
    error.set_cause(py, Some(cause));
    carry(error)
}

pub(crate) fn milliseconds(value: &Object<'_>) -> Result<f64> {
    arguments::number(value).ok_or_else(|| {
        let found = type_name(value);
        invalid_argument("clock", format_args!("must return epoch milliseconds, not {found}"))
    })
}

pub(crate) fn reference(value: &Object<'_>) -> Result<String> {
    if !value.is_instance_of::<PyString>() {
        let found = type_name(value);
        return Err(invalid_argument("mint", format_args!("must return a str, not {found}")));
    }
    arguments::text("mint", value).map(str::to_owned)
}

//! Calling Python code from Rust.
//!
//! Before 3.14, an exiting interpreter ends a daemon thread that is running Python code with
//! `pthread_exit`, and unwinding that through Rust frames aborts the process. Such a thread is
//! parked here instead, as 3.14 does itself.

use std::{hint::black_box, mem, ptr, thread};

use pyo3::{ffi, prelude::*, types::PyTuple};

use crate::calls::Object;

struct ParkOnUnwind;

impl Drop for ParkOnUnwind {
    fn drop(&mut self) {
        loop {
            thread::park();
        }
    }
}

pub(crate) fn call<'py>(
    function: &Object<'py>,
    arguments: Option<&Bound<'py, PyTuple>>,
) -> PyResult<Object<'py>> {
    type Pointer = *mut ffi::PyObject;
    type Declared = unsafe extern "C" fn(Pointer, Pointer) -> Pointer;
    type Unwinding = unsafe extern "C-unwind" fn(Pointer, Pointer) -> Pointer;
    let arguments = arguments.map_or(ptr::null_mut(), Bound::as_ptr);
    // SAFETY: the two ABIs differ only in allowing the unwinding that this function can do, which
    // `black_box` keeps the optimizer from ruling out. We hold the GIL, both arguments are live,
    // and the result is a new reference or null with an exception set.
    unsafe {
        let call = black_box(mem::transmute::<Declared, Unwinding>(ffi::PyObject_CallObject));
        let guard = ParkOnUnwind;
        let result = call(function.as_ptr(), arguments);
        mem::forget(guard);
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// Calls `module.name(*arguments)`.
pub(crate) fn call_in<'py>(
    py: Python<'py>,
    module: &str,
    name: &str,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>, Error = PyErr>,
) -> PyResult<Object<'py>> {
    call(&py.import(module)?.getattr(name)?, Some(&arguments.into_pyobject(py)?))
}

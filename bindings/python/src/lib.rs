//! `presence._native`: converts Python's values and calls `presence-host`.

mod arguments;
mod body;
mod callback;
mod calls;
mod documents;
mod functions;
mod options;
mod reenter;
mod session;
mod signal;
mod table;
mod waits;
mod watcher;

// Bodies are read in place, which is sound only under the GIL.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        functions::{diagnose, discover, validate_end, validate_report},
        session::Session,
        table::Presence,
        watcher::{Alerts, Watcher},
    };

    #[pymodule_export]
    const VERSION: &str = presence_host::VERSION;
}

//! Starts the threads that a library runs inside its host's process.

use std::{io, thread::Builder};

use super::{stay_loaded, with_signals_blocked};

/// Starts a detached thread that takes no signal, since a host may mask one later to wait for it.
pub fn spawn_thread(thread: Builder, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    stay_loaded();
    // A thread inherits its mask. If it set its own, a signal could arrive first.
    with_signals_blocked(|| thread.spawn(work)).map(drop)
}

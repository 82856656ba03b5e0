//! What Linux can tell about processes, and how it wakes a watcher.

mod descriptor;
mod proc;

pub use descriptor::Descriptor;
pub use proc::*;

/// Whether a signal to the process ends a wait on a `Signal` at once.
pub const WAITS_ARE_INTERRUPTED: bool = true;

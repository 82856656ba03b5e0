//! What macOS can tell about processes, and how it wakes a watcher.

mod descriptor;
mod proc;

pub use descriptor::Descriptor;
pub use proc::*;

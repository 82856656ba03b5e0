//! What the command alone needs of each system, and every `cfg`. The rest is in the host's `sys`.

pub mod job;
mod scheduler;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use scheduler::MainThread;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

//! What the command alone needs of each system, and every `cfg`. The rest is in the host's `sys`.

#[cfg(windows)]
mod access;
mod hang_up;
pub mod job;
mod resolver;
mod scheduler;
mod this_core;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(windows)]
pub use access::copy_access;
pub use hang_up::when_stdout_closes;
pub use resolver::keep_resolver_safe;
pub use scheduler::{MainThread, UNSEEN_WAIT};
pub use this_core::on_this_core;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

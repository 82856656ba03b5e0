//! All that differs between systems, and every `cfg`. It imports nothing else from this crate.
//!
//! Files, paths and forks come from `unix` or `windows`. What only a kernel can tell, such as when
//! a process started, comes from `linux`, `macos` or `windows`, or else `fallback` says that it
//! cannot be known. The other modules are written once, on top of those.

mod facts;
pub mod fork;
pub mod machine;
pub mod process;
pub mod random;
pub mod subprocess;
#[cfg(test)]
mod tests;
pub mod thread;

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
mod fallback;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{env, path::PathBuf};

pub use facts::{FileId, Running};
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
pub use fallback::*;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// The home folder by the environment alone. The password database is slow to ask, and would give
/// a sandbox a silent second store.
pub fn home() -> Option<PathBuf> {
    env::var_os(HOME_VARIABLE).map(PathBuf::from).filter(|home| home.is_absolute())
}

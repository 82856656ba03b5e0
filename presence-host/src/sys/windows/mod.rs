//! Files, processes and wake-ups on Windows, which has neither forks nor signals.

mod calls;
mod descriptor;
mod files;
mod parameters;
mod proc;
mod security;

pub use descriptor::{Descriptor, Pollable};
pub use files::*;
pub use parameters::{command_of, environment_of, folder_of};
pub use proc::*;
pub use security::{create_private_file, create_private_folder, privacy};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

/// Whether a signal to the process ends a wait on a `Signal` at once.
pub const WAITS_ARE_INTERRUPTED: bool = false;

pub(super) unsafe fn on_fork(_: [unsafe extern "C" fn(); 3]) {}

/// Keeps `FreeLibrary` from taking this code away under a thread that runs it.
pub(super) fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    let (inside, mut module) = (stay_loaded as *const u16, std::ptr::null_mut());
    // SAFETY: with these flags, the name is any address in the module.
    unsafe { GetModuleHandleExW(flags, inside, &raw mut module) };
}

pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    work()
}

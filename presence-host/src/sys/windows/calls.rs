//! How the system's calls take and give text, handles, memory and errors.

use std::{
    ffi::OsStr,
    io,
    os::windows::{
        ffi::OsStrExt,
        io::{HandleOrNull, OwnedHandle, RawHandle},
    },
};

use windows_sys::Win32::Foundation::LocalFree;

/// Memory that the system gave us to free.
pub struct Local<T>(pub *mut T);

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        // SAFETY: it is null or the system's, and is not used again.
        unsafe { LocalFree(self.0.cast()) };
    }
}

/// # Safety
/// The text must end with a zero.
pub unsafe fn until_zero(text: *const u16) -> String {
    // SAFETY: passed on to the caller.
    let units = (0..).map(|at| unsafe { *text.add(at) }).take_while(|&unit| unit != 0);
    String::from_utf16_lossy(&units.collect::<Vec<_>>())
}

/// Text as the system takes it, ended by a zero.
pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// # Safety
/// The handle must be null, or fresh from a call that gives it to its caller to close.
pub unsafe fn own(handle: RawHandle) -> io::Result<OwnedHandle> {
    // SAFETY: passed on to the caller.
    unsafe { HandleOrNull::from_raw_handle(handle) }.try_into().or(Err(io::Error::last_os_error()))
}

pub fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

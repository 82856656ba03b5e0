//! Who may use a file on Windows.

use std::{io, os::windows::ffi::OsStrExt, path::Path};

use tempfile::NamedTempFile;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};

/// Gives a draft the access list of the file that it will replace, if its file system has one.
pub fn copy_access(from: &Path, to: &NamedTempFile) -> io::Result<()> {
    // A list has at most 64 KiB, and its descriptor must be aligned.
    let (mut descriptor, mut length) = (vec![0_u32; 17 << 10], 0);
    let (room, buffer) = (size_of_val(&*descriptor) as u32, descriptor.as_mut_ptr().cast());
    let (from, to, list) = (wide(from), wide(to.path()), DACL_SECURITY_INFORMATION);
    // SAFETY: the names end in zero, and the buffer has that room and is filled before it is read.
    let has_failed = unsafe {
        GetFileSecurityW(from.as_ptr(), list, buffer, room, &mut length) != 0
            && SetFileSecurityW(to.as_ptr(), list, buffer) == 0
    };
    if has_failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}

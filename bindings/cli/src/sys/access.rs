//! Who may use a file on Windows.

use std::{
    fs::File,
    io,
    os::windows::{ffi::OsStrExt, io::FromRawHandle},
    path::Path,
    ptr::null_mut,
};

use tempfile::NamedTempFile;
use windows_sys::{
    Win32::{
        Foundation::{GENERIC_WRITE, INVALID_HANDLE_VALUE, LocalFree},
        Security::{
            Authorization::{
                ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
            },
            DACL_SECURITY_INFORMATION, GetFileSecurityW, SECURITY_ATTRIBUTES, SetFileSecurityW,
        },
        Storage::FileSystem::{
            CREATE_NEW, CreateFileW, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
        },
    },
    core::w,
};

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

/// A draft in `folder` that only its owner can read, whatever the folder lets files inherit.
pub fn private_draft(folder: &Path) -> io::Result<NamedTempFile> {
    let (rights, mut descriptor) = (w!("D:P(A;;FA;;;OW)(A;;FA;;;SY)"), null_mut());
    // SAFETY: the text ends in zero, and the size is optional.
    let is_made = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights,
            SDDL_REVISION_1,
            &mut descriptor,
            null_mut(),
        )
    };
    if is_made == 0 {
        return Err(io::Error::last_os_error());
    }
    let attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor,
        bInheritHandle: 0,
    };
    let draft = tempfile::Builder::new().make_in(folder, |path| create(path, &attributes));
    // SAFETY: the system allocated it above, and nothing points to it any more.
    unsafe { LocalFree(descriptor) };
    draft
}

fn create(path: &Path, attributes: &SECURITY_ATTRIBUTES) -> io::Result<File> {
    let (name, sharing) = (wide(path), FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE);
    // SAFETY: the name ends in zero, and a handle that comes back is ours alone.
    unsafe {
        match CreateFileW(
            name.as_ptr(),
            GENERIC_WRITE,
            sharing,
            attributes,
            CREATE_NEW,
            0,
            null_mut(),
        ) {
            INVALID_HANDLE_VALUE => Err(io::Error::last_os_error()),
            handle => Ok(File::from_raw_handle(handle)),
        }
    }
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}

//! Who may use a file or a folder: making one that is the user's alone, and reading its access list.

use std::{
    ffi::c_void,
    fs::{self, Metadata},
    io,
    os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle},
    path::Path,
    ptr,
};

use windows_sys::Win32::{
    Foundation::{GENERIC_ALL, GENERIC_WRITE},
    Security::{
        ACCESS_ALLOWED_ACE, ACL,
        Authorization::{
            ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW,
            GetSecurityInfo, SDDL_REVISION_1, SE_FILE_OBJECT,
        },
        DACL_SECURITY_INFORMATION, EqualSid, GetAce, GetTokenInformation, IsWellKnownSid,
        OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
        WELL_KNOWN_SID_TYPE, WinAnonymousSid, WinAuthenticatedUserSid, WinBuiltinAdministratorsSid,
        WinBuiltinGuestsSid, WinBuiltinUsersSid, WinInteractiveSid, WinWorldSid,
    },
    Storage::FileSystem::{
        CreateDirectoryW, CreateFileW, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_SHARE_DELETE,
        FILE_SHARE_READ, FILE_SHARE_WRITE, FILE_WRITE_DATA, OPEN_ALWAYS, READ_CONTROL, WRITE_DAC,
        WRITE_OWNER,
    },
    System::Threading::{GetCurrentProcess, OpenProcessToken},
};

use super::{
    calls::{Local, check, own, until_zero, wide},
    files::open_for,
};
use crate::sys::facts::Privacy;

/// The groups that anyone may be in. A grant to one named account was somebody's decision.
const ANYONE: [WELL_KNOWN_SID_TYPE; 6] = [
    WinWorldSid,
    WinAnonymousSid,
    WinAuthenticatedUserSid,
    WinInteractiveSid,
    WinBuiltinUsersSid,
    WinBuiltinGuestsSid,
];
const WRITING: u32 = FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | WRITE_DAC
    | WRITE_OWNER
    | GENERIC_WRITE
    | GENERIC_ALL;
/// The kind of entry in an access list that grants something.
const ALLOWS: u8 = 0;

/// A `TOKEN_USER`, and room for the longest SID after it.
struct User(Box<[usize; 32]>);

impl User {
    fn current() -> io::Result<Self> {
        let (mut token, mut user, mut length) = (ptr::null_mut(), Box::new([0; 32]), 0);
        let (size, buffer) = (size_of_val(&*user) as u32, user.as_mut_ptr().cast());
        // SAFETY: the token is ours to close, and the buffer has the size that is given.
        unsafe {
            check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
            let _closes = own(token)?;
            check(GetTokenInformation(token, TokenUser, buffer, size, &raw mut length))?;
        }
        Ok(Self(user))
    }

    fn sid(&self) -> PSID {
        // SAFETY: the buffer was filled with one.
        unsafe { (*self.0.as_ptr().cast::<TOKEN_USER>()).User.Sid }
    }

    fn sid_text(&self) -> io::Result<String> {
        let mut text = Local(ptr::null_mut());
        // SAFETY: the SID is whole, and the answer ends with a zero.
        unsafe {
            check(ConvertSidToStringSidW(self.sid(), &raw mut text.0))?;
            Ok(until_zero(text.0))
        }
    }
}

/// Makes a folder that inherits nothing, and whose files only the user and the system can open.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // SAFETY: both are whole.
    let made =
        privately(path, |path, attributes| check(unsafe { CreateDirectoryW(path, attributes) }));
    made.or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// Makes a file that is private whatever its folder allows, unless there is one.
pub fn create_private_file(path: &Path) -> io::Result<()> {
    privately(path, |path, attributes| {
        let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
        // SAFETY: both are whole, and the handle is new.
        let file = unsafe {
            let file = CreateFileW(
                path,
                GENERIC_WRITE,
                sharing,
                attributes,
                OPEN_ALWAYS,
                0,
                ptr::null_mut(),
            );
            HandleOrInvalid::from_raw_handle(file)
        };
        OwnedHandle::try_from(file).map(drop).or(Err(io::Error::last_os_error()))
    })
}

/// Gives `create` the path, in the form that may be of any length, and the rules for it.
fn privately(
    path: &Path,
    create: impl FnOnce(*const u16, *const SECURITY_ATTRIBUTES) -> io::Result<()>,
) -> io::Result<()> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let (path, user) = (wide(fs::canonicalize(parent)?.join(name)), User::current()?.sid_text()?);
    let rules = wide(format!("O:{user}D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)"));
    let mut descriptor = Local::<c_void>(ptr::null_mut());
    let parse = ConvertStringSecurityDescriptorToSecurityDescriptorW;
    // SAFETY: the text ends with a zero.
    check(unsafe {
        parse(rules.as_ptr(), SDDL_REVISION_1, &raw mut descriptor.0, ptr::null_mut())
    })?;
    let attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    };
    create(path.as_ptr(), &raw const attributes)
}

pub fn privacy(path: &Path, _: &Metadata) -> io::Result<Privacy> {
    let (file, user) = (open_for(READ_CONTROL, path)?, User::current()?);
    let (mut owner, mut list) = (ptr::null_mut(), ptr::null_mut());
    let mut descriptor = Local::<c_void>(ptr::null_mut());
    // SAFETY: the handle is open. The owner and the list point into the descriptor, or are null.
    unsafe {
        let code = GetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
            &raw mut owner,
            ptr::null_mut(),
            &raw mut list,
            ptr::null_mut(),
            &raw mut descriptor.0,
        );
        if code != 0 {
            return Err(io::Error::from_raw_os_error(code as i32));
        }
        // What the user makes from an elevated shell belongs to the administrators.
        let is_ours = !owner.is_null()
            && (EqualSid(owner, user.sid()) != 0
                || IsWellKnownSid(owner, WinBuiltinAdministratorsSid) != 0);
        let rights = anyones_rights(list);
        Ok(Privacy { is_ours, others_write: rights & WRITING != 0, is_exposed: rights != 0 })
    }
}

/// Entries that only its children inherit count too, since those are the store's files.
///
/// # Safety
/// The list must be whole, or null, which allows everything.
unsafe fn anyones_rights(list: *const ACL) -> u32 {
    // SAFETY: passed on to the caller. An entry of this kind has its SID at `SidStart`.
    unsafe {
        let Some(count) = list.as_ref().map(|list| list.AceCount) else { return GENERIC_ALL };
        let granted = |index| {
            let mut entry = ptr::null_mut::<ACCESS_ALLOWED_ACE>();
            check(GetAce(list, index, (&raw mut entry).cast())).ok()?;
            let is = |group| IsWellKnownSid((&raw mut (*entry).SidStart).cast(), group) != 0;
            ((*entry).Header.AceType == ALLOWS && ANYONE.into_iter().any(is)).then(|| (*entry).Mask)
        };
        (0..count.into()).filter_map(granted).fold(0, |all, rights| all | rights)
    }
}

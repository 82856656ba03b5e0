//! Files, paths and forks on any Unix.

use std::{
    ffi::OsStr,
    fs::{self, DirBuilder, File, Metadata, OpenOptions},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

use rustix::{
    fs::{Access, AtFlags, CWD, accessat},
    io::Errno,
    process::{Pid, geteuid, getpgid},
};

/// The environment variable that names the home folder.
pub const HOME_VARIABLE: &str = "HOME";
pub const SYSTEM_GIT_CONFIG: Option<&str> = Some("/etc/gitconfig");
/// The folder that sandboxes commonly leave writable.
pub const SHARED_TEMP: Option<&str> = Some("/tmp");

/// What an event loop can wait on.
pub type Pollable<'a> = std::os::fd::BorrowedFd<'a>;

/// A path as git or C gives it, which need not be UTF-8.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The absolute path with no symbolic links in it.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

/// Opens for reading without waiting for a FIFO's writer or adopting a terminal.
pub fn open_unblocked(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

/// Opens for writing, creating the file for its owner alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// The device, and the file's number on it.
pub fn file_id(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// The permission bits that other users have.
pub fn others_mode(file: &Metadata) -> u32 {
    file.mode() & 0o077
}

pub fn is_ours(file: &Metadata) -> bool {
    file.uid() == geteuid().as_raw()
}

pub fn check_write_access(path: &Path) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

pub(super) fn own_parent() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// Whether surely no process has this pid. It sends no signal, not even the null one.
pub(super) fn is_absent(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| getpgid(Some(pid)) == Err(Errno::SRCH))
}

/// # Safety
/// The handlers may do only what is allowed around a fork.
pub(super) unsafe fn on_fork([before, in_parent, in_child]: [unsafe extern "C" fn(); 3]) {
    // SAFETY: passed on to the caller.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// Runs `work`, which must not panic, with every signal blocked in this thread.
pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: a signal set is plain data, and each call gets pointers to whole ones.
    let before = unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        before
    };
    let result = work();
    // SAFETY: as above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut()) };
    result
}

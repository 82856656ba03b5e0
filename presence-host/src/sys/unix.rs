//! Files, paths and forks on any Unix.

use std::{
    ffi::OsStr,
    fs::{self, DirBuilder, File, Metadata, OpenOptions},
    io,
    os::{
        fd::BorrowedFd,
        unix::{
            ffi::OsStrExt,
            fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
        },
    },
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Access, AtFlags, CWD, accessat},
    io::Errno,
    process::{Pid, geteuid, getpgid},
};

use super::facts::{FileId, Privacy};

/// The environment variable that names the home folder.
pub const HOME_VARIABLE: &str = "HOME";
pub const SYSTEM_GIT_CONFIG: Option<&str> = Some("/etc/gitconfig");
/// The folder that sandboxes commonly leave writable.
pub const SHARED_TEMP: Option<&str> = Some("/tmp");
/// Whether a file that SQLite has open can be moved or deleted.
pub const OPEN_DATABASES_MOVE: bool = true;
/// The errors from writing into a folder that is being removed.
pub const VANISHING: &[io::ErrorKind] = &[io::ErrorKind::NotFound];
/// Whether a signal to the process ends a wait on a `Signal` at once.
pub const WAITS_ARE_INTERRUPTED: bool = cfg!(any(target_os = "linux", target_os = "macos"));

/// What an event loop can wait on.
pub type Pollable<'a> = BorrowedFd<'a>;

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

/// Makes a file that only its owner can read, unless there is one.
pub fn create_private_file(path: &Path) -> io::Result<()> {
    private_file().open(path).map(drop)
}

/// Makes a folder, and any above it, for this user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn identify(path: &Path) -> io::Result<(FileId, Metadata)> {
    fs::metadata(path).map(with_id)
}

pub fn identify_open(file: &File) -> io::Result<(FileId, Metadata)> {
    file.metadata().map(with_id)
}

fn with_id(file: Metadata) -> (FileId, Metadata) {
    ((file.dev(), file.ino()), file)
}

pub fn privacy(_: &Path, found: &Metadata) -> io::Result<Privacy> {
    Ok(Privacy {
        is_ours: found.uid() == geteuid().as_raw(),
        others_write: found.mode() & 0o022 != 0,
        is_exposed: found.mode() & 0o077 != 0,
    })
}

pub fn check_write_access(path: &Path) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

/// An interruption counts as ready, so that a host can run its signal handlers at once.
pub(super) fn wait_readable(descriptor: BorrowedFd<'_>, give_up: Option<Instant>) -> bool {
    let left = give_up.map(|it| timespec(it.saturating_duration_since(Instant::now())));
    poll(&mut [PollFd::new(&descriptor, PollFlags::IN)], left.as_ref()) != Ok(0)
}

/// At most the 24 days that macOS's `poll` can count in milliseconds.
pub(super) fn timespec(duration: Duration) -> Timespec {
    let tv_sec = duration.as_secs().min(i32::MAX as u64 / 1_000 - 1) as i64;
    Timespec { tv_sec, tv_nsec: duration.subsec_nanos().into() }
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

/// The linker sees to this: a library of ours is marked as never to be unloaded.
pub(super) fn stay_loaded() {}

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

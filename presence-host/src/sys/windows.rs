//! Files and paths on Windows. Owners and permissions are not checked, and there is no fork.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io,
    path::{Path, PathBuf},
};

/// The environment variable that names the home folder.
pub const HOME_VARIABLE: &str = "USERPROFILE";
pub const SYSTEM_GIT_CONFIG: Option<&str> = None;
pub const SHARED_TEMP: Option<&str> = None;

/// What an event loop can wait on.
pub type Pollable<'a> = std::os::windows::io::BorrowedHandle<'a>;

/// A path as git or C gives it, in UTF-8.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Git writes `C:\x` where Windows answers `\\?\C:\x`.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    match real.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(plain) if plain.get(1..2) == Some(":") => Ok(plain.into()),
        _ => Ok(real),
    }
}

pub fn open_unblocked(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    options
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Windows replaces no file that is open, so all files may have the same id.
pub fn file_id(file: &Metadata) -> (u64, u64) {
    (0, u64::from(file.is_dir()))
}

pub fn others_mode(_: &Metadata) -> u32 {
    0
}

pub fn is_ours(_: &Metadata) -> bool {
    true
}

pub fn check_write_access(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(super) fn own_parent() -> Option<u32> {
    None
}

pub(super) fn is_absent(_: u32) -> bool {
    false
}

pub(super) unsafe fn on_fork(_: [unsafe extern "C" fn(); 3]) {}

pub(super) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    work()
}

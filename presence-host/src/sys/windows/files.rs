//! Files and paths.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io,
    os::windows::{fs::OpenOptionsExt, io::AsRawHandle},
    path::{Path, PathBuf},
};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ADD_FILE, FILE_FLAG_BACKUP_SEMANTICS,
    GetFileInformationByHandle,
};

use super::calls::check;
use crate::sys::facts::FileId;

/// The environment variable that names the home folder.
pub const HOME_VARIABLE: &str = "USERPROFILE";
pub const SYSTEM_GIT_CONFIG: Option<&str> = None;
pub const SHARED_TEMP: Option<&str> = None;
/// Whether a file that SQLite has open can be moved or deleted.
pub const OPEN_DATABASES_MOVE: bool = false;
/// The errors from writing into a folder that is being removed.
pub const VANISHING: &[io::ErrorKind] = &[io::ErrorKind::NotFound, io::ErrorKind::PermissionDenied];

/// A path as git or C gives it, in UTF-8.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Git writes `C:\x` and `\\host\x` where Windows answers `\\?\C:\x` and `\\?\UNC\host\x`.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    match real.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(plain) if plain.get(1..2) == Some(":") => Ok(plain.into()),
        Some(shared) if shared.starts_with(r"UNC\") => Ok(format!(r"\{}", &shared[3..]).into()),
        _ => Ok(real),
    }
}

pub fn open_unblocked(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Opens for writing. A new file is as private as its folder.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    options
}

pub fn identify(path: &Path) -> io::Result<(FileId, Metadata)> {
    identify_open(&open_for(0, path)?)
}

pub fn identify_open(file: &File) -> io::Result<(FileId, Metadata)> {
    let mut info = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the struct is the one that it fills.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut info) })?;
    let number = u64::from(info.nFileIndexHigh) << 32 | u64::from(info.nFileIndexLow);
    Ok(((info.dwVolumeSerialNumber.into(), number), file.metadata()?))
}

pub fn check_write_access(folder: &Path) -> io::Result<()> {
    open_for(FILE_ADD_FILE, folder).map(drop)
}

/// Opens a file or a folder, and keeps nobody from using, moving or deleting it.
pub(super) fn open_for(access: u32, path: &Path) -> io::Result<File> {
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

//! Reading files that anyone may have put there: bounded, and never blocking on a FIFO.

use std::{
    env,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

/// The most bytes in a file that holds one path or ref.
pub(super) const LINE_BYTES: u64 = 16 << 10;

/// Opens a regular file and gives its length.
pub(super) fn open(path: &Path) -> Option<(File, u64)> {
    // Merely opening a device can act on it, so look first.
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NONBLOCK | libc::O_NOCTTY,
    );
    Some((options.read(true).open(path).ok()?, length))
}

/// The contents of a regular file of at most `limit` bytes.
pub(super) fn read(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let (file, length) = open(path).filter(|(_, length)| *length <= limit)?;
    let mut bytes = Vec::with_capacity(usize::try_from(length).ok()?);
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// The absolute path with no symbolic links in it.
pub(super) fn real(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    // Git writes `C:\x` where Windows answers `\\?\C:\x`.
    #[cfg(windows)]
    if let Some(plain) = real.to_str().and_then(|text| text.strip_prefix(r"\\?\"))
        && plain.get(1..2) == Some(":")
    {
        return Ok(plain.into());
    }
    Ok(real)
}

/// The real path of a folder.
pub(crate) fn real_folder(path: &Path) -> io::Result<PathBuf> {
    let real = real(path)?;
    if fs::metadata(&real)?.is_dir() { Ok(real) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

/// A path as git stores it.
pub(super) fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

pub(super) fn home() -> Option<PathBuf> {
    // `home_dir` would ask the password database, which is slow and which git does not do.
    let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
    env::var_os(variable).map(PathBuf::from).filter(|home| home.is_absolute())
}

pub(super) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

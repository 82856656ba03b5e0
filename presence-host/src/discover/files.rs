//! Reading files that anyone may have put there: bounded, and never blocking on a FIFO.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::sys::{open_unblocked, real_path};

/// The most bytes in a file that holds one path or ref.
pub(super) const LINE_BYTES: u64 = 16 << 10;

/// Opens a regular file and gives its length.
pub(super) fn open(path: &Path) -> Option<(File, u64)> {
    // Merely opening a device can act on it, so look first.
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    Some((open_unblocked(path).ok()?, length))
}

/// The contents of a regular file of at most `limit` bytes.
pub(super) fn read(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let (file, length) = open(path).filter(|(_, length)| *length <= limit)?;
    let mut bytes = Vec::with_capacity(usize::try_from(length).ok()?);
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// The real path of a folder.
pub(super) fn real_folder(path: &Path) -> io::Result<PathBuf> {
    let real = real_path(path)?;
    if fs::metadata(&real)?.is_dir() { Ok(real) } else { Err(io::ErrorKind::NotADirectory.into()) }
}

pub(super) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

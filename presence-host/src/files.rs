//! Small private files that the command keeps beside the table.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::Path,
};

use presence_core::{Code, Error};
use serde::Serialize;

use crate::sys::create_private_file;

const MAX_BYTES: u64 = 2 << 20;

/// The error that reads "cannot `action` `path`: `cause`".
pub fn failure(action: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::StoreUnavailable, None, format!("cannot {action} {}: {cause}", path.display()))
}

/// None if there is no such file. A pipe would block, and a huge file fill the memory.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() && found.len() <= MAX_BYTES => fs::read(path).map(Some),
        Ok(_) => Err(io::Error::other("it is not a regular file of at most 2 MiB")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Opens a file to read and write it, after making it if there is none.
pub fn open(path: &Path) -> io::Result<File> {
    create_private_file(path)?;
    File::options().read(true).write(true).open(path)
}

/// Replaces a file in one step with a line or more that only its owner could ever read.
pub fn write_text(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.with_file_name("");
    let mut draft = tempfile::Builder::new().make_in(&folder, open)?;
    writeln!(draft, "{text}")?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    // A power cut must not bring back what was revoked. Not every system can sync a folder.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// The same for a JSON document.
pub fn write(path: &Path, document: &impl Serialize) -> io::Result<()> {
    write_text(path, &serde_json::to_string_pretty(document)?)
}

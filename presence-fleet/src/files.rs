//! Small private JSON files in the store's folder.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::Path,
};

use presence_core::{Code, Error};
use presence_host::__private::create_private_file;
use serde::Serialize;

const MAX_BYTES: u64 = 2 << 20;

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

/// Replaces a file in one step with one that only its owner could ever read.
pub fn write(path: &Path, document: &impl Serialize) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().make_in(path.with_file_name(""), |path| {
        create_private_file(path)?;
        File::options().write(true).truncate(true).open(path)
    })?;
    io::Write::write_all(&mut draft, &serde_json::to_vec_pretty(document)?)?;
    Ok(draft.persist(path).map(drop)?)
}

//! The table's secret, for a hook that must hash a command and cannot get the lock.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Write},
};

use presence_core::__private::Secret;
use rusqlite::{Connection, OpenFlags};

use super::{folder::Folder, trouble::Trouble};
use crate::sys::random::random;

/// The database's, or else the one that it will get.
pub(super) fn without_lock(folder: &Folder) -> Result<Secret, Trouble> {
    stored(folder).map_or_else(|_| for_new_table(folder), Ok).map(Secret)
}

/// Reads past every lock, which is safe for bytes that no transaction changes.
fn stored(folder: &Folder) -> rusqlite::Result<[u8; 16]> {
    let path = folder.database.as_os_str().as_encoded_bytes();
    let escaped: String = path.iter().map(|byte| format!("%{byte:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
    // Half-way through a commit, the header counts pages that are yet to come. This allows that.
    connection.execute_batch("PRAGMA writable_schema = ON; PRAGMA trusted_schema = OFF")?;
    connection.query_row("SELECT secret FROM meta", [], |row| row.get(0))
}

/// Whoever asks first draws it, so that hooks agree with a table that does not exist yet.
pub(super) fn for_new_table(folder: &Folder) -> Result<[u8; 16], Trouble> {
    let path = folder.path.join("secret");
    let read = || {
        let mut secret = [0; 16];
        File::open(&path)?.read_exact(&mut secret).map(|()| secret)
    };
    let is_cut = match read() {
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => true,
        secret => return Ok(secret?),
    };
    let mut draft = tempfile::NamedTempFile::new_in(&folder.path)?;
    draft.write_all(&random::<16>().map_err(Trouble::Other)?)?;
    let placed = if is_cut { draft.persist(&path) } else { draft.persist_noclobber(&path) };
    match placed.map_err(io::Error::from) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(read()?),
    }
}

//! One connection: opening or creating the database, and what it says of itself.

use std::{cell::Cell, mem::ManuallyDrop, ops::Deref, ptr};

use presence_core::{__private::store::Identity, Timestamp};
use rusqlite::{Connection, MAIN_DB, OpenFlags, ffi, params};

use super::{
    boots,
    folder::Folder,
    format::{FORMAT, Format, MIGRATIONS, Migration},
    secret,
    sql::Sql,
    trouble::{MAKE_WRITABLE, Trouble},
};
use crate::sys::{FileId, fork::Generation, machine::boot, random::random};

/// "PRSN".
const APPLICATION_ID: i32 = 0x5052_534e;

/// What a transaction learns as it starts.
pub(super) struct Meta {
    pub format: Format,
    pub identity: Identity,
    pub sessions: i64,
    /// The journal's end, for when it is empty.
    pub last_seq: i64,
    pub boot: i64,
}

/// How a connection is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tenure {
    /// Under the exclusive lock, so it may create the database.
    Alone,
    /// Under the shared lock.
    Sharing,
    /// Under no lock of ours. It is read-only, and so never rolls back a live writer's work.
    Glancing,
}

pub(super) struct Database {
    connection: ManuallyDrop<Connection>,
    pub writable: bool,
    /// The second in which this connection last updated `reporters`.
    pub noted_in: Cell<i64>,
    file: Option<FileId>,
    generation: Generation,
}

impl Database {
    pub fn open(folder: &Folder, tenure: Tenure, now: Timestamp) -> Result<Self, Trouble> {
        folder.prepare()?;
        if folder.database_state()?.is_none() {
            if !folder.may_create {
                return Err(Trouble::Missing);
            }
            if tenure != Tenure::Alone {
                return Err(Trouble::NeedsWriter);
            }
            folder.create_database()?;
        }
        // Read first: should the file be replaced while we open it, the next check notices.
        let file = folder.database_state()?.map(|state| state.id);
        let flags = match tenure {
            Tenure::Glancing => OpenFlags::SQLITE_OPEN_READ_ONLY,
            _ => OpenFlags::SQLITE_OPEN_READ_WRITE,
        };
        let connection =
            Connection::open_with_flags(&folder.database, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        // Not through rusqlite, whose 0.44 would then need a system SQLite of 3.44 to link.
        // SAFETY: the connection is open.
        unsafe { ffi::sqlite3_busy_timeout(connection.handle(), 0) };
        connection.set_prepared_statement_cache_capacity(48);
        let writable = !connection.is_readonly(MAIN_DB)? && folder.is_writable();
        let (noted_in, generation) = (Cell::new(-1), Generation::current());
        let connection = ManuallyDrop::new(connection);
        let database = Self { connection, writable, noted_in, file, generation };

        // These two need no schema, which in a newer format we might be unable to parse.
        database.run("BEGIN", [])?;
        let empty = match database.number("PRAGMA application_id")? {
            APPLICATION_ID => database.format().map(|_| false)?,
            _ if !folder.has_rung() && database.number("PRAGMA page_count")? == 0 => true,
            _ => return Err(Trouble::damaged("it is emptied, or another program's database")),
        };
        database.set("secure_delete", "ON")?;
        database.execute_batch(
            "PRAGMA trusted_schema = OFF; COMMIT;
             PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY",
        )?;
        if writable {
            // This also undoes a switch to WAL, which loses writes across a fork.
            database.set("journal_mode", "TRUNCATE")?;
        }
        match tenure {
            Tenure::Alone if empty => database.create(folder, now)?,
            _ if empty => return Err(Trouble::NeedsWriter),
            _ => {}
        }
        Ok(database)
    }

    /// For a pragma that answers, which a program with rusqlite's `extra_check` may not ignore.
    fn set(&self, pragma: &str, value: &str) -> rusqlite::Result<()> {
        self.pragma_update_and_check(None, pragma, value, |_| Ok(()))
    }

    /// Whether this is our own connection, not a parent's, and to this very file.
    pub fn is_on(&self, file: Option<FileId>) -> bool {
        !self.generation.is_inherited() && file.is_some() && self.file == file
    }

    /// The header's count of commits, read with no lock. It goes through SQLite's own descriptor,
    /// because closing another would drop this process's locks on the file.
    pub fn commits(&self) -> Option<u32> {
        let file =
            self.control(ffi::SQLITE_FCNTL_FILE_POINTER, ptr::null_mut::<ffi::sqlite3_file>());
        let mut count = [0; 4];
        // SAFETY: SQLite keeps its file for as long as the connection, which is this thread's
        // alone, and the buffer holds the four bytes that are asked for.
        let code = unsafe {
            (file.as_ref()?.pMethods.as_ref()?.xRead?)(file, count.as_mut_ptr().cast(), 4, 24)
        };
        (code == ffi::SQLITE_OK).then_some(u32::from_be_bytes(count))
    }

    /// Asks SQLite about the file. `answer` must be of the type that the question gives.
    fn control<T>(&self, question: i32, mut answer: T) -> T {
        // SAFETY: the connection is open, and both callers pass the documented type.
        unsafe {
            ffi::sqlite3_file_control(
                self.handle(),
                ptr::null(),
                question,
                (&raw mut answer).cast(),
            )
        };
        answer
    }

    /// Commits, and says whether the connection is fit to be used again.
    pub fn commit(&self) -> Result<bool, Trouble> {
        match self.prepare_cached("COMMIT")?.execute([]) {
            // SQLite keeps quiet when it fails to let go of a read lock, and so still holds it.
            Ok(_) => Ok(self.control(ffi::SQLITE_FCNTL_LAST_ERRNO, 0_i32) == 0),
            // Only letting go of SQLite's lock failed. To try again would apply the work twice.
            Err(rusqlite::Error::SqliteFailure(error, _))
                if matches!(
                    // A plain `i32` in older releases of rusqlite.
                    i32::from(error.extended_code),
                    ffi::SQLITE_IOERR_RDLOCK | ffi::SQLITE_IOERR_UNLOCK
                ) =>
            {
                Ok(false)
            }
            Err(error) => Err(error.into()),
        }
    }

    pub fn meta(&self) -> Result<Meta, Trouble> {
        let format = self.format()?;
        let sql = "SELECT identity, secret, created_at, boot, sessions, last_seq FROM meta";
        let meta = self.first(sql, [], |row| {
            let identity = Identity {
                id: row.get::<_, i64>(0)? as u64,
                secret: row.get(1)?,
                created_at: Timestamp::from_millis(row.get(2)?).unwrap_or_default(),
            };
            let (boot, sessions, last_seq) = (row.get(3)?, row.get(4)?, row.get(5)?);
            Ok(Meta { format, identity, boot, sessions, last_seq })
        })?;
        meta.ok_or_else(|| Trouble::damaged("it does not say which table it is"))
    }

    pub fn migrate(&self, from: Format) -> Result<(), Trouble> {
        MIGRATIONS.iter().filter(|it| it.to > from).try_for_each(|it| self.apply(it))?;
        Ok(self.pragma_update(None, "user_version", FORMAT.0)?)
    }

    pub fn apply(&self, migration: &Migration) -> Result<(), Trouble> {
        self.execute_batch(migration.script)?;
        for &(table, column) in migration.columns {
            let sql = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?";
            if self.value::<i32>(sql, [table, column])?.is_none() {
                self.execute_batch(&format!("ALTER TABLE {table} ADD COLUMN {column} TEXT"))?;
            }
        }
        Ok(())
    }

    fn create(&self, folder: &Folder, now: Timestamp) -> Result<(), Trouble> {
        if !self.writable {
            return Err(Trouble::unavailable("it is empty and read-only", MAKE_WRITABLE));
        }
        let id = i64::from_le_bytes(random().map_err(Trouble::Other)?);
        let secret = secret::for_new_table(folder)?;
        folder.keep_spare();
        self.run("BEGIN", [])?;
        self.pragma_update(None, "application_id", APPLICATION_ID)?;
        self.migrate(Format(0))?;
        self.execute(
            "INSERT INTO meta VALUES (?, ?, ?, ?, 0, 0)",
            params![id, secret, now.as_millis(), boot()],
        )?;
        boots::record(self)?;
        self.run("COMMIT", []).map(drop)
    }

    fn format(&self) -> Result<Format, Trouble> {
        let format = Format(self.number("PRAGMA user_version")?);
        match format.major().cmp(&FORMAT.major()) {
            std::cmp::Ordering::Equal => Ok(format),
            std::cmp::Ordering::Greater => Err(Trouble::Newer(format)),
            std::cmp::Ordering::Less => Err(Trouble::damaged("it has no format version")),
        }
    }

    pub fn number(&self, sql: &str) -> Result<i32, Trouble> {
        Ok(self.value(sql, [])?.unwrap_or(0))
    }
}

impl Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A forked child may have closed the descriptor, and given its number to a file of its own.
        if !self.generation.is_inherited() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.connection) };
        }
    }
}

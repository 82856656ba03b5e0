//! One connection: opening or creating the database, and starting and ending its transactions.

use std::{cell::Cell, time::Duration};

use presence_core::{__private::store::Identity, Timestamp};
use rusqlite::{Connection, MAIN_DB, OpenFlags, params};

use super::{
    folder::{FileId, Folder},
    format::{FORMAT, Format},
    trouble::{MAKE_WRITABLE, Trouble},
};
use crate::sys::{boot, fork::Generation, random::random};

/// "PRSN".
const APPLICATION_ID: i32 = 0x5052_534e;

/// What a transaction learns as it starts.
pub(super) struct Meta {
    pub format: Format,
    pub identity: Identity,
    pub sessions: i64,
    /// The journal's end, for when it is empty.
    pub last_seq: i64,
    boot: i64,
}

pub(super) struct Database {
    pub connection: Connection,
    pub writable: bool,
    /// The second in which this connection last updated `reporters`.
    pub noted_in: Cell<i64>,
    file: Option<FileId>,
    generation: Generation,
}

impl Database {
    /// Opens the database, creating it if need be. The caller holds the lock.
    pub fn open(folder: &Folder, now: Timestamp) -> Result<Self, Trouble> {
        folder.prepare()?;
        if folder.database_id().is_none() {
            folder.create_database()?;
        }
        // Read first: should the file be replaced while we open it, the next check notices.
        let file = folder.database_id();
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&folder.database, flags)?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.set_prepared_statement_cache_capacity(32);
        let writable = !connection.is_readonly(MAIN_DB)? && folder.is_writable();
        let (noted_in, generation) = (Cell::new(-1), Generation::current());
        let database = Self { connection, writable, noted_in, file, generation };

        // These two need no schema, which in a newer format we might be unable to parse.
        database.run("BEGIN")?;
        let empty = match database.number("PRAGMA application_id")? {
            APPLICATION_ID => database.format().map(|_| false)?,
            _ if !folder.has_rung() && database.number("PRAGMA page_count")? == 0 => true,
            _ => return Err(Trouble::damaged("it is emptied, or another program's database")),
        };
        database.connection.execute_batch(
            "PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF; COMMIT;
             PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY",
        )?;
        if writable {
            // Should someone have switched it to WAL, which loses writes across a fork.
            database.connection.pragma_update(None, "journal_mode", "DELETE")?;
        }
        if empty {
            database.create(now)?;
        }
        Ok(database)
    }

    /// Whether this is our own connection, not a parent's, and to this very file.
    pub fn is_on(&self, file: Option<FileId>) -> bool {
        !self.generation.is_inherited() && file.is_some() && self.file == file
    }

    pub fn begin(&self) -> Result<Meta, Trouble> {
        self.run("BEGIN")?;
        let mut meta = self.meta()?;
        if self.writable && meta.boot != boot() && boot() != 0 {
            self.recover_from_reboot(&mut meta)?;
        }
        Ok(meta)
    }

    pub fn commit(&self) -> Result<(), Trouble> {
        self.run("COMMIT")
    }

    /// Nothing is ever synced, so after a power loss the file may be torn, or older than a cursor.
    fn recover_from_reboot(&self, meta: &mut Meta) -> Result<(), Trouble> {
        let verdict: String =
            self.connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Trouble::damaged("it failed its integrity check"));
        }
        let id = i64::from_le_bytes(random().map_err(Trouble::Other)?);
        self.connection.execute(
            "UPDATE meta SET identity = ?, boot = ?, sessions = (SELECT count(*) FROM sessions)",
            [id, boot()],
        )?;
        *meta = self.meta()?;
        Ok(())
    }

    fn create(&self, now: Timestamp) -> Result<(), Trouble> {
        if !self.writable {
            return Err(Trouble::unavailable("it is empty and read-only", MAKE_WRITABLE));
        }
        let id = i64::from_le_bytes(random().map_err(Trouble::Other)?);
        let secret: [u8; 16] = random().map_err(Trouble::Other)?;
        self.run("BEGIN")?;
        self.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        self.connection.pragma_update(None, "user_version", FORMAT.0)?;
        self.connection.execute_batch(include_str!("schema.sql"))?;
        self.connection.execute(
            "INSERT INTO meta VALUES (?, ?, ?, ?, 0, 0)",
            params![id, secret, now.as_millis(), boot()],
        )?;
        self.commit()
    }

    fn format(&self) -> Result<Format, Trouble> {
        let format = Format(self.number("PRAGMA user_version")?);
        match format.major().cmp(&FORMAT.major()) {
            std::cmp::Ordering::Equal => Ok(format),
            std::cmp::Ordering::Greater => Err(Trouble::Newer(format)),
            std::cmp::Ordering::Less => Err(Trouble::damaged("it has no format version")),
        }
    }

    fn meta(&self) -> Result<Meta, Trouble> {
        let format = self.format()?;
        let sql = "SELECT identity, secret, created_at, boot, sessions, last_seq FROM meta";
        Ok(self.connection.prepare_cached(sql)?.query_row([], |row| {
            let identity = Identity {
                id: row.get::<_, i64>(0)? as u64,
                secret: row.get(1)?,
                created_at: Timestamp::from_millis(row.get(2)?).unwrap_or_default(),
            };
            Ok(Meta {
                format,
                identity,
                boot: row.get(3)?,
                sessions: row.get(4)?,
                last_seq: row.get(5)?,
            })
        })?)
    }

    fn number(&self, sql: &str) -> Result<i32, Trouble> {
        Ok(self.connection.prepare_cached(sql)?.query_row([], |row| row.get(0))?)
    }

    fn run(&self, sql: &str) -> Result<(), Trouble> {
        self.connection.prepare_cached(sql)?.execute([])?;
        Ok(())
    }
}

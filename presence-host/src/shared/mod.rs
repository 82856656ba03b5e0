//! The shared store: SQLite with a rollback journal, each transaction inside a `flock` of its own.
//! `docs/store.md` says why, and describes the format.

mod codec;
mod database;
mod folder;
mod trouble;
mod txn;

use std::{
    hash::{BuildHasher, RandomState},
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use database::Database;
pub(crate) use database::{FORMAT, Format};
pub(crate) use folder::{Folder, home};
pub use folder::{note_hook_failure, store_folder};
use presence_core::{
    Dialect, Result, Timestamp, VERSION,
    store::{Patience, Store, Txn},
};
use trouble::{MAKE_WRITABLE, Trouble};
use txn::SqlTxn;

use crate::{
    Options, Reporter,
    fork::{Gate, Gated},
    presence::closed,
    signal::Bell,
};

const INTERRUPT_EVERY: Duration = Duration::from_millis(50);

/// Whoever deletes the folder takes no lock, so any step may find its file gone. A fault that
/// outlasts this many fresh starts is real.
const RETRIES: u32 = 4;

pub(crate) struct SharedStore {
    pub folder: Folder,
    dialect: Dialect,
    /// The binding and its version, as rows name their reporter.
    reporter: String,
    busy_timeout: Duration,
    interrupt: fn() -> Result<()>,
    bell: Arc<Bell>,
    /// Empty during a transaction, so that a panic closes the connection and so rolls back.
    idle: Gated<Option<Database>>,
}

/// What `status` says of the database.
pub(crate) struct Facts {
    pub format: Format,
    pub created_at: Timestamp,
    pub writable: bool,
    pub reporters: Vec<Reporter>,
}

/// A short, random wait. A steady or growing one starves a writer when others keep coming.
pub(crate) fn jitter() -> Duration {
    Duration::from_micros(25 + RandomState::new().hash_one(Instant::now()) % 1_175)
}

impl SharedStore {
    pub fn new(folder: PathBuf, options: &Options, bell: Arc<Bell>) -> Self {
        Self {
            folder: Folder::new(folder),
            dialect: options.config.dialect,
            reporter: format!("{} {VERSION}", options.binding),
            busy_timeout: Duration::from_millis(options.busy_timeout_ms),
            interrupt: options.interrupt,
            bell,
            idle: Gated::default(),
        }
    }

    pub fn disconnect(&self) {
        self.idle.with(|idle| *idle = None);
    }

    pub fn facts(&self, now: Timestamp) -> Result<Facts> {
        self.run(now, Patience::Full, &mut |txn| {
            let sql = "SELECT reporter, format, last_seen,
                       (SELECT count(*) FROM sessions WHERE sessions.reporter = reporters.reporter)
                       FROM reporters ORDER BY reporter";
            let reporters = txn.select(sql, [], usize::MAX, |row| {
                let (name, format): (String, _) = (row.get(0)?, Format(row.get(1)?));
                let (binding, version) = name.split_once(' ').unwrap_or((&name, ""));
                Ok(Reporter {
                    binding: binding.to_owned(),
                    version: version.to_owned(),
                    format: format.to_string(),
                    last_seen: Timestamp::from_millis(row.get(2)?).unwrap_or_default(),
                    sessions: codec::counter(row, 3)? as usize,
                    version_skew: format != FORMAT,
                })
            })?;
            let (format, created_at) = (txn.meta.format, txn.meta.identity.created_at);
            Ok(Facts { format, created_at, writable: txn.writable(), reporters })
        })
    }

    /// Tries until the lock is ours or patience runs out. The waiting is outside the fork gate.
    fn run<T>(
        &self,
        now: Timestamp,
        patience: Patience,
        work: &mut dyn FnMut(&mut SqlTxn<'_>) -> Result<T, Trouble>,
    ) -> Result<T> {
        let patience = match patience {
            Patience::Full => self.busy_timeout,
            Patience::AtMost(most) => most.min(self.busy_timeout),
        };
        let (mut first_refused, mut last_asked, mut mishaps) = (None, None, 0);
        loop {
            match self.try_locked(now, work) {
                Err(Trouble::Unavailable { .. }) if mishaps < RETRIES => mishaps += 1,
                Err(Trouble::Busy)
                    if first_refused.get_or_insert_with(Instant::now).elapsed() < patience =>
                {
                    if last_asked.get_or_insert_with(Instant::now).elapsed() >= INTERRUPT_EVERY {
                        last_asked = None;
                        (self.interrupt)()?;
                    }
                    thread::sleep(jitter());
                }
                result => return result.map_err(|trouble| trouble.into_error(&self.folder.path)),
            }
        }
    }

    fn try_locked<T>(
        &self,
        now: Timestamp,
        work: &mut dyn FnMut(&mut SqlTxn<'_>) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        if self.bell.is_closed() {
            return Err(Trouble::Other(closed("table")));
        }
        let gate = Gate::enter();
        let _lock = self.folder.try_lock()?;
        let known = self.folder.database_id();
        match self.attempt(&gate, known, now, work) {
            Err(Trouble::Damaged(_)) => {
                self.folder.set_aside(now)?;
                self.attempt(&gate, None, now, work)
            }
            // The files were deleted or replaced under the transaction, by someone with no lock.
            Err(Trouble::Unavailable { .. })
                if known.is_some() && known != self.folder.database_id() =>
            {
                Err(Trouble::Busy)
            }
            // SQLite calls it an I/O error when it may not delete a dead writer's rollback journal.
            Err(Trouble::Unavailable { problem, .. }) if !self.folder.is_writable() => {
                Err(Trouble::unavailable(problem, MAKE_WRITABLE))
            }
            result => result,
        }
    }

    /// One transaction. Any failure closes the connection, which rolls it back.
    fn attempt<T>(
        &self,
        gate: &Gate,
        file: Option<folder::FileId>,
        now: Timestamp,
        work: &mut dyn FnMut(&mut SqlTxn<'_>) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let database = match self.idle.inside(gate, Option::take).filter(|it| it.is_on(file)) {
            Some(database) => database,
            None => Database::open(&self.folder, now)?,
        };
        let value = work(&mut SqlTxn::begin(self, &database, now)?)?;
        database.commit()?;
        // A read-only connection is not kept, so that mended permissions take effect.
        self.idle.inside(gate, |idle| {
            *idle = Some(database).filter(|it| it.writable && !self.bell.is_closed());
        });
        Ok(value)
    }
}

impl Store for SharedStore {
    fn transact(
        &self,
        now: Timestamp,
        patience: Patience,
        work: &mut dyn FnMut(&mut dyn Txn) -> Result<()>,
    ) -> Result<()> {
        self.run(now, patience, &mut |txn| {
            work(txn).map_err(|error| txn.trouble.take().unwrap_or(Trouble::Other(error)))
        })
    }

    fn ring(&self) {
        self.folder.ring();
        self.bell.ring();
    }
}

impl Drop for SharedStore {
    fn drop(&mut self) {
        // Closing takes SQLite's global mutex, so it too belongs inside the gate.
        self.disconnect();
    }
}

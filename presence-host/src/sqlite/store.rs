//! Runs each transaction: takes the lock, keeps a connection, and recovers from damage.

use std::{
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use presence_core::{
    __private::{
        closed,
        store::{Patience, Store, Txn},
    },
    Result, Timestamp, VERSION,
};

use super::{
    database::Database,
    facts::Facts,
    folder::{FileId, Folder},
    trouble::{MAKE_WRITABLE, Trouble},
    txn::{Client, SqlTxn},
};
use crate::{
    options::Options,
    signal::Bell,
    sys::{
        fork::{Gate, Gated},
        random::jitter,
    },
};

const INTERRUPT_EVERY: Duration = Duration::from_millis(50);

/// Whoever deletes the folder takes no lock, so any step may find its file gone. A fault that
/// outlasts this many fresh starts is real.
const RETRIES: u32 = 4;

pub(crate) struct SharedStore {
    pub folder: Folder,
    client: Client,
    busy_timeout: Duration,
    interrupt: fn() -> Result<()>,
    bell: Arc<Bell>,
    /// Empty during a transaction, so that a panic closes the connection and so rolls back.
    idle: Gated<Option<Database>>,
}

impl SharedStore {
    pub fn new(folder: PathBuf, options: &Options, bell: Arc<Bell>) -> Self {
        Self {
            folder: Folder::new(folder),
            client: Client {
                dialect: options.config.dialect,
                reporter: format!("{} {VERSION}", options.binding),
            },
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
        self.run(now, Patience::Full, &mut |txn| Facts::read(txn))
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
        file: Option<FileId>,
        now: Timestamp,
        work: &mut dyn FnMut(&mut SqlTxn<'_>) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let database = match self.idle.inside(gate, Option::take).filter(|it| it.is_on(file)) {
            Some(database) => database,
            None => Database::open(&self.folder, now)?,
        };
        let value = work(&mut SqlTxn::begin(&self.client, &database, now)?)?;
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

//! Runs each transaction: waits for the lock, keeps connections, and recovers from damage.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use presence_core::{
    __private::{
        closed,
        store::{Access, Patience},
    },
    Error, Result, Timestamp, VERSION,
};

use super::{
    database::{Database, Tenure},
    folder::{FileState, Folder},
    lock::{self, Claim, Lock},
    notes::Worker,
    trouble::{MAKE_WRITABLE, Trouble},
    txn::{Client, Sequel, SqlTxn, Terms},
};
use crate::{
    options::Options,
    signal::Bell,
    sys::{
        OPEN_DATABASES_MOVE,
        fork::{Gate, Gated},
        random::jitter,
    },
};

const INTERRUPT_EVERY: Duration = Duration::from_millis(50);
/// How long a poll waits for a commit to finish. One that takes longer belongs to a stopped process.
pub(crate) const POLL_WAIT: Duration = Duration::from_millis(250);
/// How long a hook waits before it uses the inbox.
pub(super) const HOOK_WAIT: Duration = Duration::from_millis(30);
/// How long a read lets waiting writers go first.
const COURTESY: Duration = Duration::from_millis(50);
/// How long a watcher waits before it tries to read without the lock.
const GLANCE_AFTER: Duration = Duration::from_millis(5);
/// The wait from which it is worth asking the kernel who holds the lock, which is slow.
const LONG_WAIT: Duration = Duration::from_millis(100);
/// How many connections are kept for threads that read at once.
const MAX_IDLE: usize = 4;
/// Whoever deletes the folder takes no lock, so any step may find its file gone. A fault that
/// outlasts this many fresh starts is real.
const RETRIES: u32 = 4;

type Work<'a, T> = dyn FnMut(&mut SqlTxn<'_>) -> Result<T, Trouble> + 'a;

pub(super) struct Runner {
    folder: Arc<Folder>,
    pub client: Client,
    busy_timeout: Duration,
    interrupt: fn() -> Result<()>,
    bell: Arc<Bell>,
    /// A connection is taken out for its transaction, so that a panic closes it and so rolls back.
    idle: Gated<Vec<Database>>,
}

impl Runner {
    pub fn new(folder: Arc<Folder>, options: &Options, bell: Arc<Bell>) -> Self {
        Self {
            folder,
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
        self.idle.with(Vec::clear);
    }

    /// The stamp that a read would get now; none while letters wait or no connection is idle.
    pub fn stamp(&self) -> Option<u64> {
        if self.folder.inbox.has_letters().ok()? {
            return None;
        }
        let file = self.folder.database_state().ok()?;
        self.idle.with(|idle| stamp(file, idle.last().filter(|it| it.is_on(file.map(|it| it.id)))?))
    }

    fn error(&self, trouble: Trouble, waited_long: bool) -> Error {
        let trouble = match trouble {
            Trouble::Busy if waited_long => Trouble::Held {
                holders: lock::holders(&self.folder),
                letters: self.folder.inbox.count(),
            },
            trouble => trouble,
        };
        trouble.into_error(&self.folder.path)
    }

    /// Tries until the lock is ours or patience runs out. The waiting is outside the fork gate. It
    /// also gives the ids of rows that could not be read.
    pub fn run<T>(
        &self,
        now: Timestamp,
        access: Access,
        patience: Patience,
        work: &mut Work<'_, T>,
    ) -> Result<(T, Vec<i64>)> {
        let (writes, in_haste) = (access == Access::Write, matches!(patience, Patience::Brief));
        let limit = self.busy_timeout.min(match patience {
            Patience::Full => Duration::MAX,
            Patience::AtMost(most) => most,
            Patience::Brief => HOOK_WAIT,
        });
        let mut tenure = if writes { Tenure::Alone } else { Tenure::Sharing };
        let (mut first_refused, mut asked_at, mut mishaps) = (None::<Instant>, Duration::ZERO, 0);
        loop {
            let waited = first_refused.map_or(Duration::ZERO, |first| first.elapsed());
            let claim = match tenure {
                Tenure::Alone => Claim::Exclusive,
                _ if waited < COURTESY.min(limit) => Claim::AfterWriters,
                _ => Claim::Shared,
            };
            let terms = Terms { now, tenure, writes, in_haste, lock: &Lock::NONE, stamp: None };
            let trouble = match self.try_locked(claim, terms, work) {
                Ok(done) => return Ok(done),
                Err(trouble) => trouble,
            };
            match trouble {
                Trouble::NeedsWriter if tenure == Tenure::Sharing => tenure = Tenure::Alone,
                Trouble::Unavailable { .. } if mishaps < RETRIES => mishaps += 1,
                Trouble::Busy => {
                    if access == Access::Follow
                        && waited >= GLANCE_AFTER.min(limit)
                        && let Some(done) = self.glance(terms, work)
                    {
                        return Ok(done);
                    }
                    // Hooks that keep trying behind others that gave up only slow the holder.
                    if waited >= limit
                        || in_haste && self.folder.inbox.has_letters().is_ok_and(|it| it)
                    {
                        let long = waited >= LONG_WAIT || matches!(patience, Patience::Full);
                        return Err(self.error(trouble, long));
                    }
                    // Not in a poll, which holds its watcher's own lock and soon gives up anyway.
                    if limit > POLL_WAIT && waited - asked_at >= INTERRUPT_EVERY {
                        asked_at = waited;
                        (self.interrupt)()?;
                    }
                    // Someone else may have made the database meanwhile.
                    tenure = if writes { Tenure::Alone } else { Tenure::Sharing };
                    first_refused.get_or_insert_with(Instant::now);
                    thread::sleep(jitter(waited));
                }
                trouble => return Err(self.error(trouble, false)),
            }
        }
    }

    fn try_locked<T>(
        &self,
        claim: Claim,
        terms: Terms<'_>,
        work: &mut Work<'_, T>,
    ) -> Result<(T, Vec<i64>), Trouble> {
        if self.bell.is_closed() {
            return Err(Trouble::Other(closed("table")));
        }
        let gate = Gate::enter();
        let lock = Lock::try_take(&self.folder, claim)?;
        let terms = Terms { lock: &lock, ..terms };
        let known = self.folder.database_state()?;
        let is_replaced = || {
            let id = |state: Option<FileState>| state.map(|state| state.id);
            known.is_some() && self.folder.database_state().is_ok_and(|now| id(now) != id(known))
        };
        let mut result = self.attempt(&gate, known, terms, work);
        if matches!(result, Err(Trouble::Damaged(_))) {
            if terms.tenure != Tenure::Alone {
                return Err(Trouble::NeedsWriter);
            }
            // SQLite also calls it damage when the disk fails a read, which may pass.
            self.folder.read_through()?;
            result = self.attempt(&gate, None, terms, work);
        }
        if matches!(result, Err(Trouble::Damaged(_))) {
            match Database::open(&self.folder, terms.tenure, terms.now)
                .and_then(|it| it.restore_tables())
            {
                Ok(true) => {}
                Ok(false) | Err(Trouble::Damaged(_)) => {
                    self.folder.set_aside(terms.now)?;
                    // Also for a handle that makes no store: this one was there.
                    self.folder.create_database()?;
                }
                Err(trouble) => return Err(trouble),
            }
            result = self.attempt(&gate, None, terms, work);
        }
        match result {
            Ok((value, sequel)) => Ok((value, self.conclude(sequel, terms))),
            // The files were deleted or replaced under the transaction, by someone with no lock.
            Err(Trouble::Unavailable { .. }) if is_replaced() => Err(Trouble::Busy),
            // SQLite calls it an I/O error when it may not delete a dead writer's rollback journal.
            Err(Trouble::Unavailable { problem, .. }) if !self.folder.is_writable() => {
                Err(Trouble::unavailable(problem, MAKE_WRITABLE))
            }
            Err(trouble) => Err(trouble),
        }
    }

    /// One transaction. Any failure closes the connection, which rolls it back.
    fn attempt<T>(
        &self,
        gate: &Gate,
        file: Option<FileState>,
        terms: Terms<'_>,
        work: &mut Work<'_, T>,
    ) -> Result<(T, Sequel), Trouble> {
        let idle = self.idle.inside(gate, Vec::pop);
        let database = match idle.filter(|it| it.is_on(file.map(|file| file.id))) {
            Some(database) => database,
            None => Database::open(&self.folder, terms.tenure, terms.now)?,
        };
        let stamp = if terms.writes { None } else { stamp(file, &database) };
        let mut txn =
            SqlTxn::begin(&self.client, &self.folder, &database, Terms { stamp, ..terms })?;
        let value = match work(&mut txn) {
            // A read that yields has nothing to roll back, and will want the connection again.
            Err(Trouble::Busy) if terms.tenure == Tenure::Sharing => Err(Trouble::Busy),
            value => Ok(value?),
        };
        let sequel = txn.commit()?;
        // A read-only connection is not kept, so that mended permissions take effect. Nor is one that
        // would keep others from setting a damaged database aside, and its user from deleting it.
        self.idle.inside(gate, |idle| {
            let keep = database.writable
                && OPEN_DATABASES_MOVE
                && !sequel.must_disconnect
                && idle.len() < MAX_IDLE
                && !self.bell.is_closed();
            idle.extend(keep.then_some(database));
        });
        Ok((value?, sequel))
    }

    /// Reads under SQLite's lock alone, which a holder of ours blocks only while it commits. That
    /// lock can be lost (`docs/store.md`), so the result counts only if nothing was committed.
    fn glance<T>(&self, terms: Terms<'_>, work: &mut Work<'_, T>) -> Option<(T, Vec<i64>)> {
        let _gate = Gate::enter();
        let database = Database::open(&self.folder, Tenure::Glancing, terms.now).ok()?;
        let now = || stamp(self.folder.database_state().ok()?, &database);
        let terms = Terms { tenure: Tenure::Glancing, stamp: Some(now()?), ..terms };
        let mut txn = SqlTxn::begin(&self.client, &self.folder, &database, terms).ok()?;
        let value = work(&mut txn).ok()?;
        (now() == terms.stamp).then_some((value, Vec::new()))
    }

    /// Tidies up after a commit, still under its lock. It gives the rows that are unreadable.
    fn conclude(&self, sequel: Sequel, terms: Terms<'_>) -> Vec<i64> {
        if terms.writes {
            self.folder.inbox.discard(&sequel.delivered);
            if sequel.emptied {
                self.folder.inbox.close();
            }
        }
        if let Some(refusal) = sequel.refusal {
            let message = format!("it waited in the inbox, and was then refused: {refusal}");
            let _ = self.folder.note(Worker::Hook, &message);
        }
        if !sequel.set_aside.is_empty() {
            self.folder.keep_rows(&sequel.set_aside);
        }
        sequel.unreadable
    }
}

fn stamp(file: Option<FileState>, database: &Database) -> Option<u64> {
    Some(BuildHasherDefault::<DefaultHasher>::default().hash_one((file?, database.commits()?)))
}

impl Drop for Runner {
    fn drop(&mut self) {
        // Closing takes SQLite's global mutex, so it too belongs inside the gate.
        self.disconnect();
    }
}

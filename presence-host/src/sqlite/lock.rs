//! The lock file: shared by reads, exclusive for a write, and never waited for in the kernel.

use std::{
    collections::BTreeSet,
    fs::{File, Metadata, TryLockError},
    time::{Duration, SystemTime},
};

use presence_core::__private::one_line;

use super::{
    folder::Folder,
    trouble::{Trouble, forbids_writing},
};
use crate::sys::{identify, identify_open, lock_holders, private_file, running};

/// How long a writer's knock counts. A waiting writer knocks again much sooner.
const KNOCK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    Exclusive,
    Shared,
    /// Shared, unless a writer is waiting or comes to wait. Overlapping reads would starve it.
    AfterWriters,
}

/// The right to use the database, for one transaction.
pub(super) struct Lock(Option<File>, Claim);

impl Lock {
    /// For a read that relies on SQLite's own locks.
    pub const NONE: Self = Self(None, Claim::Shared);

    /// The file is opened afresh, because a descriptor that lived on would be shared with forked
    /// children, and its lock with it.
    pub fn try_take(folder: &Folder, claim: Claim) -> Result<Self, Trouble> {
        let Some(file) = open(folder)? else { return Ok(Self::NONE) };
        let taken =
            if claim == Claim::Exclusive { file.try_lock() } else { file.try_lock_shared() };
        match taken {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                // Only readers need to be told, and they read the file's time anyway.
                if claim == Claim::Exclusive && file.try_lock_shared().is_ok() {
                    let _ = file.unlock().and_then(|()| file.set_modified(SystemTime::now()));
                }
                return Err(Trouble::Busy);
            }
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
        let found = identify_open(&file);
        let (lock, (id, found)) = (Self(Some(file), claim), found?);
        let knocked = is_knocked(&found);
        if knocked && claim == Claim::AfterWriters {
            return Err(Trouble::Busy);
        }
        if let (true, Claim::Exclusive, Some(file)) = (knocked, claim, &lock.0) {
            let _ = file.set_modified(SystemTime::now() - KNOCK);
        }
        let at_path = identify(&folder.lock).ok().map(|(id, _)| id);
        if at_path == Some(id) { Ok(lock) } else { Err(Trouble::Busy) }
    }

    /// Whether a long read should stop for a writer, and start again after it.
    pub fn must_yield(&self) -> bool {
        let file = self.0.as_ref().filter(|_| self.1 == Claim::AfterWriters);
        file.is_some_and(|file| file.metadata().is_ok_and(|found| is_knocked(&found)))
    }

    /// It may be repeated. Closing is not enough: a child that is being spawned holds it too.
    pub fn release(&self) {
        if let Some(file) = &self.0 {
            let _ = file.unlock();
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.release();
    }
}

fn is_knocked(lock: &Metadata) -> bool {
    lock.modified().is_ok_and(|time| time.elapsed().is_ok_and(|ago| ago < KNOCK))
}

/// For writing where that is allowed, since NFS gives an exclusive lock on no other descriptor.
fn open(folder: &Folder) -> Result<Option<File>, Trouble> {
    if let Ok(file) = File::options().read(true).write(true).open(&folder.lock) {
        return Ok(Some(file));
    }
    folder.prepare()?;
    match private_file().read(true).open(&folder.lock) {
        Ok(file) => {
            // A new file's time would pass for a knock.
            let _ = file.set_modified(SystemTime::now() - KNOCK);
            Ok(Some(file))
        }
        // Nobody can have written without one, and SQLite's own locks still hold.
        Err(error) if forbids_writing(&error) && !folder.lock.exists() => Ok(None),
        Err(error) if forbids_writing(&error) => Ok(Some(File::open(&folder.lock)?)),
        Err(error) => Err(error.into()),
    }
}

/// Who holds our lock or SQLite's, stopped processes first, as in `pid 7 (sqlite3, stopped)`.
pub(super) fn holders(folder: &Folder) -> Vec<String> {
    let files = [&folder.lock, &folder.database].into_iter().flat_map(|path| identify(path));
    let describe = |pid| {
        let (name, is_stopped) = running(pid)
            .map_or(("unknown".into(), false), |it| (one_line(&it.name), it.is_stopped));
        let state = if is_stopped { ", stopped" } else { "" };
        (!is_stopped, pid, format!("pid {pid} ({name}{state})"))
    };
    let pids = lock_holders(&files.map(|(id, _)| id).collect::<Vec<_>>());
    let sorted: BTreeSet<_> = pids.into_iter().map(describe).collect();
    sorted.into_iter().take(3).map(|(.., text)| text).collect()
}

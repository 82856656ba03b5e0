//! The one place for a mirror of a store: its lock, and the files by which others speak to it.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    process, thread,
    time::{Duration, Instant, SystemTime},
};

use presence_core::{Result, Timestamp};
use presence_host::__private::files;
use serde::{Deserialize, Serialize};

use crate::{
    news::{Trouble, wall_clock},
    settings::Settings,
};

/// Only a store that has joined a fleet has it. Its time is that of the last start.
const LOCK: &str = "mirror.lock";
const STATE: &str = "mirror.json";
/// Asks for a push, and is removed when that is done.
const FLUSH: &str = "mirror.flush";
/// A mirror that fails as it starts must not be started by every hook.
const RESTART: Duration = Duration::from_secs(10);
/// Why a mirror is not up before its first try.
pub const CONNECTING: &str = "connecting";
pub const POLL: Duration = Duration::from_millis(20);

/// What a running mirror says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MirrorState {
    /// Its process.
    pub pid: u32,
    /// Whether the engine has this machine's rows as they are.
    pub up: bool,
    /// Since when that has been so.
    pub since: Timestamp,
    /// Why it is not up.
    pub error: Option<String>,
}

/// Whether the caller should start a mirror now. It never waits, and without a fleet it costs one
/// system call.
pub fn is_wanted(folder: &Path) -> bool {
    let Ok(lock) = File::options().write(true).open(folder.join(LOCK)) else { return false };
    let is_recent = |at: SystemTime| at.elapsed().is_ok_and(|since| since < RESTART);
    lock.try_lock().is_ok()
        && !lock.metadata().and_then(|it| it.modified()).is_ok_and(is_recent)
        && Settings::load(folder).is_ok_and(|it| it.is_some_and(|it| it.publishes))
        && lock.set_modified(SystemTime::now()).is_ok()
}

/// Makes the lock that hooks look for, so that the next one starts a mirror.
pub fn provide(folder: &Path) -> Result<()> {
    let path = folder.join(LOCK);
    let provided = files::open(&path).and_then(|lock| lock.set_modified(long_ago()));
    provided.map_err(|error| files::failure("make", &path, error))
}

pub fn remove(folder: &Path) {
    _ = fs::remove_file(folder.join(LOCK));
}

fn long_ago() -> SystemTime {
    SystemTime::now() - RESTART
}

/// Held by the mirror, or by whoever must know that none runs.
pub struct Seat {
    lock: File,
    folder: PathBuf,
    /// The trouble that was last written, once a state has been.
    said: Option<Option<Trouble>>,
}

impl Seat {
    /// None if another process keeps it for all of `patience`. A hook holds it for a moment.
    pub fn take(folder: &Path, patience: Duration) -> Result<Option<Self>> {
        let (path, start) = (folder.join(LOCK), Instant::now());
        let fail = |error: io::Error| files::failure("lock", &path, error);
        let lock = files::open(&path).map_err(fail)?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(Self { lock, folder: folder.to_owned(), said: None })),
                Err(TryLockError::Error(error)) => return Err(fail(error)),
                Err(_) if start.elapsed() >= patience => return Ok(None),
                Err(_) => thread::sleep(POLL),
            }
        }
    }

    /// Lets the next hook start a mirror at once.
    pub fn vacate(self) {
        _ = fs::remove_file(self.folder.join(STATE));
        _ = self.lock.set_modified(long_ago());
    }

    /// Tells `status` how the link is, and says whether that is news.
    pub fn say(&mut self, error: Option<Trouble>) -> bool {
        if self.said.as_ref() == Some(&error) {
            return false;
        }
        self.said = Some(error.clone());
        let state =
            MirrorState { pid: process::id(), up: error.is_none(), since: wall_clock(), error };
        // A full disk must not stop the mirror.
        _ = files::write(&self.folder.join(STATE), &state);
        true
    }
}

/// The running mirror's state.
pub fn running(folder: &Path) -> Option<MirrorState> {
    let lock = File::open(folder.join(LOCK)).ok()?;
    matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)).then_some(())?;
    serde_json::from_slice(&files::read(&folder.join(STATE)).ok()??).ok()
}

pub fn flush_request(folder: &Path) -> PathBuf {
    folder.join(FLUSH)
}

//! The SQLite that is linked, which without the feature `bundled` is the system's.

use presence_core::{Code, Error, Result};

/// 3.31.0, which brought `trusted_schema`.
const OLDEST: i32 = 3_031_000;

/// Refuses one that cannot keep a store, since its errors would pass for damage to a sound file.
pub(crate) fn check() -> Result<()> {
    // SAFETY: it only gives a constant.
    let has_mutexes = unsafe { rusqlite::ffi::sqlite3_threadsafe() } != 0;
    if has_mutexes && rusqlite::version_number() >= OLDEST {
        return Ok(());
    }
    let message = format!(
        "the store needs a thread-safe SQLite 3.31.0 or later, and this program has {}{}; upgrade \
         it, or build presence-host with its feature `bundled`",
        rusqlite::version(),
        if has_mutexes { "" } else { " without threads" },
    );
    Err(Error::new(Code::StoreUnavailable, None, message))
}

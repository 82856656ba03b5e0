//! How long the listing's thread waits for the store's lock: long if the store is only crowded,
//! as when a hundred jobs start at once, and briefly if it is stuck.

use std::{
    cell::RefCell,
    fs::{self, Metadata},
    path::{Path, PathBuf},
    sync::mpsc::Sender,
    time::{Duration, Instant, SystemTime},
};

use presence_host::{Code, Error, Result};

/// Looks that are further apart than this belong to different waits.
const SAME_WAIT: Duration = Duration::from_millis(200);

thread_local! {
    // The table calls a plain function while it waits, which can carry no state.
    static WAIT: RefCell<Wait> = RefCell::default();
}

#[derive(Default)]
struct Wait {
    /// The store, and how long it may go unwritten.
    limit: Option<(PathBuf, Duration)>,
    held: Option<Sender<()>>,
    last: Option<Look>,
}

struct Look {
    at: Instant,
    written: Option<SystemTime>,
    unchanged_since: Instant,
}

/// Makes a call that gives up on a locked store once nobody has written it for `limit`. What is
/// `held` is let go when the call ends or first has to wait.
pub fn within<T>(
    folder: Option<&Path>,
    limit: Duration,
    held: Option<Sender<()>>,
    call: impl FnOnce() -> T,
) -> T {
    let limit = folder.map(|folder| (folder.to_owned(), limit));
    WAIT.with_borrow_mut(|wait| (wait.limit, wait.held) = (limit, held));
    let result = call();
    WAIT.with_borrow_mut(|wait| wait.held = None);
    result
}

/// For the table to call while it waits for the lock.
pub fn check() -> Result<()> {
    WAIT.with_borrow_mut(|Wait { limit, held, last }| {
        *held = None;
        let Some((folder, limit)) = limit else { return Ok(()) };
        let (at, written) = (Instant::now(), last_written(folder));
        let same = last.take().filter(|last| last.written == written && at - last.at < SAME_WAIT);
        let unchanged_since = same.map_or(at, |last| last.unchanged_since);
        *last = Some(Look { at, written, unchanged_since });
        if at - unchanged_since < *limit {
            return Ok(());
        }
        let message = format!("the store {} stayed locked", folder.display());
        Err(Error::new(Code::StoreBusy, None, message))
    })
}

/// By its largest file, since a wait for the lock touches a small one.
fn last_written(folder: &Path) -> Option<SystemTime> {
    let files = fs::read_dir(folder).ok()?.flatten().flat_map(|file| file.metadata());
    files.max_by_key(Metadata::len)?.modified().ok()
}

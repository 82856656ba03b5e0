//! What another machine needs of this table: the board, and the latest ends. A board does not say
//! how a session went that has left it.

use std::{collections::HashSet, sync::Arc, time::Duration};

use presence_core::{
    __private::{GRACE, Sight, remote::moved},
    Entry, Liveness, Result, Timestamp,
};

use super::{
    board::{Pace, Reading},
    watcher::Watcher,
};
use crate::{handle::Handle, signal::Signal};

/// The version of what machines send each other. A reader refuses a newer major number.
pub const FORMAT: &str = "1.0";
/// The most ends that are sent.
pub const MAX_ENDS: usize = 100;
/// How far back they go, in milliseconds.
const ENDS_MS: i64 = 3_600_000;

/// The table at one moment. No ref is in both parts.
pub struct Publication {
    /// The board.
    pub board: Reading,
    /// The latest sessions that ended and are not on it, newest first.
    pub ends: Vec<Entry>,
}

/// Reads publications, at the pace of the board's readings.
pub struct Publisher {
    pace: Pace,
    handle: Arc<Handle>,
    sight: Sight,
    ends: Vec<Entry>,
    /// The refs of the last board.
    listed: HashSet<String>,
}

impl Publisher {
    pub(crate) fn new(handle: &Arc<Handle>, sight: Sight) -> Result<Self> {
        let pace = Pace::new(Watcher::new(handle, None, false)?);
        Ok(Self {
            pace,
            handle: Arc::clone(handle),
            sight,
            ends: Vec::new(),
            listed: HashSet::new(),
        })
    }

    /// Cuts the wait of [`next`](Self::next) short.
    pub fn signal(&self) -> Signal {
        self.pace.watcher.signal()
    }

    /// Waits until the table may have changed, but no longer than `longest` or a second.
    pub fn next(&mut self, longest: Duration) -> Result<Publication> {
        let Self { pace, handle, sight, ends, listed } = self;
        pace.take(longest, |has_ends| {
            let engine = handle.engine()?;
            let (entries, now) = (engine.board(*sight)?, handle.now()?);
            let refs: HashSet<_> = entries.iter().map(|it| it.record.session.clone()).collect();
            // History is long, so it is read only when it may have changed.
            *has_ends |= !listed.is_subset(&refs) || ends.iter().any(|it| may_be_amended(it, now));
            if *has_ends {
                *ends = engine.history(Some(moved(now, -ENDS_MS)), *sight)?;
                *has_ends = false;
            }
            ends.retain(|it| !refs.contains(&it.record.session));
            ends.truncate(MAX_ENDS);
            *listed = refs;
            Ok(Publication { board: Reading { now, entries }, ends: ends.clone() })
        })
    }
}

fn may_be_amended(end: &Entry, now: Timestamp) -> bool {
    end.process == Liveness::Dead && moved(end.status_since, 2 * GRACE.as_millis() as i64) > now
}

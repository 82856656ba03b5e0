//! Following the board: when to read it again, and how one reading differs from the last.
//!
//! The journal cannot give this. Beats, titles, `mark_seen` and `rename` change an entry and add
//! no change, so a watcher only says when a look is worthwhile.

use std::{
    collections::HashMap,
    iter, mem, thread,
    time::{Duration, Instant},
};

use presence_core::{Entry, Event, Result, Timestamp};
use serde::Serialize;

use super::{follower::until_closed, watcher::Watcher};

/// The longest time between two readings.
const REFRESH: Duration = Duration::from_secs(1);
/// After a reading comes a rest this many times as long, so a large or busy table costs little.
const REST: u32 = 10;
/// Writers that never pause must not keep the board from being read.
const MOST_SKIPPED: usize = 4_096;

/// The board at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// That moment, by the table's clock.
    pub now: Timestamp,
    /// Most urgent first.
    pub entries: Vec<Entry>,
}

/// Says when to read the board: at once, then whenever it may have changed, and at least every second.
pub(super) struct Pace {
    pub watcher: Watcher,
    /// When the last reading ended, and how long it took.
    last: Option<(Instant, Duration)>,
    /// Whether a session may have ended since this was last cleared.
    pub has_ends: bool,
}

impl Pace {
    pub fn new(watcher: Watcher) -> Self {
        Self { watcher, last: None, has_ends: false }
    }

    /// Waits for the next turn, but no longer than `longest`, and reads.
    pub fn take<T>(
        &mut self,
        longest: Duration,
        read: impl FnOnce(&mut bool) -> Result<T>,
    ) -> Result<T> {
        if let Some((ended, took)) = self.last {
            let rest = took.saturating_mul(REST).min(REFRESH).saturating_sub(ended.elapsed());
            thread::sleep(rest.min(longest));
            self.watcher.signal().wait(Some(REFRESH.saturating_sub(ended.elapsed()).min(longest)));
        }
        let start = Instant::now();
        // This clears the signal, so whatever the reading misses rings again.
        let mut changes = iter::from_fn(|| self.watcher.poll().transpose()).take(MOST_SKIPPED);
        let is_end = |event| matches!(event, Event::Ended | Event::Expired | Event::Hello);
        let skipped = changes.try_for_each(|it| it.map(|it| self.has_ends |= is_end(it.event)));
        let reading = skipped.and_then(|()| read(&mut self.has_ends));
        self.last = Some((Instant::now(), start.elapsed()));
        reading
    }
}

/// Reads the board whenever it may have changed, and at least every second.
///
/// It blocks, goes on after an error, and ends when the table is closed.
pub struct Readings<R> {
    pace: Pace,
    read: R,
}

impl<R> Readings<R> {
    /// `read` reads the table that `watcher` follows. It may redact, leave out or add entries.
    pub fn new(watcher: Watcher, read: R) -> Self {
        Self { pace: Pace::new(watcher), read }
    }
}

impl<T, R: FnMut() -> Result<T>> Iterator for Readings<R> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Self::Item> {
        until_closed(self.pace.take(REFRESH, |_| (self.read)()).map(Some))
    }
}

/// What a [`BoardChange`] does to its reader's copy of the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BoardEvent {
    /// It replaces the copy.
    Board,
    /// It adds, replaces and removes some entries.
    Difference,
}

/// The board, or how it differs from the last reading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BoardChange {
    /// Whether this is the whole board.
    pub event: BoardEvent,
    /// The time of the reading, by the table's clock. A reader takes ages from this, not its own.
    pub now: Timestamp,
    /// The entries that are new or have changed, in the board's order.
    pub entries: Vec<Entry>,
    /// The refs that have left the board, sorted.
    pub removed: Vec<String>,
}

/// Turns readings into the board and then its differences.
#[derive(Debug, Default)]
pub struct Differences {
    /// The last reading's entries by ref; none before the first.
    known: Option<HashMap<String, Entry>>,
}

impl Differences {
    /// What a reader lacks who has had all that this gave so far; none if that is nothing.
    pub fn of(&mut self, Reading { now, entries }: Reading) -> Option<BoardChange> {
        let event = if self.known.is_some() { BoardEvent::Difference } else { BoardEvent::Board };
        let known = self.known.get_or_insert_default();
        let mut before = mem::replace(known, HashMap::with_capacity(entries.len()));
        let mut changed = Vec::new();
        for entry in entries {
            if !before.remove(&entry.record.session).is_some_and(|old| only_aged(old, &entry)) {
                changed.push(entry.clone());
            }
            known.insert(entry.record.session.clone(), entry);
        }
        let mut removed: Vec<_> = before.into_keys().collect();
        removed.sort_unstable();
        let is_news = event == BoardEvent::Board || !changed.is_empty() || !removed.is_empty();
        is_news.then_some(BoardChange { event, now, entries: changed, removed })
    }
}

/// The time in the present status grows by itself, as a reader can work out.
fn only_aged(mut old: Entry, new: &Entry) -> bool {
    old.time_ms.clone_from(&new.time_ms);
    old == *new
}

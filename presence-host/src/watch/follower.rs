//! A place in the journal, and the signal that says when to read on from it.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use presence_core::{
    __private::{Batch, Fetch, Recall, closed, store::Patience},
    Change, Code, Error, Result, Timestamp,
};

use crate::{
    handle::Handle,
    signal::Signal,
    sqlite::store::POLL_WAIT,
    sys::{Pollable, random::jitter},
};

/// Finds deaths within a second, and the writes of a process that died before it could ring.
const SLOW_POLL: Duration = Duration::from_millis(800);
/// Evidence is looked at this often, while there are rows that hooks keep.
const EVIDENCE_POLL: Duration = Duration::from_millis(400);
const INJECTED_CLOCK_POLL: Duration = Duration::from_millis(100);
/// Deadlines are in wall time, which jumps when a laptop wakes, and timers are not.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
const LONGEST_BACKOFF: Duration = Duration::from_millis(100);

pub(super) struct Follower {
    pub handle: Arc<Handle>,
    pub signal: Signal,
    redact: bool,
    /// Whether outcomes that were stated late count as changes.
    pub amendments: bool,
    /// When the signal must turn ready in any case.
    pub deadline: Option<Instant>,
    closed: AtomicBool,
    /// Never locked in a forked child, so it needs no gate.
    place: Mutex<Bookmark>,
}

struct Bookmark {
    cursor: Option<String>,
    unread: VecDeque<Change>,
    caught_up: bool,
    looked_for_deaths: Instant,
    /// Zero unless a lock was in the way of the last read.
    backoff: Duration,
    held_up: Option<Error>,
    /// When the signal will turn ready by itself.
    armed: Option<Instant>,
    recall: Box<Recall>,
}

/// One step along the journal.
pub(super) struct Next {
    pub change: Option<Change>,
    /// Whether nothing followed it when the journal was read.
    pub caught_up: bool,
    /// The lock that keeps more from following, such as the inbox's hooks.
    pub held_up: Option<Error>,
}

impl Follower {
    pub fn new(handle: &Arc<Handle>, cursor: Option<&str>, redact: bool) -> Self {
        let doorbell = handle.shared.as_ref().map(|store| store.folder.doorbell.clone());
        Self {
            handle: Arc::clone(handle),
            signal: handle.bell.watcher(doorbell),
            redact,
            amendments: false,
            deadline: None,
            closed: AtomicBool::new(false),
            place: Mutex::new(Bookmark {
                cursor: cursor.map(str::to_owned),
                unread: VecDeque::new(),
                caught_up: false,
                looked_for_deaths: Instant::now(),
                backoff: Duration::ZERO,
                held_up: None,
                armed: None,
                recall: Box::default(),
            }),
        }
    }

    /// A poll's patience: a short wait, and none for a lock that has been waited for already.
    pub fn briefly(&self) -> Patience {
        let is_stuck = !self.signal.is_inherited() && !self.place().backoff.is_zero();
        Patience::AtMost(if is_stuck { Duration::ZERO } else { POLL_WAIT })
    }

    /// The next change. A store that is busy is an error here.
    pub fn step(&self, patience: Patience) -> Result<Next> {
        self.check_open()?;
        let mut place = self.place();
        if place.unread.is_empty() {
            drop(place);
            place = self.read(patience)?;
        }
        let change = place.unread.pop_front();
        let caught_up = place.caught_up && place.unread.is_empty();
        if !caught_up {
            self.signal.notify();
        }
        Ok(Next { change, caught_up, held_up: place.held_up.clone() })
    }

    /// Has the signal turn ready by then, unless the journal is read first.
    pub fn wake_at(&self, mut due: Instant) {
        let (mut place, now) = (self.place(), Instant::now());
        if self.handle.clock_is_injected {
            due = due.min(now + INJECTED_CLOCK_POLL);
        }
        if place.armed.is_none_or(|armed| due < armed) {
            place.armed = Some(due);
            self.signal.arm(Some(due.saturating_duration_since(now)));
        }
    }

    /// A follower that has read ahead, or that has a cursor to read from once the store is free.
    pub fn started(self) -> Result<Self> {
        let has_cursor = self.place().cursor.is_some();
        let has_news = self.read(Patience::Full).map(|place| !place.unread.is_empty());
        match has_news {
            Ok(true) => self.signal.notify(),
            Err(error) if error.code() != Code::StoreBusy || !has_cursor => return Err(error),
            _ => {}
        }
        Ok(self)
    }

    /// Calls `poll` whenever that is worthwhile, until it gives something or `timeout` has passed.
    pub fn next_timeout<T>(
        &self,
        timeout: Duration,
        poll: impl Fn() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let start = Instant::now();
        loop {
            let (next, left) = (poll()?, timeout.saturating_sub(start.elapsed()));
            if next.is_some() || left.is_zero() || !self.signal.wait(Some(left)) {
                return Ok(next);
            }
        }
    }

    pub fn fd(&self) -> Result<Pollable<'_>> {
        self.check_open()?;
        self.signal.lend().ok_or_else(|| {
            Error::new(Code::Internal, None, "the system gave no descriptor: use next_timeout")
        })
    }

    /// Whether the two have given the same changes, and have none in hand.
    pub fn is_level_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.place(), other.place());
        ours.unread.is_empty() && theirs.unread.is_empty() && ours.cursor == theirs.cursor
    }

    pub fn seek(&self, cursor: String) {
        self.place().cursor = Some(cursor);
    }

    pub fn close(&self) {
        self.closed.store(true, SeqCst);
        self.signal.notify();
    }

    pub fn check_open(&self) -> Result<()> {
        if self.signal.is_inherited() {
            let message = "a watcher does not survive a fork: watch again in the child";
            return Err(Error::new(Code::Closed, None, message));
        }
        self.handle.table()?;
        if self.closed.load(SeqCst) { Err(closed("watcher")) } else { Ok(()) }
    }

    fn place(&self) -> MutexGuard<'_, Bookmark> {
        self.place.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, patience: Patience) -> Result<MutexGuard<'_, Bookmark>> {
        // The clock is the caller's code, so it is read before anything is locked.
        let now = self.handle.now();
        let mut place = self.place();
        if !place.unread.is_empty() {
            return Ok(place);
        }
        self.signal.clear();
        let read = now.and_then(|now| self.fetch(&mut place, now, patience));
        let delay = match &read {
            Ok(delay) if place.held_up.is_none() => {
                place.backoff = Duration::ZERO;
                *delay
            }
            Err(error) if error.code() != Code::StoreBusy => Some(SLOW_POLL),
            _ => {
                let grown = (place.backoff + place.backoff / 4).min(LONGEST_BACKOFF);
                place.backoff = grown + jitter(LONGEST_BACKOFF);
                Some(place.backoff)
            }
        };
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let delay = delay.into_iter().chain(left).min();
        place.armed = delay.and_then(|delay| Instant::now().checked_add(delay));
        self.signal.arm(delay);
        // Clearing the signal may have swallowed a close, which other threads must hear too.
        self.check_open().inspect_err(|_| self.signal.notify())?;
        read.map(|_| place)
    }

    /// Fills the queue, and gives the time until the next read that nobody will ring for.
    fn fetch(
        &self,
        place: &mut Bookmark,
        now: Timestamp,
        patience: Patience,
    ) -> Result<Option<Duration>> {
        let look_for_deaths = place.looked_for_deaths.elapsed() >= EVIDENCE_POLL;
        let cursor = place.cursor.as_deref();
        let Self { redact, amendments, .. } = *self;
        let fetch = Fetch { now, cursor, patience, redact, look_for_deaths, amendments };
        let Batch { changes, cursor, caught_up, next_due, any_tied, any_hooked, held_up } =
            self.handle.engine()?.follow(fetch, &mut place.recall)?;
        if look_for_deaths {
            place.looked_for_deaths = Instant::now();
        }
        (place.cursor, place.unread, place.caught_up) = (Some(cursor), changes.into(), caught_up);
        place.held_up = held_up;

        let deadline = next_due.map(|due| match self.handle.clock_is_injected {
            true => INJECTED_CLOCK_POLL,
            false => Duration::from_millis(due.saturating_sub(now.as_millis()).max(1) as u64),
        });
        let every = if any_hooked { EVIDENCE_POLL } else { SLOW_POLL };
        let poll = (any_tied || self.handle.shared.is_some())
            .then(|| every.saturating_sub(place.looked_for_deaths.elapsed()));
        Ok(deadline.map(|deadline| deadline.min(LONGEST_SLEEP)).into_iter().chain(poll).min())
    }
}

/// An iterator's item, and its end once the follower is closed.
pub(super) fn until_closed<T>(next: Result<Option<T>>) -> Option<Result<T>> {
    match next {
        Err(error) if error.code() == Code::Closed => None,
        next => next.transpose(),
    }
}

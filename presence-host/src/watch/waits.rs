//! Many waits on one follower, for an event loop that must not block.
//!
//! A follower costs descriptors and looks at every tied process, so a wait has one of its own only
//! until that stands at the same place as the common one.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use presence_core::{__private::store::Patience, Code, Error, Record, Result, Until};

use super::{
    follower::Follower,
    progress::{Progress, follower_for_waits},
};
use crate::{handle::Handle, signal::Signal, sqlite::store::POLL_WAIT, target::Target};

const AT_ONCE: Patience = Patience::AtMost(Duration::ZERO);
/// A new wait stays for a commit to finish, since it would miss what happens before it has begun.
const TO_BEGIN: Patience = Patience::AtMost(Duration::from_millis(100));
/// How soon a wait that is behind the common follower reads again.
const RETRY: Duration = Duration::from_millis(20);

/// Poll it after each `add`, and whenever its signal is ready.
pub struct Waits {
    common: Follower,
    /// Never locked in a forked child, so it needs no gate.
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    waits: Vec<Wait>,
    added: u64,
    /// Whether a new wait has stayed for a lock in vain, so that the next need not.
    is_stuck: bool,
}

struct Wait {
    number: u64,
    progress: Progress,
    own: Option<Follower>,
    /// How its last read went: with the lock that held it up, or finding its session gone.
    standing: Result<Option<Error>>,
}

/// A lock is something to outlast, and a session that is gone ends only its own wait.
fn sorted(read: Result<Option<Error>>) -> Result<Result<Option<Error>>> {
    match read {
        Err(error) if error.code() == Code::StoreBusy => Ok(Ok(Some(error))),
        Err(error) if error.code() != Code::SessionGone => Err(error),
        read => Ok(read),
    }
}

fn is_busy<T>(read: &Result<T>) -> bool {
    read.as_ref().is_err_and(|error| error.code() == Code::StoreBusy)
}

impl Waits {
    pub(crate) fn new(handle: &Arc<Handle>) -> Self {
        Self { common: follower_for_waits(handle), pending: Mutex::default() }
    }

    /// Begins a wait now, or as soon as the store can be read, and gives its number.
    pub fn add(
        &self,
        until: &[Until],
        target: Option<Target<'_>>,
        after: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<u64> {
        self.common.check_open()?;
        let mut progress = Progress::new(until, target, after, timeout)?;
        let (own, mut pending) = (follower_for_waits(&self.common.handle), self.pending());
        let mut read = progress.advance(&own, AT_ONCE);
        if is_busy(&read) && !pending.is_stuck {
            read = progress.advance(&own, TO_BEGIN);
        }
        pending.is_stuck = is_busy(&read);
        let (number, standing) = (pending.added, sorted(read)?);
        pending.added += 1;
        pending.waits.push(Wait { number, progress, own: Some(own), standing });
        Ok(number)
    }

    /// Gives up a wait, unless it is over.
    pub fn remove(&self, number: u64) {
        if !self.common.signal.is_inherited() {
            self.pending().waits.retain(|wait| wait.number != number);
        }
    }

    /// Takes out the waits that are over, each with its answer. An error here is that of them all.
    pub fn poll(&self) -> Result<Vec<(u64, Result<Arc<Record>>)>> {
        self.common.check_open()?;
        let pending = &mut *self.pending();
        let read = self.catch_up(&mut pending.waits);
        pending.is_stuck &= is_busy(&read);
        match read {
            Err(lock) if lock.code() == Code::StoreBusy => {
                let open = pending.waits.iter_mut().filter(|wait| wait.standing.is_ok());
                open.for_each(|wait| wait.standing = Ok(Some(lock.clone())));
            }
            read => read?,
        }
        let (now, mut over) = (Instant::now(), Vec::new());
        for wait in mem::take(&mut pending.waits) {
            match wait.answer(now) {
                Some(answer) => over.push((wait.number, answer)),
                None => pending.waits.push(wait),
            }
        }
        if let Some(due) = pending.waits.iter().filter_map(|wait| wait.due(now)).min() {
            self.common.wake_at(due);
        }
        Ok(over)
    }

    /// Turns ready when another poll is worthwhile.
    pub fn signal(&self) -> Signal {
        self.common.signal.clone()
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Brings every wait to the journal's end.
    fn catch_up(&self, waits: &mut [Wait]) -> Result<()> {
        let mut held_up = self.read_on(waits)?;
        for index in 0..waits.len() {
            let Wait { progress, own: Some(own), standing: standing @ Ok(_), .. } =
                &mut waits[index]
            else {
                continue;
            };
            if !own.is_level_with(&self.common) {
                *standing = sorted(progress.advance(own, AT_ONCE))?;
            }
            if matches!(standing, Ok(None)) && !own.is_level_with(&self.common) {
                held_up = self.read_on(waits)?;
            }
            waits[index].own.take_if(|own| own.is_level_with(&self.common));
        }
        for wait in waits.iter_mut().filter(|wait| wait.own.is_none() && wait.standing.is_ok()) {
            wait.standing =
                sorted(wait.progress.take_stock(&self.common, held_up.clone(), AT_ONCE))?;
        }
        Ok(())
    }

    /// Reads the common follower to the end, for the waits that go by it.
    fn read_on(&self, waits: &mut [Wait]) -> Result<Option<Error>> {
        loop {
            let step = self.common.step(AT_ONCE)?;
            if let Some(change) = &step.change {
                let joined = waits.iter_mut().filter(|wait| wait.own.is_none());
                joined.for_each(|wait| wait.progress.see(change));
            }
            if step.caught_up {
                return Ok(step.held_up);
            }
        }
    }
}

impl Wait {
    fn answer(&self, now: Instant) -> Option<Result<Arc<Record>>> {
        match (&self.progress.found, &self.standing) {
            (Some(record), _) => Some(Ok(Arc::clone(record))),
            (None, Err(gone)) => Some(Err(gone.clone())),
            (None, Ok(held_up)) => {
                let is_late = self.last_chance().is_some_and(|last| last <= now);
                is_late.then(|| Err(self.progress.awaited.timed_out(held_up.clone())))
            }
        }
    }

    /// A lock gets as long to clear as it does in a blocking wait's last look.
    fn last_chance(&self) -> Option<Instant> {
        let is_held_up = matches!(self.standing, Ok(Some(_)));
        self.progress.deadline?.checked_add(if is_held_up { POLL_WAIT } else { Duration::ZERO })
    }

    /// When it needs a poll that no change would bring.
    fn due(&self, now: Instant) -> Option<Instant> {
        let is_behind = self.own.is_some() || matches!(self.standing, Ok(Some(_)));
        self.last_chance().into_iter().chain(is_behind.then(|| now + RETRY)).min()
    }
}

//! A wait in progress, which any event loop can drive.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use presence_core::{__private::store::Patience, Code, Error, Record, Result, Until};

use super::{
    follower::Follower,
    progress::{Progress, follower_for_waits},
};
use crate::{handle::Handle, signal::Signal, sqlite::store::POLL_WAIT, target::Target};

/// Poll it whenever its signal is ready.
pub struct Waiter {
    follower: Follower,
    progress: Mutex<Progress>,
}

impl Waiter {
    pub(crate) fn new(
        handle: &Arc<Handle>,
        until: &[Until],
        target: Option<Target<'_>>,
        after: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        handle.table()?;
        let progress = Progress::new(until, target, after, timeout)?;
        let mut follower = follower_for_waits(handle);
        follower.deadline = progress.deadline;
        let waiter = Self { follower, progress: Mutex::new(progress) };
        // A single check must see the table; a longer wait outlasts a busy store.
        let once = timeout == Some(Duration::ZERO);
        match waiter.advance(timeout.filter(|_| !once).map_or(Patience::Full, Patience::AtMost)) {
            Err(error) if once || error.code() != Code::StoreBusy => return Err(error),
            _ if waiter.progress().found.is_some() => waiter.follower.signal.notify(),
            _ => {}
        }
        Ok(waiter)
    }

    /// The record, once there is one. It waits no longer than a watcher's poll.
    pub fn poll(&self) -> Result<Option<Arc<Record>>> {
        self.follower.check_open()?;
        let late = self.follower.deadline.is_some_and(|deadline| deadline <= Instant::now());
        // The last look decides which error it is, so it waits even for a lock that it has met.
        let patience = if late { Patience::AtMost(POLL_WAIT) } else { self.follower.briefly() };
        let held_up = match self.advance(patience) {
            Err(error) if error.code() == Code::StoreBusy => Some(error),
            held_up => held_up?,
        };
        let progress = self.progress();
        match &progress.found {
            None if late => Err(progress.awaited.timed_out(held_up)),
            found => Ok(found.clone()),
        }
    }

    /// Whether a session that it has met may still end it.
    pub fn is_following(&self) -> bool {
        self.progress().awaited.is_following()
    }

    /// Turns ready when another poll is worthwhile.
    pub fn signal(&self) -> Signal {
        self.follower.signal.clone()
    }

    pub(crate) fn block(&self) -> Result<Arc<Record>> {
        loop {
            if let Some(record) = self.poll()? {
                return Ok(record);
            }
            self.follower.signal.wait(None);
        }
    }

    fn advance(&self, patience: Patience) -> Result<Option<Error>> {
        self.progress().advance(&self.follower, patience)
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! Drives the core's alert rule with the journal and the clock.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use presence_core::{
    __private::{Settling, store::Past},
    Alert, Attention, Code, Event, Result,
    limits::MAX_JOURNAL_CHANGES,
};

use super::follower::{Follower, until_closed};
use crate::{handle::Handle, signal::Signal, sys::Pollable};

/// Between tries of a matter that a lock keeps from being judged.
const LEAST_PAUSE: Duration = Duration::from_millis(5);

/// Gives one [`Alert`] for each need, block, finished turn or failure that is still so after the
/// settle time. After a store error it may be asked again, and misses nothing.
///
/// As an iterator it blocks, and ends when it or its table is closed. Any thread may call it; a
/// forked child finds it closed.
pub struct Alerts {
    /// Never redacted: needs are told apart by their text, and how a path in it is shown changes
    /// as sessions come and go.
    follower: Follower,
    /// Never locked in a forked child, so it needs no gate.
    state: Mutex<State>,
    redact: bool,
}

struct State {
    settling: Settling,
    /// Whether a hello has come, which does not list the failures.
    lacks_failures: bool,
}

impl Alerts {
    pub(crate) fn new(
        handle: &Arc<Handle>,
        on: &[Attention],
        cursor: Option<&str>,
        settle: Duration,
        redact: bool,
    ) -> Result<Self> {
        let state =
            Mutex::new(State { settling: Settling::new(on, settle)?, lacks_failures: false });
        let mut follower = Follower::new(handle, cursor, false);
        follower.amendments = true;
        Ok(Self { follower: follower.started()?, state, redact })
    }

    /// The next alert that is due. It waits only for the store, as any read does.
    ///
    /// # Errors
    /// `closed`, and a store's errors other than `store_busy`.
    pub fn poll(&self) -> Result<Option<Alert>> {
        self.follower.check_open()?;
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let alert = match self.next_due(&mut state) {
            Err(error) if error.code() == Code::StoreBusy => None,
            alert => alert?,
        };
        match state.settling.next_due() {
            _ if alert.is_some() => self.follower.signal.notify(),
            Some((due, _)) => self.follower.wake_at(due.max(Instant::now() + LEAST_PAUSE)),
            None => {}
        }
        Ok(alert)
    }

    /// The next alert, or none once `timeout` has passed.
    ///
    /// # Errors
    /// As for [`poll`](Self::poll).
    pub fn next_timeout(&self, timeout: Duration) -> Result<Option<Alert>> {
        self.follower.next_timeout(timeout, || self.poll())
    }

    /// As [`Watcher::fd`](crate::Watcher::fd).
    ///
    /// # Errors
    /// `closed`; `internal` where the system gives no descriptor.
    pub fn fd(&self) -> Result<Pollable<'_>> {
        self.follower.fd()
    }

    /// Ends it, and wakes any thread that is blocked on it. It may be repeated.
    pub fn close(&self) {
        self.follower.close();
    }

    pub(crate) fn signal(&self) -> Signal {
        self.follower.signal.clone()
    }

    fn next_due(&self, state: &mut State) -> Result<Option<Alert>> {
        let handle = &self.follower.handle;
        loop {
            // A matter is judged only on all that happened during its settle time.
            self.read_on(state)?;
            let Some((due, by_clock)) = state.settling.next_due() else { return Ok(None) };
            let has_passed = handle.clock_is_injected && by_clock <= handle.now()?.as_millis();
            if due > Instant::now() && !has_passed {
                return Ok(None);
            }
            // All that can fail is done while the matter still has its turn.
            let mut redactor = None;
            let alert = state.settling.judge_next(|session| {
                redactor = self.redact.then(|| handle.engine()?.redactor()).transpose()?;
                // This also notices a process that has only just died.
                handle.engine()?.entry(session, !self.redact)
            })?;
            let Some(mut alert) = alert else { continue };
            if let Some(mut redactor) = redactor {
                redactor.learn(&alert.entry.record);
                redactor.alert(&mut alert);
            }
            return Ok(Some(alert));
        }
    }

    fn read_on(&self, State { settling, lacks_failures }: &mut State) -> Result<()> {
        for _ in 0..MAX_JOURNAL_CHANGES {
            let Some(change) = self.follower.step(self.follower.briefly())?.change else { break };
            *lacks_failures |= change.event == Event::Hello && settling.wants(Attention::Failed);
            settling.note(&change, Instant::now());
        }
        if *lacks_failures {
            let unseen = self
                .follower
                .handle
                .engine()?
                .past_within(Past::Unseen, self.follower.briefly())?;
            unseen.iter().rev().for_each(|ended| settling.note_failure(ended, Instant::now()));
            *lacks_failures = false;
        }
        Ok(())
    }
}

impl Iterator for &Alerts {
    type Item = Result<Alert>;

    fn next(&mut self) -> Option<Self::Item> {
        until_closed(self.next_timeout(Duration::MAX))
    }
}

impl Iterator for Alerts {
    type Item = Result<Alert>;

    fn next(&mut self) -> Option<Self::Item> {
        (&*self).next()
    }
}

impl fmt::Debug for Alerts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Alerts").finish_non_exhaustive()
    }
}

//! How far one wait has come: the core's rule, with history and the real clock.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use presence_core::{
    __private::{Awaited, GRACE, invalid_argument, store::Patience},
    Change, Error, Event, Record, Result, Timestamp, Until,
};

use super::follower::Follower;
use crate::{handle::Handle, target::Target};

pub(super) struct Progress {
    pub awaited: Awaited,
    pub deadline: Option<Instant>,
    pub found: Option<Arc<Record>>,
    /// The cursor to go back to, once a hello has shown which sessions there are to follow.
    after: Option<String>,
    /// Whether there was such a cursor.
    only_later: bool,
    /// Whether a hello has come, which does not list the sessions that have ended.
    lacks_past: bool,
    /// When the first session in doubt ended, and when its parent's time is up.
    doubt: Option<(Timestamp, Instant)>,
}

/// A follower that reads all that a wait must see.
pub(super) fn follower_for_waits(handle: &Arc<Handle>) -> Follower {
    let mut follower = Follower::new(handle, None, false);
    follower.amendments = true;
    follower
}

impl Progress {
    pub fn new(
        until: &[Until],
        target: Option<Target<'_>>,
        after: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        // An unset variable would otherwise bring back the very race that `after` is for.
        if after == Some("") {
            return Err(invalid_argument("after", "must be a cursor, not empty"));
        }
        let awaited = match target {
            Some(target) => target.resolve(|lookup| Awaited::new(until, Some(lookup))),
            None => Awaited::new(until, None),
        }?;
        Ok(Self {
            awaited,
            deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            found: None,
            after: after.map(str::to_owned),
            only_later: after.is_some(),
            lacks_past: false,
            doubt: None,
        })
    }

    pub fn see(&mut self, change: &Change) {
        if self.found.is_none() {
            self.lacks_past |= change.event == Event::Hello;
            self.found = self.awaited.see(change);
        }
    }

    /// Reads until the record is found or the journal ends, and gives any lock that holds up more.
    pub fn advance(&mut self, follower: &Follower, patience: Patience) -> Result<Option<Error>> {
        while self.found.is_none() {
            let step = follower.step(patience)?;
            step.change.inspect(|change| self.see(change));
            if let Some(after) = self.after.take() {
                self.found = None;
                follower.seek(after);
            } else if step.caught_up {
                return self.take_stock(follower, step.held_up, patience);
            }
        }
        Ok(None)
    }

    /// At the journal's end: fails if nothing is left to wait for, unless more is `held_up`.
    pub fn take_stock(
        &mut self,
        follower: &Follower,
        held_up: Option<Error>,
        patience: Patience,
    ) -> Result<Option<Error>> {
        if self.found.is_none() {
            self.look_back(follower, patience)?;
        }
        match held_up {
            _ if self.found.is_some() => Ok(None),
            None => self.awaited.check_not_gone().map(|()| None),
            held_up => Ok(held_up),
        }
    }

    /// Asks history, and stops waiting for parents whose time is up.
    fn look_back(&mut self, follower: &Follower, patience: Patience) -> Result<()> {
        let handle = &follower.handle;
        if self.lacks_past
            && let Some(which) = self.awaited.past(self.only_later)
        {
            let past = handle.engine()?.past_within(which, patience)?;
            self.found = self.awaited.recall(&past);
        }
        self.lacks_past = false;
        while let (None, Some(ended_at)) = (&self.found, self.awaited.doubt()) {
            let (now, age) = (Instant::now(), handle.now()?.as_millis() - ended_at.as_millis());
            let due = now + GRACE.saturating_sub(Duration::from_millis(age.max(0) as u64));
            let known = self.doubt.filter(|&(at, _)| at == ended_at).map(|(_, due)| due);
            let due = known.into_iter().chain(self.deadline).fold(due, Instant::min);
            self.doubt = Some((ended_at, due));
            if due > now {
                follower.wake_at(due);
                break;
            }
            self.found = self.awaited.believe();
        }
        Ok(())
    }
}

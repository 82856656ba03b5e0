//! The local journal and other machines' changes, as one stream.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use presence_core::{
    __private::remote::join_hello, Change, Event, Result, limits::MAX_JOURNAL_CHANGES,
};
use presence_host::{
    __private::{View, poll_patiently, signal},
    Watcher,
};
use serde::Serialize;

use super::{
    hub::Listener,
    machine::{Machine, Step},
    remotes::Remotes,
};

/// A change, and where it happened.
#[derive(Serialize)]
pub struct MergedChange {
    /// The change.
    #[serde(flatten)]
    pub change: Change,
    /// None for this machine, and for a hello.
    pub machine: Option<String>,
}

#[derive(Default)]
struct Unread {
    changes: VecDeque<MergedChange>,
    /// Whether some were dropped, so that only a hello can mend it.
    has_gap: bool,
}

impl Listener for Unread {
    fn hear(&mut self, _: &Machine, steps: &[Step]) -> bool {
        for Step { before, after, change, is_past } in steps {
            // As in the journal, an outcome that is stated late is no second end.
            let amends = before.iter().chain(after).filter(|it| it.outcome.is_some()).count() == 2;
            let Some(change) = change.clone().filter(|_| !is_past && !amends) else { continue };
            let machine = after.as_ref().or(before.as_ref()).and_then(|it| it.machine.clone());
            self.has_gap |= self.changes.len() as u64 >= MAX_JOURNAL_CHANGES;
            self.changes.extend((!self.has_gap).then_some(MergedChange { change, machine }));
        }
        !self.changes.is_empty()
    }
}

/// A watcher of the merged view. It starts with a hello, since no cursor outlives its reader.
pub struct MergedWatcher {
    local: Watcher,
    view: View,
    remotes: Remotes,
    redact: bool,
    unread: Arc<Mutex<Unread>>,
    given: AtomicU64,
}

impl MergedWatcher {
    /// `view` is redacted if `redact` is set.
    pub fn new(view: View, remotes: &Remotes, redact: bool) -> Result<Self> {
        let (local, remotes) = (view.watch(None)?, remotes.clone());
        let unread = remotes.subscribe(Unread::default(), signal(&local), false);
        Ok(Self { local, view, remotes, redact, unread, given: AtomicU64::new(0) })
    }

    /// The next change, or none once `timeout` has passed.
    pub fn next_timeout(&self, timeout: Duration) -> Result<Option<MergedChange>> {
        let start = Instant::now();
        loop {
            let (next, left) = (self.take(Watcher::poll)?, timeout.saturating_sub(start.elapsed()));
            if next.is_some() || left.is_zero() || !signal(&self.local).wait(Some(left)) {
                return Ok(next);
            }
        }
    }

    /// A poll that waits for the store, so that none is the journal's end.
    pub fn poll_patiently(&self) -> Result<Option<MergedChange>> {
        self.take(poll_patiently)
    }

    /// Wakes a thread that waits, with `closed`.
    pub fn close(&self) {
        self.local.close();
    }

    fn take(&self, poll: fn(&Watcher) -> Result<Option<Change>>) -> Result<Option<MergedChange>> {
        let given = self.given.load(Relaxed);
        // The table goes first now and then, and for the hello.
        // A poll clears the signal, so the queue is tried after it.
        let early = (!given.is_multiple_of(16)).then(|| self.remote()).flatten();
        let next = match early {
            Some(change) => Some(change),
            None if self.unread.lock().has_gap => self.fresh_hello()?,
            None => match poll(&self.local)? {
                Some(change) => Some(self.local(change)),
                None => self.remote(),
            },
        };
        Ok(next.map(|mut next| {
            next.change.cursor = format!("merged-{}", self.given.fetch_add(1, Relaxed));
            next
        }))
    }

    fn remote(&self) -> Option<MergedChange> {
        let mut next = self.unread.lock().changes.pop_front()?;
        let record = next.change.records().first().filter(|_| self.redact);
        record.and_then(|it| self.remotes.redactor(it)).inspect(|it| it.change(&mut next.change));
        Some(next)
    }

    /// What the local watcher has yet to give is older than this hello, and ends in the same state.
    fn fresh_hello(&self) -> Result<Option<MergedChange>> {
        Ok(poll_patiently(&self.view.watch(None)?)?.map(|hello| self.local(hello)))
    }

    fn local(&self, mut change: Change) -> MergedChange {
        if change.event == Event::Hello {
            let merge = self.remotes.merge();
            *self.unread.lock() = Unread::default();
            join_hello(&mut change, self.remotes.records_of(&merge, self.redact, |_| true));
        }
        MergedChange { change, machine: None }
    }
}

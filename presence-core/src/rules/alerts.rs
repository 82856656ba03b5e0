//! One alert for each need that stays open for the settle time, so none for one that is approved
//! automatically.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use serde::Serialize;

use crate::{Change, Event, Need, Record, Result};

/// A need that has lasted.
#[derive(Clone, Debug, Serialize)]
pub struct Alert {
    /// The session's ref.
    pub session: String,
    /// What it needs.
    #[serde(flatten)]
    pub need: Need,
    /// The session as it is now.
    pub record: Arc<Record>,
    #[serde(skip)]
    open: Weak<()>,
}

impl Alert {
    /// Whether its need has stayed open, by the changes noted so far. One that has closed and
    /// opened again gets an alert of its own.
    pub fn is_open(&self) -> bool {
        self.open.strong_count() > 0
    }
}

/// The needs that have opened and have yet to be judged.
pub struct Settling {
    settle: Duration,
    /// Each session's open needs, announced or not. Dropping the value tells its opening and its
    /// alert that the need has closed.
    open: HashMap<String, HashMap<Need, Arc<()>>>,
    /// Oldest first. One that has closed meanwhile is dropped when its turn comes.
    queue: VecDeque<Opening>,
}

struct Opening {
    open: Weak<()>,
    session: String,
    need: Need,
    at: Instant,
}

impl Settling {
    /// Nothing is open yet.
    pub fn new(settle: Duration) -> Self {
        Self { settle, open: HashMap::new(), queue: VecDeque::new() }
    }

    /// Takes in a change that was read at `now`.
    pub fn note(&mut self, change: &Change, now: Instant) {
        // A hello after a gap lists announced needs as new, so they are carried over.
        let mut before = match change.event {
            Event::Hello => std::mem::take(&mut self.open),
            _ => HashMap::new(),
        };
        for record in change.records() {
            let known =
                self.open.remove(&record.session).or_else(|| before.remove(&record.session));
            let mut known = known.unwrap_or_default();
            known.retain(|need, _| record.needs.contains(need));
            if !known.is_empty() && !matches!(change.event, Event::Ended | Event::Expired) {
                self.open.insert(record.session.clone(), known);
            }
        }
        for new in &change.new_needs {
            let need = Need { action: new.action.clone(), reason: new.reason.clone() };
            let open = self.open.entry(new.session.clone()).or_default();
            open.entry(need.clone()).or_insert_with(|| {
                let (held, session) = (Arc::new(()), new.session.clone());
                let open = Arc::downgrade(&held);
                self.queue.push_back(Opening { open, session, need, at: now });
                held
            });
        }
    }

    /// How long until the oldest need can be judged; none when there is none.
    pub fn time_left(&self, now: Instant) -> Option<Duration> {
        Some(self.settle.saturating_sub(now.saturating_duration_since(self.queue.front()?.at)))
    }

    /// Judges the oldest need, once its time is up. `look` gives a session as it is now; if that
    /// fails, the need keeps its turn.
    pub fn judge_oldest(
        &mut self,
        look: impl FnOnce(&str) -> Result<Option<Arc<Record>>>,
    ) -> Result<Option<Alert>> {
        let Some(Opening { open, session, need, .. }) = self.queue.front() else {
            return Ok(None);
        };
        let record = if open.strong_count() > 0 { look(session)? } else { None };
        let record = record.filter(|record| record.needs.contains(need));
        let oldest = self.queue.pop_front();
        Ok(oldest.zip(record).map(|(Opening { open, session, need, .. }, record)| Alert {
            session,
            need,
            record,
            open,
        }))
    }
}

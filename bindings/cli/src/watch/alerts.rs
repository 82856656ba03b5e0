//! Turns changes into one alert for each need that outlasts the settle time.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use presence_host::{Change, Code, Event, Need, Record, Result, Watcher};
use serde::Serialize;

use crate::{describe, view::View};

#[derive(Serialize)]
pub struct Alert {
    pub session: String,
    #[serde(flatten)]
    pub need: Need,
    pub record: Arc<Record>,
}

impl Alert {
    pub fn title(&self) -> String {
        format!("{} needs you", describe::who(&self.record))
    }

    pub fn text(&self) -> String {
        describe::need(&self.need)
    }
}

struct Settling {
    session: String,
    need: Need,
    since: Instant,
}

pub struct Alerts {
    settle: Duration,
    /// When each session's open needs were first seen, announced or not.
    open: HashMap<String, HashMap<Need, Instant>>,
    /// Oldest first. One that has closed meanwhile is dropped when its turn comes.
    settling: VecDeque<Settling>,
}

impl Alerts {
    pub fn new(settle: Duration) -> Self {
        Self { settle, open: HashMap::new(), settling: VecDeque::new() }
    }

    /// Blocks until an alert is due.
    pub fn next(&mut self, view: &View, watcher: &Watcher) -> Result<Alert> {
        loop {
            // The oldest need is judged only on all that happened during its settle time.
            let due = self.time_left().is_zero();
            for _ in 0..presence_host::limits::MAX_JOURNAL_CHANGES {
                let Some(change) = watcher.poll()? else { break };
                self.note(&change);
            }
            if due {
                match self.take_oldest(view) {
                    Ok(Some(alert)) => return Ok(alert),
                    Err(error) if error.code() != Code::StoreBusy => return Err(error),
                    _ => {}
                }
            } else if let Some(change) = watcher.next_timeout(self.time_left())? {
                self.note(&change);
            }
        }
    }

    fn time_left(&self) -> Duration {
        let left = |oldest: &Settling| self.settle.saturating_sub(oldest.since.elapsed());
        self.settling.front().map_or(Duration::from_secs(3_600), left)
    }

    fn note(&mut self, change: &Change) {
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
        let since = Instant::now();
        for new in &change.new_needs {
            let need = Need { action: new.action.clone(), reason: new.reason.clone() };
            self.open.entry(new.session.clone()).or_default().entry(need.clone()).or_insert_with(
                || {
                    self.settling.push_back(Settling { session: new.session.clone(), need, since });
                    since
                },
            );
        }
    }

    fn take_oldest(&mut self, view: &View) -> Result<Option<Alert>> {
        let Some(Settling { session, need, since }) = self.settling.front() else {
            return Ok(None);
        };
        let unbroken = self.open.get(session).and_then(|needs| needs.get(need)) == Some(since);
        // Reading the row also notices a process that has only just died.
        let record = if unbroken { view.get(session)? } else { None };
        let record = record.filter(|record| record.needs.contains(need));
        let alert =
            record.map(|record| Alert { session: session.clone(), need: need.clone(), record });
        self.settling.pop_front();
        Ok(alert)
    }
}

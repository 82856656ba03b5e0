//! Drives the core's alert rule with a watcher and the real clock.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use presence_core::{
    __private::{Alert, Settling},
    Code, Record, Result,
    limits::MAX_JOURNAL_CHANGES,
};

use super::watcher::Watcher;

type Look = dyn Fn(&str) -> Result<Option<Arc<Record>>>;

/// Blocks until each alert is due, and ends when the table is closed.
pub struct Alerts {
    watcher: Watcher,
    settling: Settling,
    /// Reads a session now, which also notices a process that has only just died.
    look: Box<Look>,
}

impl Alerts {
    pub(crate) fn new(
        watcher: Watcher,
        settle: Duration,
        look: impl Fn(&str) -> Result<Option<Arc<Record>>> + 'static,
    ) -> Self {
        Self { watcher, settling: Settling::new(settle), look: Box::new(look) }
    }

    fn time_left(&self) -> Duration {
        self.settling.time_left(Instant::now()).unwrap_or(Duration::MAX)
    }

    fn wait(&mut self) -> Result<Alert> {
        loop {
            // The oldest need is judged only on all that happened during its settle time.
            let due = self.time_left().is_zero();
            for _ in 0..MAX_JOURNAL_CHANGES {
                let Some(change) = self.watcher.poll()? else { break };
                self.settling.note(&change, Instant::now());
            }
            if due {
                match self.settling.judge_oldest(&self.look) {
                    Ok(Some(alert)) => return Ok(alert),
                    Err(error) if error.code() != Code::StoreBusy => return Err(error),
                    _ => {}
                }
            } else if let Some(change) = self.watcher.next_timeout(self.time_left())? {
                self.settling.note(&change, Instant::now());
            }
        }
    }
}

impl Iterator for Alerts {
    type Item = Result<Alert>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.wait() {
            Err(error) if error.code() == Code::Closed => None,
            next => Some(next),
        }
    }
}

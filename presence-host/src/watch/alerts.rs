//! Drives the core's alert rule with a watcher and the real clock.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use presence_core::{
    __private::{Alert, Settling},
    Code, Result,
    limits::MAX_JOURNAL_CHANGES,
};

use super::watcher::Watcher;
use crate::handle::Handle;

/// Blocks until each alert is due, and ends when the table is closed. After a store error it may
/// be asked again, and misses nothing.
pub struct Alerts {
    handle: Arc<Handle>,
    /// Never redacted: needs are told apart by their text, and how a path in it is shown changes
    /// as sessions come and go.
    watcher: Watcher,
    settling: Settling,
    redact: bool,
}

impl Alerts {
    pub(crate) fn new(
        handle: &Arc<Handle>,
        cursor: Option<&str>,
        settle: Duration,
        redact: bool,
    ) -> Result<Self> {
        let watcher = Watcher::new(handle, cursor, false)?;
        Ok(Self { handle: Arc::clone(handle), watcher, settling: Settling::new(settle), redact })
    }

    fn time_left(&self) -> Duration {
        self.settling.time_left(Instant::now()).unwrap_or(Duration::MAX)
    }

    fn wait(&mut self) -> Result<Alert> {
        loop {
            let left = self.time_left();
            if left.is_zero() {
                match self.judge_oldest() {
                    Ok(Some(alert)) => return Ok(alert),
                    Err(error) if error.code() != Code::StoreBusy => return Err(error),
                    _ => {}
                }
            } else if let Some(change) = self.watcher.next_timeout(left)? {
                self.settling.note(&change, Instant::now());
            }
        }
    }

    fn judge_oldest(&mut self) -> Result<Option<Alert>> {
        // A need is judged only on all that happened during its settle time.
        for _ in 0..MAX_JOURNAL_CHANGES {
            let Some(change) = self.watcher.poll_patiently()? else { break };
            self.settling.note(&change, Instant::now());
        }
        // All that can fail is done while the need still has its turn.
        let mut redactor = None;
        let mut alert = self.settling.judge_oldest(|session| {
            redactor = self.redact.then(|| self.handle.engine()?.redactor()).transpose()?;
            // This also notices a process that has only just died.
            self.handle.table()?.get(session)
        })?;
        if let Some((alert, mut redactor)) = alert.as_mut().zip(redactor) {
            redactor.learn(&alert.record);
            redactor.alert(alert);
        }
        Ok(alert)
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

//! Local and remote alerts, as one stream.
//!
//! A need may have closed behind a link that has only just broken. So a machine's settle time runs
//! only as far as it has been heard from, and stands still while it is silent.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use presence_core::{
    __private::{
        Settling,
        remote::{drop_title, last_turn},
    },
    Alert, Attention, Entry, Result,
};
use presence_host::{__private::alerts_signal, Alerts};

use super::{
    hub::Listener,
    machine::{Machine, Step},
    merge::Merge,
    remotes::Remotes,
};
use crate::news::{Standing, wall_clock};

struct Matters {
    /// The kinds that can close again.
    fleeting: Vec<Attention>,
    settle: Duration,
    machines: HashMap<String, Settling>,
    /// A failure stays one whatever becomes of its machine, so these go by our own clock.
    failures: Option<Settling>,
}

impl Listener for Matters {
    fn hear(&mut self, machine: &Machine, steps: &[Step]) -> bool {
        if let Some(failures) = &mut self.failures {
            let ends = steps.iter().filter(|it| it.after.as_ref().is_some_and(is_failure));
            ends.flat_map(|it| &it.change).for_each(|end| failures.note(end, Instant::now()));
        }
        let known = self.machines.remove(&machine.id);
        let Some(mut settling) = known.or_else(|| Settling::new(&self.fleeting, self.settle).ok())
        else {
            return !steps.is_empty();
        };
        for Step { before, after, change, .. } in steps.iter().filter(|it| !it.is_past) {
            if let (Some(before), Some(after)) = (before, after) {
                settling.close_lapsed(before, after);
            }
            let is_first_end = before.as_ref().is_none_or(|it| it.outcome.is_none());
            let turn = after.as_ref().filter(|_| is_first_end).and_then(last_turn);
            turn.iter().chain(change).for_each(|change| settling.note(change, machine.heard));
        }
        let has_work = settling.next_due().is_some() || !steps.is_empty();
        if !settling.is_idle() {
            self.machines.insert(machine.id.clone(), settling);
        }
        has_work
    }
}

fn is_failure(entry: &Entry) -> bool {
    entry.attention == Some(Attention::Failed)
}

impl Matters {
    /// The next alert that is due, or else when one may be without any news.
    fn next(&mut self, merge: &Merge) -> Result<Alert, Option<Instant>> {
        let (now, mut wake) = (Instant::now(), None::<Instant>);
        let machines = self.machines.iter_mut().filter(|(_, it)| it.next_due().is_some());
        let clocked = machines.filter_map(|(id, settling)| match merge.machines.get(id) {
            Some(it) if it.has_live_rows() => {
                (it.standing == Standing::Online).then_some((settling, Some(it.heard)))
            }
            // Nothing is left that could close.
            _ => Some((settling, None)),
        });
        for (settling, heard) in clocked.chain(self.failures.iter_mut().map(|it| (it, None))) {
            while let Some((due, _)) = settling.next_due() {
                if due > heard.unwrap_or(now) {
                    wake = wake.into_iter().chain(heard.is_none().then_some(due)).min();
                    break;
                }
                if let Ok(Some(alert)) = settling.judge_next(|it| Ok(merge.entry(it, wall_clock())))
                {
                    return Ok(alert);
                }
            }
        }
        Err(wake)
    }
}

/// The alerts of the merged view.
pub struct MergedAlerts {
    local: Alerts,
    remotes: Remotes,
    redact: bool,
    matters: Arc<Mutex<Matters>>,
}

impl MergedAlerts {
    /// `local` has the same kinds, settle time and redaction.
    pub fn new(
        local: Alerts,
        remotes: &Remotes,
        on: &[Attention],
        settle: Duration,
        redact: bool,
    ) -> Self {
        let (failed, fleeting): (Vec<_>, _) = on.iter().partition(|&&it| it == Attention::Failed);
        let failures = Settling::new(&failed, settle).ok();
        let matters = Matters { fleeting, settle, machines: HashMap::new(), failures };
        let matters = remotes.subscribe(matters, alerts_signal(&local), true);
        Self { local, remotes: remotes.clone(), redact, matters }
    }

    /// Blocks until an alert is due. After a store error it may be asked again.
    pub fn wait(&self) -> Result<Alert> {
        loop {
            if let Some(alert) = self.local.poll()? {
                return Ok(alert);
            }
            let next = {
                let merge = self.remotes.merge();
                self.matters.lock().next(&merge)
            };
            match next {
                Ok(alert) => return Ok(self.shown(alert)),
                Err(wake) => alerts_signal(&self.local)
                    .wait(wake.map(|at| at.saturating_duration_since(Instant::now()))),
            };
        }
    }

    fn shown(&self, mut alert: Alert) -> Alert {
        if self.redact {
            drop_title(&mut alert.entry);
            self.remotes.redactor(&alert.entry.record).inspect(|it| it.alert(&mut alert));
        }
        alert
    }
}

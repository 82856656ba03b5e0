//! One alert for each matter that stays open for the settle time: so none for a need that is
//! approved automatically, or for a turn that the next one follows at once.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::{
    attention::{failed_entry, has_open_need},
    history::{Basis, Ending, GRACE},
    remote::has_fresh_needs,
};
use crate::{
    Alert, Attention, Change, DisplayStatus, Entry, Event, Need, Outcome, Record, Result, Status,
    Timestamp, contract::error::invalid_argument, limits::MAX_JOURNAL_CHANGES,
    store::traits::Ended,
};

/// A longer settle time would overflow a deadline.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Matter {
    Need(Need),
    Blocked,
    Finished,
    Failed,
}

/// Whether a matter has been judged. Dropping it tells the opening and the alert that it closed.
type Open = Arc<AtomicBool>;

/// The matters that have opened and have yet to be judged.
pub struct Settling {
    on: Vec<Attention>,
    settle: Duration,
    /// Each live session's open matters, announced or not.
    open: HashMap<String, HashMap<Matter, Open>>,
    /// By when each is due. One that has closed meanwhile is dropped when its turn comes.
    queue: BTreeMap<(Instant, u64), Opening>,
    queued: u64,
    /// The latest failures that were announced, as a set and in order.
    failed: (HashSet<String>, VecDeque<String>),
}

struct Opening {
    /// None for a session that has ended, of which nothing can close.
    open: Option<Weak<AtomicBool>>,
    session: String,
    matter: Matter,
    /// When it is due by the table's clock, in epoch milliseconds.
    due: i64,
    /// What to show of a failure if history has nothing.
    last: Option<Box<Entry>>,
}

impl Settling {
    /// Nothing is open yet.
    pub fn new(on: &[Attention], settle: Duration) -> Result<Self> {
        if on.is_empty() {
            return Err(invalid_argument("on", "must list at least one kind"));
        }
        let (open, queue, queued, failed) = Default::default();
        Ok(Self { on: on.to_vec(), settle: settle.min(CENTURY), open, queue, queued, failed })
    }

    /// Whether alerts of this kind are wanted.
    pub fn wants(&self, kind: Attention) -> bool {
        self.on.contains(&kind)
    }

    /// Takes in a change that was read at `now`.
    pub fn note(&mut self, change: &Change, now: Instant) {
        if matches!(change.event, Event::Ended | Event::Expired) {
            return change.records().iter().for_each(|record| self.note_end(change, record, now));
        }
        // A hello after a gap lists announced matters as new, so they are carried over.
        let mut before = match change.event {
            Event::Hello => std::mem::take(&mut self.open),
            _ => HashMap::new(),
        };
        let mut opened_at = HashMap::new();
        for record in change.records() {
            let session = &record.session;
            let state = match record.status {
                Status::Blocked if self.wants(Attention::Blocked) => Some(Matter::Blocked),
                Status::Idle if self.wants(Attention::Finished) => Some(Matter::Finished),
                _ => None,
            };
            let known = self.open.remove(session).or_else(|| before.remove(session));
            let mut known = known.unwrap_or_default();
            known.retain(|matter, _| match matter {
                Matter::Need(need) => record.needs.contains(need),
                _ => Some(matter) == state.as_ref(),
            });
            if !known.is_empty() {
                self.open.insert(session.clone(), known);
            }
            // Falling silent, or a beat after that, is no news of the status.
            if let Some(state) = state.filter(|_| change.event != Event::Stale && !change.beat) {
                self.open(session, state, record.reported_at, now);
            }
            opened_at.extend(has_open_need(record).then_some((session, record.reported_at)));
        }
        if !self.wants(Attention::NeedsYou) {
            return;
        }
        for new in &change.new_needs {
            let need = Need { action: new.action.clone(), reason: new.reason.clone() };
            let at = opened_at.get(&new.session).copied().unwrap_or_default();
            self.open(&new.session, Matter::Need(need), at, now);
        }
    }

    /// Closes the matters that ended and began again between two states of a remote session.
    pub fn close_lapsed(&mut self, before: &Entry, after: &Entry) {
        let Some(known) = self.open.get_mut(&after.record.session) else { return };
        known.retain(|matter, _| match matter {
            Matter::Need(_) => !has_fresh_needs(before, after),
            _ => after.outcome.is_some() || before.status_since == after.status_since,
        });
    }

    /// Whether nothing is open or due.
    pub fn is_idle(&self) -> bool {
        self.open.is_empty() && self.queue.is_empty()
    }

    /// Takes in a failure that nobody has seen, which a hello does not list.
    pub fn note_failure(&mut self, ended: &Ended, now: Instant) {
        self.enqueue_ended(&ended.row.record, Matter::Failed, ended.ending, None, now);
    }

    fn note_end(&mut self, change: &Change, record: &Record, now: Instant) {
        let known = self.open.remove(&record.session).unwrap_or_default();
        let Some(ending) = change.ending else { return };
        if ending.outcome.is_failure() && self.wants(Attention::Failed) {
            self.enqueue_ended(record, Matter::Failed, ending, failed_entry(change), now);
        }
        // A headless agent leaves as soon as its turn is over.
        if known.get(&Matter::Finished).is_some_and(|is_judged| !is_judged.load(Relaxed)) {
            self.enqueue_ended(record, Matter::Finished, ending, None, now);
        }
    }

    fn open(&mut self, session: &str, matter: Matter, at: Timestamp, now: Instant) {
        let matters = self.open.entry(session.to_owned()).or_default();
        if !matters.contains_key(&matter) {
            let open = Some(Arc::downgrade(matters.entry(matter.clone()).or_default()));
            let (session, due) = (session.to_owned(), at.as_millis());
            self.enqueue(Opening { open, session, matter, due, last: None }, self.settle, now);
        }
    }

    fn enqueue_ended(
        &mut self,
        record: &Record,
        matter: Matter,
        ending: Ending,
        last: Option<Entry>,
        now: Instant,
    ) {
        let grace = if ending.basis == Basis::Provisional { GRACE } else { Duration::ZERO };
        let (session, at) = (record.session.clone(), record.ended_at.unwrap_or(record.reported_at));
        let (due, last) = (at.as_millis(), last.map(Box::new));
        self.enqueue(
            Opening { open: None, session, matter, due, last },
            self.settle.max(grace),
            now,
        );
    }

    fn enqueue(&mut self, mut opening: Opening, delay: Duration, now: Instant) {
        opening.due += delay.as_millis() as i64;
        self.queued += 1;
        self.queue.insert((now + delay, self.queued), opening);
    }

    /// When the next matter can be judged, by the real clock and by the table's.
    pub fn next_due(&self) -> Option<(Instant, i64)> {
        self.queue.first_key_value().map(|(&(due, _), opening)| (due, opening.due))
    }

    /// Judges that matter, once its time is up. `look` gives a session as it is now, live or
    /// ended; if that fails, the matter keeps its turn.
    pub fn judge_next(
        &mut self,
        look: impl FnOnce(&str) -> Result<Option<Entry>>,
    ) -> Result<Option<Alert>> {
        let Some(next) = self.queue.first_entry() else { return Ok(None) };
        let held = next.get().open.as_ref().map(Weak::upgrade);
        let entry = if matches!(held, Some(None)) { None } else { look(&next.get().session)? };
        let Opening { open, session, matter, last, .. } = next.remove();
        let Some(entry) = entry.or(last.map(|last| *last)) else { return Ok(None) };
        // Its end is still to be read, and is judged then.
        if open.is_some() && entry.outcome.is_some() {
            return Ok(None);
        }
        held.flatten().inspect(|is_judged| is_judged.store(true, Relaxed));
        let (kind, holds) = match &matter {
            Matter::Need(need) => (Attention::NeedsYou, entry.record.needs.contains(need)),
            // A block that comes with a need is told once.
            Matter::Blocked => (
                Attention::Blocked,
                entry.display_status == DisplayStatus::Blocked
                    && !(has_open_need(&entry.record) && self.wants(Attention::NeedsYou)),
            ),
            Matter::Finished => (
                Attention::Finished,
                entry.has_finished && entry.outcome.is_none_or(|it| it == Outcome::Ok),
            ),
            Matter::Failed => (
                Attention::Failed,
                entry.attention == Some(Attention::Failed) && self.is_first_failure_of(session),
            ),
        };
        let need = if let Matter::Need(need) = matter { Some(need) } else { None };
        Ok(holds.then_some(Alert { kind, entry, need, open }))
    }

    /// A death and the outcome that a parent states afterwards are one failure.
    fn is_first_failure_of(&mut self, session: String) -> bool {
        let (set, order) = &mut self.failed;
        let is_first = set.insert(session.clone());
        order.extend(is_first.then_some(session));
        if order.len() as u64 > MAX_JOURNAL_CHANGES {
            order.pop_front().map(|oldest| set.remove(&oldest));
        }
        is_first
    }
}

//! Another machine's entries: what is accepted, how they are shown, and the changes between them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    attention::has_open_need,
    history::{Basis, Ending},
    label::line_of,
    report::{check_key, event_of, needs_of, new_needs},
};
use crate::{
    Attention, CONTRACT, Capabilities, Cause, Change, ChangeData, Dialect, DisplayStatus, Entry,
    Event, Hello, Liveness, Outcome, Record, Report, Result, Status, StatusTimes, Timestamp,
    contract::{error::invalid_argument, text::one_line},
    limits::EXPIRE_AFTER_MS,
    validate_report,
};

/// What an entry's JSON leaves out, and another machine needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    /// Its name is the harness's title, which a redacted view must drop.
    title: bool,
    /// It ended after a turn that nobody had looked at.
    finished: bool,
}

impl Note {
    /// That of an entry.
    pub fn of(entry: &Entry) -> Self {
        Self { title: entry.is_title, finished: entry.has_finished && entry.outcome.is_some() }
    }
}

/// An entry as another machine sent it. Its `terminal` and `machine` are never read.
#[derive(Deserialize)]
pub struct Claim {
    record: Record,
    key: Option<String>,
    pid: Option<u32>,
    process: Liveness,
    revision: u64,
    needs_since: Option<Timestamp>,
    display_status: DisplayStatus,
    name: Option<String>,
    harness: String,
    parent: Option<String>,
    status_since: Timestamp,
    #[serde(with = "ClaimedTimes")]
    time_ms: StatusTimes,
    attention: Option<Attention>,
    outcome: Option<Outcome>,
}

#[derive(Deserialize)]
#[serde(remote = "StatusTimes")]
struct ClaimedTimes {
    working: u64,
    waiting: u64,
    blocked: u64,
    idle: u64,
}

impl Claim {
    /// The ref that it gives.
    pub fn session(&self) -> &str {
        &self.record.session
    }

    /// Checks it as a report is checked, and makes it an entry of `machine`.
    pub fn accept(self, note: Note, machine: &str, dialect: Dialect) -> Result<Entry> {
        let Self { record, outcome, attention, .. } = self;
        let has_ended = outcome.is_some();
        if has_ended != record.ended_at.is_some() || has_ended != (record.status == Status::Done) {
            return Err(invalid_argument("outcome", "disagrees with the record"));
        }
        if attention.is_some_and(|it| (it == Attention::Failed) != has_ended) {
            return Err(invalid_argument("attention", "disagrees with the outcome"));
        }
        let is_ref = |text: &String| !text.is_empty() && one_line(text) == *text;
        if !is_ref(&record.session) || !self.parent.iter().all(is_ref) {
            return Err(invalid_argument("session", "and parent must each be one short line"));
        }
        self.key.as_deref().map(check_key).transpose()?;
        let record = checked(record, dialect)?;
        let needs_you = !has_ended && has_open_need(&record);
        Ok(Entry {
            key: self.key,
            pid: self.pid.filter(|&pid| pid > 0),
            process: self.process,
            revision: self.revision.max(1),
            needs_since: self.needs_since,
            display_status: if has_ended { DisplayStatus::Unknown } else { self.display_status },
            name: self.name.as_deref().and_then(line_of),
            harness: line_of(&self.harness).unwrap_or_else(|| record.harness.to_string()),
            parent: self.parent,
            terminal: None,
            status_since: self.status_since,
            time_ms: self.time_ms,
            attention: if needs_you { Some(Attention::NeedsYou) } else { attention },
            outcome,
            machine: Some(machine.to_owned()),
            offline_since: None,
            has_finished: note.finished || attention == Some(Attention::Finished),
            is_title: note.title,
            record: Arc::new(record),
        })
    }
}

fn checked(record: Record, dialect: Dialect) -> Result<Record> {
    let report = Report {
        status: Status::Idle,
        harness: record.harness,
        agent: record.agent,
        repository: record.repository,
        checkout: record.checkout,
        spell: Some(record.spell),
        task: Some(record.task),
        message: Some(record.message),
        needs: Some(record.needs),
        dialect,
    };
    let report = validate_report(report, dialect)?;
    Ok(Record {
        agent: report.agent,
        repository: report.repository,
        checkout: report.checkout,
        spell: report.spell.flatten(),
        task: report.task.flatten(),
        message: report.message.flatten(),
        needs: report.needs.unwrap_or_default(),
        dialect,
        ..record
    })
}

/// Whether a board lists it. Other machines also send their latest ends.
pub fn is_listed(entry: &Entry) -> bool {
    entry.outcome.is_none() || entry.attention.is_some()
}

/// Whether an alert may come of it.
pub fn may_alert(entry: &Entry) -> bool {
    entry.attention.is_some() || entry.has_finished
}

/// A time moved by some milliseconds, as far as times go.
pub fn moved(time: Timestamp, by: i64) -> Timestamp {
    Timestamp::from_millis(time.as_millis().saturating_add(by)).unwrap_or(time)
}

/// Moves its times to another clock.
pub fn shift(entry: &mut Entry, by: i64) {
    if by == 0 {
        return;
    }
    let Record { started_at, reported_at, ended_at, .. } = Arc::make_mut(&mut entry.record);
    let times = [started_at, reported_at, &mut entry.status_since].into_iter();
    times.chain(ended_at).chain(&mut entry.needs_since).for_each(|it| *it = moved(*it, by));
}

/// Adds the time since it was sent to its present status.
pub fn age(entry: &mut Entry, millis: u64) {
    let StatusTimes { working, waiting, blocked, idle } = &mut entry.time_ms;
    let total = match entry.display_status {
        DisplayStatus::Working => working,
        DisplayStatus::Waiting => waiting,
        DisplayStatus::Blocked => blocked,
        DisplayStatus::Idle => idle,
        DisplayStatus::Unknown => return,
    };
    *total = total.saturating_add(millis);
}

/// Makes it an entry that its machine no longer vouches for. Only a need or a failure stays.
pub fn doubt(entry: &mut Entry, offline_since: Option<Timestamp>) {
    entry.offline_since = offline_since;
    if entry.outcome.is_none() {
        Arc::make_mut(&mut entry.record).stale = true;
        (entry.display_status, entry.process) = (DisplayStatus::Unknown, Liveness::Unknown);
        entry.attention = entry.attention.filter(|&it| it == Attention::NeedsYou);
    }
}

/// Since when its machine has been silent.
pub fn offline_since(entry: &Entry) -> Option<Timestamp> {
    entry.offline_since
}

/// Drops its name if that is the harness's title.
pub fn drop_title(entry: &mut Entry) {
    entry.name.take_if(|_| entry.is_title);
    entry.is_title = false;
}

/// Whether all the needs of `before` closed between the two, even if they have come again.
pub(crate) fn has_fresh_needs(before: &Entry, after: &Entry) -> bool {
    before.needs_since.is_some()
        && after.needs_since != before.needs_since
        && after.needs_since > Some(before.record.reported_at)
}

/// The change that leads from one state of a session to the next, if a journal would have one.
pub fn change(before: Option<&Entry>, after: Option<&Entry>) -> Option<Change> {
    let live = before.filter(|it| it.outcome.is_none());
    let Some(after) = after else {
        // Nothing says that it is done.
        return live.map(|last| plain(Event::Expired, last));
    };
    if let Some(outcome) = after.outcome {
        return (before.and_then(|it| it.outcome) != Some(outcome))
            .then(|| end(after, outcome, before.is_some_and(|it| it.outcome.is_some())));
    }
    let (old, new) = (live.map(|it| &*it.record), &*after.record);
    let kept = live.filter(|it| !has_fresh_needs(it, after)).map_or(&[][..], |it| &it.record.needs);
    let fresh = new_needs(kept, &new.needs);
    let event = match event_of(old, new) {
        _ if new.stale && old.is_none_or(|old| !old.stale) => Event::Stale,
        _ if fresh == 0 && live.is_some_and(|it| says_the_same(it, after)) => return None,
        _ if new.stale => Event::Stale,
        Event::NeedsYou => new.dialect.needs_event(),
        event => event,
    };
    Some(Change { new_needs: needs_of(new, fresh).collect(), ..plain(event, after) })
}

/// The turn with which an ended session finished, since it may have come and gone between readings.
pub fn last_turn(ended: &Entry) -> Option<Change> {
    let record = Record { status: Status::Idle, ended_at: None, ..(*ended.record).clone() };
    let data = ChangeData::Record(Arc::new(record));
    Note::of(ended).finished.then(|| Change { data, ..plain(Event::Updated, ended) })
}

/// A hello with these records too.
pub fn join_hello(hello: &mut Change, more: Vec<Arc<Record>>) {
    let open = more.iter().flat_map(|it| needs_of(it, new_needs(&[], &it.needs)));
    hello.new_needs.extend(open);
    hello.keys.resize(hello.keys.len() + more.len(), None);
    let mut sessions = hello.records().to_vec();
    join_records(&mut sessions, more);
    let capabilities = Capabilities::default();
    hello.data = ChangeData::Hello(Hello { contract: CONTRACT, capabilities, sessions });
}

/// Adds records, in a snapshot's order.
pub fn join_records(sessions: &mut Vec<Arc<Record>>, more: Vec<Arc<Record>>) {
    sessions.extend(more);
    sessions.sort_by(|a, b| (a.started_at, &a.session).cmp(&(b.started_at, &b.session)));
}

/// A beat moves only the time.
fn says_the_same(before: &Entry, after: &Entry) -> bool {
    let reported_at = after.record.reported_at;
    before.status_since == after.status_since
        && Record { reported_at, ..(*before.record).clone() } == *after.record
}

/// History keeps no cause, so it is read from what the end left behind.
fn end(entry: &Entry, outcome: Outcome, amends: bool) -> Change {
    let Record { reported_at, stale, .. } = *entry.record;
    let silence = entry.status_since.as_millis() - reported_at.as_millis();
    let (event, cause, basis) = match (entry.process, outcome) {
        _ if amends => (Event::Ended, None, Basis::Stated),
        // Its parent may yet say how it went.
        (Liveness::Dead, Outcome::Ok | Outcome::Lost) => {
            (Event::Ended, Some(Cause::ProcessExit), Basis::Provisional)
        }
        (_, Outcome::Ok | Outcome::Lost) if silence >= EXPIRE_AFTER_MS as i64 => {
            (Event::Expired, None, Basis::Inferred)
        }
        (_, Outcome::Lost) if stale => (Event::Ended, Some(Cause::Prune), Basis::Inferred),
        _ => (Event::Ended, Some(Cause::End), Basis::Inferred),
    };
    Change { cause, ending: Some(Ending { outcome, basis }), ..plain(event, entry) }
}

fn plain(event: Event, entry: &Entry) -> Change {
    Change {
        cursor: String::new(),
        event,
        data: ChangeData::Record(Arc::clone(&entry.record)),
        cause: None,
        new_needs: Vec::new(),
        keys: vec![entry.key.as_deref().map(Into::into)],
        beat: false,
        ending: None,
    }
}

//! What a list shows for a session, and in which order.

use super::{label::Label, timing::Timing};
use crate::{
    Attention, Change, DisplayStatus, Entry, Harness, Liveness, Record, Status, Timestamp,
    store::traits::{Ended, Row},
};

/// The groups of a list, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// It has an open need, or shows as `waiting`.
    NeedsYou,
    /// It has ended in failure, and nobody has looked.
    Failed,
    /// It shows as `blocked`.
    Blocked,
    /// Its turn has ended, and nobody has looked.
    Finished,
    /// It shows as `working`.
    Working,
    /// It shows as `idle`.
    Idle,
    /// It has been silent for too long to tell.
    Unknown,
}

/// The group in which a list shows this session.
pub fn group(entry: &Entry) -> Group {
    match (entry.attention, entry.display_status) {
        (Some(Attention::NeedsYou), _) => Group::NeedsYou,
        (Some(Attention::Failed), _) => Group::Failed,
        (Some(Attention::Blocked), _) => Group::Blocked,
        (Some(Attention::Finished), _) => Group::Finished,
        (None, DisplayStatus::Working) => Group::Working,
        (None, DisplayStatus::Idle) => Group::Idle,
        (None, _) => Group::Unknown,
    }
}

/// Whether it has said what it needs. A wait for `needs_you` asks only this, since `waiting` is
/// a state of its own there.
pub(crate) fn has_open_need(record: &Record) -> bool {
    !record.needs.is_empty()
}

/// By group, and in one that wants attention the longest wait first. The rest keep their order, so
/// rows do not jump.
pub fn by_urgency(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    // An entry is large, so each is moved only once.
    let mut order = Vec::with_capacity(entries.size_hint().0);
    let rank = |entry: Entry| {
        let waits_since = entry.attention.map(|_| entry.needs_since.unwrap_or(entry.status_since));
        let class = (group(&entry) as u8) << 1 | u8::from(entry.needs_since.is_none());
        order.push((class, waits_since.map_or(0, Timestamp::as_millis), order.len()));
        Some(entry)
    };
    let mut entries: Vec<_> = entries.map(rank).collect();
    order.sort_by_key(|&(class, waits_since, _)| (class, waits_since));
    let mut sorted = Vec::with_capacity(order.len());
    sorted.extend(order.into_iter().filter_map(|(.., index)| entries[index].take()));
    sorted
}

/// A live row as a list shows it.
pub(crate) fn entry(row: Row, process: Liveness, now: Timestamp) -> Entry {
    // An interrupted agent is alive and silent, so being alive never vouches for `working`.
    let display_status = match (row.record.status, row.record.stale) {
        (_, true) if process != Liveness::Alive => DisplayStatus::Unknown,
        (Status::Working, false) => DisplayStatus::Working,
        (Status::Waiting, _) => DisplayStatus::Waiting,
        (Status::Blocked, _) => DisplayStatus::Blocked,
        (Status::Idle, _) => DisplayStatus::Idle,
        (Status::Working | Status::Done, _) => DisplayStatus::Unknown,
    };
    let attention = match display_status {
        _ if has_open_need(&row.record) => Some(Attention::NeedsYou),
        DisplayStatus::Waiting => Some(Attention::NeedsYou),
        DisplayStatus::Blocked => Some(Attention::Blocked),
        _ => row.timing.is_unseen.then_some(Attention::Finished),
    };
    let is_known = display_status != DisplayStatus::Unknown;
    let until = now.as_millis().min(if is_known { i64::MAX } else { row.stale_at });
    let Label { name, parent, harness, terminal, .. } =
        row.label.as_deref().cloned().unwrap_or_default();
    let harness = harness.filter(|_| row.record.harness == Harness::Other);
    Entry {
        key: row.key.as_deref().map(str::to_owned),
        pid: row.tie.map(|tie| tie.pid),
        process,
        revision: row.revision,
        needs_since: row.needs_since.iter().min().copied(),
        display_status,
        name,
        harness: harness.unwrap_or_else(|| row.record.harness.as_str().to_owned()),
        parent,
        terminal,
        status_since: row.timing.since(),
        time_ms: row.timing.times(until),
        attention,
        outcome: None,
        machine: None,
        offline_since: None,
        is_title: false,
        has_finished: row.timing.is_unseen,
        record: row.record,
    }
}

/// The same for a session that has ended.
pub(crate) fn ended_entry(ended: Ended) -> Entry {
    let (at, process) =
        (ended.at(), if ended.has_died { Liveness::Dead } else { Liveness::Unknown });
    Entry {
        needs_since: None,
        attention: ended.is_unseen.then_some(Attention::Failed),
        outcome: Some(ended.ending.outcome),
        ..entry(ended.row, process, at)
    }
}

/// All that a change tells of a failure, for a session that history does not keep.
pub(crate) fn failed_entry(change: &Change) -> Option<Entry> {
    let record = change.records().first()?.clone();
    let at = record.ended_at.unwrap_or(record.reported_at);
    let row = Row {
        id: 0,
        key: change.keys.first()?.clone(),
        record,
        tie: None,
        revision: 1,
        stale_at: 0,
        expires_at: 0,
        needs_since: [].into(),
        commit: None,
        extra: None,
        timing: Timing::start(Status::Done, at),
        label: None,
    };
    let (attention, outcome) = (Some(Attention::Failed), Some(change.ending?.outcome));
    Some(Entry { attention, outcome, ..entry(row, Liveness::Unknown, at) })
}

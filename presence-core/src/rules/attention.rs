//! What a list shows for a session, and in which order.

use crate::{DisplayStatus, Entry, Liveness, Record, Status, store::traits::Row};

/// The groups of a list, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// It has an open need, or shows as `waiting`.
    NeedsYou,
    /// It shows as `blocked`.
    Blocked,
    /// It shows as `working`.
    Working,
    /// It shows as `idle`.
    Idle,
    /// It has been silent for too long to tell.
    Unknown,
}

/// The group in which a list shows this session.
pub fn group(entry: &Entry) -> Group {
    match entry.display_status {
        _ if has_open_need(&entry.record) => Group::NeedsYou,
        DisplayStatus::Waiting => Group::NeedsYou,
        DisplayStatus::Blocked => Group::Blocked,
        DisplayStatus::Working => Group::Working,
        DisplayStatus::Idle => Group::Idle,
        DisplayStatus::Unknown => Group::Unknown,
    }
}

/// Whether it has said what it needs. A wait for `needs_you` asks only this, since `waiting` is
/// a state of its own there.
pub(crate) fn has_open_need(record: &Record) -> bool {
    !record.needs.is_empty()
}

/// Orders by group, and the longest wait first. The rest keep their order, so rows do not jump.
pub fn sort_by_urgency(entries: &mut [Entry]) {
    entries.sort_by_key(|entry| (group(entry), entry.needs_since.is_none(), entry.needs_since));
}

/// A row as a list shows it.
pub(crate) fn entry(row: Row, process: Liveness) -> Entry {
    // An interrupted agent is alive and silent, so being alive never vouches for `working`.
    let display_status = match (row.record.status, row.record.stale) {
        (_, true) if process != Liveness::Alive => DisplayStatus::Unknown,
        (Status::Working, false) => DisplayStatus::Working,
        (Status::Waiting, _) => DisplayStatus::Waiting,
        (Status::Blocked, _) => DisplayStatus::Blocked,
        (Status::Idle, _) => DisplayStatus::Idle,
        (Status::Working | Status::Done, _) => DisplayStatus::Unknown,
    };
    Entry {
        key: row.key.as_deref().map(str::to_owned),
        pid: row.tie.map(|tie| tie.pid),
        process,
        revision: row.revision,
        needs_since: row.needs_since.iter().min().copied(),
        display_status,
        record: row.record,
    }
}

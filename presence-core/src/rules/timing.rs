//! How long a session has spent in each status, and whether a turn has ended unseen.

use serde::{Deserialize, Serialize};

use crate::{Record, Status, StatusTimes, Timestamp};

/// It is part of the store's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    status: Status,
    /// When that status began, in epoch milliseconds.
    since: i64,
    /// The milliseconds before then, in the order of [`Status::REPORTABLE`].
    spent: [u64; 4],
    /// Whether a turn has ended and nobody has looked.
    pub is_unseen: bool,
}

impl Timing {
    pub(crate) fn start(status: Status, at: Timestamp) -> Self {
        Self { status, since: at.as_millis(), spent: [0; 4], is_unseen: false }
    }

    /// That of a stored row. The first release writes none, and changes a status without it.
    pub fn of(record: &Record, stored: Option<Self>) -> Self {
        let Record { status, reported_at, .. } = *record;
        stored.map_or(Self::start(status, reported_at), |it| it.moved(status, reported_at, false))
    }

    /// After a report. A turn that `is_cut_short`, as by Esc, has not finished.
    pub(crate) fn moved(self, status: Status, now: Timestamp, is_cut_short: bool) -> Self {
        if status == self.status {
            return self;
        }
        let is_unseen = status == Status::Idle && !is_cut_short;
        Self { spent: self.spent_until(now.as_millis()), is_unseen, ..Self::start(status, now) }
    }

    /// After an end at `now`. Its last status counts up to the epoch milliseconds `until`.
    pub(crate) fn stopped(self, now: Timestamp, until: i64) -> Self {
        Self {
            status: Status::Done,
            since: now.as_millis(),
            spent: self.spent_until(until),
            ..self
        }
    }

    pub(crate) fn since(&self) -> Timestamp {
        Timestamp::from_millis(self.since).unwrap_or_default()
    }

    pub(crate) fn times(&self, until: i64) -> StatusTimes {
        let [working, waiting, blocked, idle] = self.spent_until(until);
        StatusTimes { working, waiting, blocked, idle }
    }

    fn spent_until(&self, until: i64) -> [u64; 4] {
        let mut spent = self.spent;
        if let Some(index) = Status::REPORTABLE.iter().position(|&it| it == self.status) {
            let span = until.saturating_sub(self.since).max(0) as u64;
            spent[index] = spent[index].saturating_add(span);
        }
        spent
    }
}

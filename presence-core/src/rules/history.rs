//! How a session ended, and what history keeps of it.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::{edit::guest_of, label::line_of};
use crate::{
    Cause, Outcome, Record, Status, Timestamp,
    limits::HISTORY_MS,
    store::traits::{Ended, Row},
};

/// How long a parent has to say how its child ended, before waits and alerts go by the death alone.
pub const GRACE: Duration = Duration::from_secs(2);

/// An outcome, and how sure it is. This is part of the store's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// How the session ended.
    pub outcome: Outcome,
    /// Who says so.
    pub basis: Basis,
}

/// Where an outcome comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// A caller gave it, so it is final.
    Stated,
    /// It follows from the way in which the session left.
    Inferred,
    /// The same, where a parent is about to know better.
    Provisional,
}

/// The ways in which a session leaves the table.
#[derive(Clone, Copy, Debug)]
pub enum Exit<'a> {
    /// Someone ended it, and did not say how it went.
    Plain,
    /// Someone ended it with this outcome, and perhaps a last message.
    Stated(Outcome, Option<&'a str>),
    /// Its holder let go of it with no word. That is `ok`, unless a loss is known.
    LetGo,
    /// Its harness said goodbye, and perhaps no person asked it to.
    Farewell {
        /// Whether it was a signal, an error or a run that nobody attends.
        is_abrupt: bool,
    },
    /// Its process died.
    Died,
    /// It was silent for too long.
    Expired,
    /// Someone pruned it.
    Pruned,
    /// Another row stands for the same agent from now on, so nothing has ended.
    Replaced,
}

impl Exit<'_> {
    pub(crate) fn cause(self) -> Option<Cause> {
        match self {
            Self::Expired => None,
            Self::Died => Some(Cause::ProcessExit),
            Self::Pruned => Some(Cause::Prune),
            _ => Some(Cause::End),
        }
    }

    pub(crate) fn ending(self, row: &Row) -> Option<Ending> {
        let outcome = match (self, row.record.status) {
            (Self::Replaced, _) => return None,
            (Self::Stated(outcome, _), _) => return Some(Ending { outcome, basis: Basis::Stated }),
            (Self::LetGo, _) => return Some(Ending { outcome: Outcome::Ok, basis: Basis::Stated }),
            (Self::Plain, _) | (_, Status::Idle) => Outcome::Ok,
            (Self::Farewell { is_abrupt: false }, _) => Outcome::Cancelled,
            (Self::Farewell { .. }, Status::Blocked) => Outcome::Failed,
            _ => Outcome::Lost,
        };
        let is_kept = row.label.as_ref().is_some_and(|label| label.is_kept) && span(row) > 0;
        let basis = if is_kept && matches!(self, Self::Died) {
            Basis::Provisional
        } else {
            Basis::Inferred
        };
        Some(Ending { outcome, basis })
    }

    /// The last record of a session that ends so.
    pub(crate) fn record(self, record: &Record, now: Timestamp) -> Arc<Record> {
        let mut last = Record { status: Status::Done, ended_at: Some(now), ..record.clone() };
        if let Self::Stated(_, Some(message)) = self {
            last.message = line_of(message);
        }
        Arc::new(last)
    }
}

/// Whether hooks drive this row and have not seen its turn end.
pub(crate) fn is_mid_turn(row: &Row) -> bool {
    row.extra.as_deref().and_then(guest_of).is_some() && row.record.status != Status::Idle
}

fn span(row: &Row) -> u64 {
    row.label.as_ref().and_then(|label| label.history_ms).unwrap_or(HISTORY_MS)
}

impl Ended {
    /// What history keeps of a row that leaves with the record `last`, if it keeps anything.
    pub(crate) fn of(row: &Row, last: &Arc<Record>, exit: Exit<'_>) -> Option<Self> {
        let (ending, now) = (exit.ending(row).filter(|_| span(row) > 0)?, last.ended_at?);
        // Silence that nothing broke is not known to have been spent as the row says.
        let was_silent = match exit {
            Exit::Expired | Exit::Pruned => true,
            Exit::Died => row.record.status == Status::Working,
            _ => false,
        };
        let until = now.as_millis().min(if was_silent { row.stale_at } else { i64::MAX });
        let timing = row.timing.stopped(now, until);
        Some(Self {
            row: Row { id: 0, record: Arc::clone(last), timing, ..row.clone() },
            ending,
            has_died: matches!(exit, Exit::Died),
            // Whoever pruned it has seen it.
            is_unseen: ending.outcome.is_failure() && !matches!(exit, Exit::Pruned),
            forget_at: now.as_millis().saturating_add_unsigned(span(row)),
        })
    }

    /// With the outcome that a caller has stated late, unless one had been stated.
    pub(crate) fn amended(mut self, outcome: Outcome, message: Option<&str>) -> Option<Self> {
        if self.ending.basis == Basis::Stated {
            return None;
        }
        let was_seen = self.ending.outcome.is_failure() && !self.is_unseen;
        self.is_unseen = outcome.is_failure() && !was_seen;
        self.ending = Ending { outcome, basis: Basis::Stated };
        self.row.record = Exit::Stated(outcome, message).record(&self.row.record, self.at());
        Some(self)
    }

    /// Whether it was lost, and more than a holder's silence is needed to say otherwise: its hooks
    /// were cut off, or waits and alerts have had time to tell of it.
    pub(crate) fn is_surely_lost(&self, now: Timestamp) -> bool {
        let age = now.as_millis() - self.at().as_millis();
        self.ending.outcome == Outcome::Lost
            && (is_mid_turn(&self.row) || age >= GRACE.as_millis() as i64)
    }

    /// When it ended.
    pub fn at(&self) -> Timestamp {
        self.row.record.ended_at.unwrap_or_default()
    }
}

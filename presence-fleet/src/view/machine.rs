//! What a view holds of one machine, and how its rows are shown.

use std::{collections::HashMap, sync::Arc, time::Instant};

use presence_core::{__private::remote, Change, Entry, Timestamp};

use crate::news::{Row, Standing};

pub struct Machine {
    pub id: String,
    /// By the ref that the machine gave, which the entry may not have kept.
    pub rows: HashMap<String, Row>,
    pub bytes: usize,
    pub standing: Standing,
    /// When it last showed that these are its rows.
    pub heard: Instant,
    /// Our clock less its own, in milliseconds.
    pub shift: i64,
}

/// One session's move from one state to the next, as it is shown.
pub struct Step {
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    pub change: Option<Change>,
    /// Whether it had ended before the view began.
    pub is_past: bool,
}

impl Step {
    pub fn new(before: Option<Entry>, after: Option<Entry>, began: Timestamp) -> Self {
        let is_old = |it: &Entry| it.record.ended_at.is_some_and(|at| at < began);
        let is_past = before.is_none() && after.as_ref().is_some_and(is_old);
        Self { change: remote::change(before.as_ref(), after.as_ref()), before, after, is_past }
    }
}

impl Machine {
    /// A row by our clock, and in doubt unless the machine vouches for it.
    pub fn show(&self, row: &Row) -> Entry {
        self.show_as(row, self.standing)
    }

    pub fn show_as(&self, row: &Row, standing: Standing) -> Entry {
        self.dress(row.entry.clone(), standing)
    }

    /// The same with its time in each status brought up to `now`.
    pub fn show_at(&self, row: &Row, now: Timestamp) -> Entry {
        let until = if let Standing::Offline(since) = self.standing { since } else { now };
        let (mut entry, age) =
            (row.entry.clone(), until.as_millis() - self.shift - row.at.as_millis());
        remote::age(&mut entry, age.max(0) as u64);
        self.dress(entry, self.standing)
    }

    fn dress(&self, mut entry: Entry, standing: Standing) -> Entry {
        remote::shift(&mut entry, self.shift);
        match standing {
            Standing::Online => {}
            Standing::Offline(since) => remote::doubt(&mut entry, Some(since)),
            Standing::Unknown => remote::doubt(&mut entry, None),
        }
        entry
    }

    pub fn has_live_rows(&self) -> bool {
        self.rows.values().any(|row| row.entry.outcome.is_none())
    }
}

/// Gives a row the ref by which the view knows it.
pub fn rename(row: &mut Row, session: &str) {
    if row.entry.record.session != session {
        session.clone_into(&mut Arc::make_mut(&mut row.entry.record).session);
    }
}

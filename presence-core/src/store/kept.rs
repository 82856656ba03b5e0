//! History in memory.

use std::collections::{BTreeMap, BTreeSet};

use super::traits::{Ended, Past};
use crate::limits::MAX_HISTORY;

#[derive(Default)]
pub(super) struct Kept {
    sessions: BTreeMap<i64, Ended>,
    unseen: BTreeSet<i64>,
    /// When the first is to be erased, or somewhat earlier.
    pub due: Option<i64>,
}

impl Kept {
    pub fn keep(&mut self, mut ended: Ended) {
        if ended.row.id == 0 {
            ended.row.id = self.sessions.last_key_value().map_or(1, |(id, _)| id + 1);
        }
        let id = ended.row.id;
        _ = if ended.is_unseen { self.unseen.insert(id) } else { self.unseen.remove(&id) };
        self.due = Some(self.due.map_or(ended.forget_at, |due| due.min(ended.forget_at)));
        self.sessions.insert(id, ended);
        let pushed_out = id - MAX_HISTORY as i64;
        self.sessions.remove(&pushed_out);
        self.unseen.remove(&pushed_out);
    }

    pub fn select(&self, which: Past<'_>) -> Vec<Ended> {
        let matches = |Ended { row, .. }: &&Ended| match which {
            Past::All | Past::Unseen => true,
            Past::Session(session) => row.record.session == session,
            Past::Key(key) => row.key.as_deref() == Some(key),
            Past::UnseenOf(key) => row.hooks_key() == Some(key),
        };
        match which {
            Past::Unseen | Past::UnseenOf(_) => {
                let unseen = self.unseen.iter().filter_map(|id| self.sessions.get(id));
                unseen.filter(matches).cloned().collect()
            }
            _ => self.sessions.values().filter(matches).cloned().collect(),
        }
    }

    /// Erases those whose time is up at these epoch milliseconds.
    pub fn trim(&mut self, now: i64) {
        if self.due.is_some_and(|due| due <= now) {
            self.sessions.retain(|_, ended| ended.forget_at > now);
            self.unseen.retain(|id| self.sessions.contains_key(id));
            self.due = self.sessions.values().map(|ended| ended.forget_at).min();
        }
    }
}

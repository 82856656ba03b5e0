//! How much of the past a store keeps: the journal's changes, and the keys that have ended.

use crate::{
    Record, Timestamp,
    limits::{DAY_MS, MAX_JOURNAL_BYTES, MAX_JOURNAL_CHANGES},
};

/// How many ended keys are remembered, at most.
pub const MAX_ENDED_KEYS: usize = 4_096;
/// How many more changes a full journal may drop.
const TRIM_AHEAD: u64 = 32;

/// Where a change stands in the journal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    /// Its number, from 1.
    pub seq: u64,
    /// When it was made.
    pub at: Timestamp,
    /// The bytes that the journal had ever taken before it.
    pub offset: u64,
}

impl Mark {
    /// Whether the journal's limits leave no room for this change. `next` is the mark that a
    /// change made now would get.
    pub fn outlived(&self, next: &Self) -> bool {
        next.seq.saturating_sub(self.seq) > MAX_JOURNAL_CHANGES
            || next.offset.saturating_sub(self.offset) > MAX_JOURNAL_BYTES
            || self.at.as_millis() < forget_before(next.at)
    }
}

/// The epoch milliseconds before which changes and ended keys are forgotten.
pub fn forget_before(now: Timestamp) -> i64 {
    now.as_millis() - DAY_MS
}

/// The first change to keep, for a store in which every trim rewrites pages. `first_kept` is the
/// first that is not outlived, and `next` the number that a change made now would get.
pub fn trim_in_batches(first_kept: u64, next: u64) -> u64 {
    if next == first_kept + MAX_JOURNAL_CHANGES { first_kept + TRIM_AHEAD } else { first_kept }
}

/// About the length of the record as JSON, for a store that keeps no text.
pub(crate) fn weight(record: &Record) -> u64 {
    let Record { agent, repository, checkout, .. } = record;
    let lines = [&record.spell, &record.task, &record.message, &checkout.branch];
    let of_agent = [&agent.reference, &agent.slug, &agent.name, &agent.definition_revision];
    let optional = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    let bytes = 400
        + record.session.len()
        + repository.root.len()
        + repository.name.len()
        + repository.remote.as_ref().map_or(0, |remote| 30 + remote.url.len())
        + checkout.path.len()
        + lines.into_iter().chain(of_agent).map(optional).sum::<usize>()
        + agent.aliases.iter().map(|alias| 30 + alias.value.len()).sum::<usize>()
        + record.needs.iter().map(|n| 26 + n.action.len() + optional(&n.reason)).sum::<usize>();
    bytes as u64
}

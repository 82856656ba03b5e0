//! How much of the past a store keeps: the journal's changes, and the keys that have ended.

use crate::{
    Record, Timestamp,
    limits::{DAY_MS, MAX_JOURNAL_BYTES, MAX_JOURNAL_CHANGES},
    store::traits::Logged,
};

/// How many ended keys are remembered, at most.
pub const MAX_ENDED_KEYS: usize = 4_096;
/// How many changes beyond the journal's limit may wait to be erased together.
const TRIM_BATCH: u64 = 32;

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

    /// As `outlived`, for a store in which each erasure rewrites pages. What it keeps beyond the
    /// limit lies below the [`floor`], where nobody reads.
    pub fn overdue(&self, next: &Self) -> bool {
        self.outlived(&Self { seq: next.seq.saturating_sub(TRIM_BATCH), ..*next })
    }

    /// The epoch milliseconds from which its age alone leaves no room for it.
    pub fn too_old_at(&self) -> i64 {
        self.at.as_millis() + DAY_MS + 1
    }
}

/// The epoch milliseconds before which changes and ended keys are forgotten.
pub fn forget_before(now: Timestamp) -> i64 {
    now.as_millis() - DAY_MS
}

/// The earliest position from which a reader may resume, given the numbers of the oldest change
/// that is stored and of the next one.
pub fn floor(oldest: u64, next: u64) -> u64 {
    oldest.max(next.saturating_sub(MAX_JOURNAL_CHANGES)).saturating_sub(1)
}

/// What a change counts towards the journal's size: about the length of its key and its JSON.
pub fn weight(Logged { key, record, .. }: &Logged) -> u64 {
    let Record { agent, repository, checkout, .. } = &**record;
    let lines = [&record.spell, &record.task, &record.message, &checkout.branch];
    let of_agent = [&agent.reference, &agent.slug, &agent.name, &agent.definition_revision];
    let optional = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    let bytes = 400
        + key.as_deref().map_or(0, str::len)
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

//! When a silent session goes stale, and when it is dropped.

use std::sync::Arc;

use crate::{
    Liveness, Record, Timestamp,
    limits::DAY_MS,
    store::traits::{Row, Tie},
};

/// How long a tied session is kept in all when its process cannot be seen.
const UNSEEN_PROCESS_MS: i64 = 7 * DAY_MS;

/// What time does to a row.
pub(crate) enum Aged {
    /// It stays, stale or with a later expiry or both.
    Kept(Row),
    Expired(Arc<Record>),
    /// It was due to expire, and its process turned out to be dead.
    Died,
}

/// Applies the deadlines that have come. `liveness` is asked only about a tied row's expiry.
pub(crate) fn age(row: &Row, now: Timestamp, liveness: impl FnOnce(Tie) -> Liveness) -> Aged {
    let now = now.as_millis();
    let as_stale = || Arc::new(Record { stale: true, ..(*row.record).clone() });
    let mut kept = row.clone();
    if row.expires_at <= now {
        kept.expires_at = match row.tie.map(liveness) {
            None => row.expires_at,
            Some(Liveness::Dead) => return Aged::Died,
            Some(Liveness::Alive) => now + DAY_MS,
            Some(Liveness::Unknown) => row.record.reported_at.as_millis() + UNSEEN_PROCESS_MS,
        };
        if kept.expires_at <= now {
            return Aged::Expired(as_stale());
        }
    }
    if row.stale_at <= now && !row.record.stale {
        kept.record = as_stale();
    }
    Aged::Kept(kept)
}

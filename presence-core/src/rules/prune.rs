//! Which sessions count as abandoned.

use crate::{
    Code, Entry, Liveness, PruneCandidate, PruneOutcome, PruneReason, Pruning, Result, Timestamp,
};

/// The stale sessions that have been silent for over `stale_for_ms` or whose checkout `is_gone`.
/// One whose process is alive is never abandoned.
pub fn choose(
    entries: Vec<Entry>,
    now: Timestamp,
    stale_for_ms: u64,
    is_gone: impl Fn(&str) -> bool,
) -> Pruning {
    let candidate = |Entry { record, revision, .. }| {
        let silent_ms = (now.as_millis() - record.reported_at.as_millis()).max(0) as u64;
        let silent = (silent_ms > stale_for_ms).then_some(PruneReason::Silent);
        let gone = is_gone(&record.checkout.path).then_some(PruneReason::CheckoutGone);
        let reasons: Vec<_> = silent.into_iter().chain(gone).collect();
        let outcome = PruneOutcome::Previewed;
        (!reasons.is_empty()).then_some(PruneCandidate {
            record,
            revision,
            silent_ms,
            reasons,
            outcome,
        })
    };
    let in_doubt = |entry: &Entry| entry.record.stale && entry.process != Liveness::Alive;
    let sessions = entries.into_iter().filter(in_doubt).filter_map(candidate).collect();
    Pruning { stale_for_ms, sessions }
}

/// What came of ending a candidate at the revision at which it was chosen.
pub fn outcome<T>(ended: Result<T>) -> Result<PruneOutcome> {
    match ended {
        Ok(_) => Ok(PruneOutcome::Ended),
        Err(error) if error.code() == Code::RevisionConflict => Ok(PruneOutcome::ReportedSince),
        Err(error) if error.code() == Code::NotFound => Ok(PruneOutcome::AlreadyGone),
        Err(error) => Err(error),
    }
}

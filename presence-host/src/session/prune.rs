//! Finds abandoned sessions, and ends them.

use std::path::Path;

use presence_core::{
    __private::{Exit, prune, store::Lookup},
    Pruning, Result,
};

use crate::handle::Handle;

pub(crate) fn preview(handle: &Handle, stale_for_ms: u64) -> Result<Pruning> {
    // A folder that we may not look into is not known to be gone.
    let is_gone = |path: &str| matches!(Path::new(path).try_exists(), Ok(false));
    Ok(prune::choose(handle.table()?.entries()?, handle.now()?, stale_for_ms, is_gone))
}

/// Ends those of a preview that have not reported since.
pub(crate) fn apply(handle: &Handle, pruning: &mut Pruning) -> Result<()> {
    for candidate in &mut pruning.sessions {
        let lookup = Lookup::Session(&candidate.record.session);
        let ended = handle.engine()?.end_row(lookup, Some(candidate.revision), Exit::Pruned);
        candidate.outcome = prune::outcome(ended)?;
    }
    Ok(())
}

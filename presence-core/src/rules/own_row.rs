//! What a `Session` writes to its own row: an update, a beat, or the whole row again.

use std::sync::Arc;

use super::{
    edit::{Current, Edit},
    label::Naming,
    patch::Patch,
};
use crate::{Discovery, Record, Update};

/// The edit for an update, or without one for a beat, of the session whose last record was `last`.
/// `Skip` means that it has ended. With `refill`, its store was replaced while it lived on.
pub fn edit(
    current: &Current<'_>,
    last: &Arc<Record>,
    update: Option<&Update>,
    place: &Discovery,
    refill: Option<&Arc<Naming>>,
) -> Edit {
    match (current.record, update) {
        // Its key has passed to another session.
        (Some(record), _) if record.session != last.session => Edit::Skip,
        (Some(_), None) => Edit::Touch,
        (Some(_), Some(update)) => Patch::update(update, place).into(),
        (None, _) if refill.is_some() && !current.ended => {
            let patch = Patch::update(update.unwrap_or(&Update::new()), place);
            Edit::Refill(Box::new(Patch { naming: refill.cloned(), ..patch }), Arc::clone(last))
        }
        (None, _) => Edit::Skip,
    }
}

//! Read, decide and write in one transaction, for reporters that build on what is stored.

use std::sync::Arc;

use super::{
    engine::Engine,
    pass::{Pass, Stop},
};
use crate::{
    Cause, Event, Reported, Result,
    rules::{
        edit::{Current, Edit},
        report::{Draft, check_key},
    },
    store::traits::{Extra, Lookup, Row, Tie},
    validate_report,
};

impl Engine {
    /// `decide` runs under the lock, perhaps more than once. Only a lookup by key creates.
    pub fn modify(
        &self,
        lookup: Lookup<'_>,
        tie: Option<Tie>,
        mut decide: impl FnMut(&Current<'_>) -> Edit,
    ) -> Result<Option<Reported>> {
        let key = if let Lookup::Key(key) = lookup { Some(key) } else { None };
        key.map(check_key).transpose()?;
        self.call()?.write(|pass| {
            let row = pass.find_living(lookup, tie)?;
            let ended = match (&row, key) {
                (None, Some(key)) => pass.txn.has_ended(pass.hash(key.as_bytes()))?,
                _ => false,
            };
            let nothing = Extra::new();
            let current = Current {
                record: row.as_ref().map(|row| &row.record),
                extra: row.as_ref().and_then(|row| row.extra.as_deref()).unwrap_or(&nothing),
                ended,
                table: pass.txn.identity().id,
                hasher: &|bytes| pass.hash(bytes),
            };
            let edit = decide(&current);
            apply(pass, edit, lookup, row.as_ref(), tie)
        })
    }
}

fn apply(
    pass: &mut Pass<'_>,
    edit: Edit,
    lookup: Lookup<'_>,
    row: Option<&Row>,
    tie: Option<Tie>,
) -> Result<Option<Reported>, Stop> {
    let (mut patch, last) = match (edit, row) {
        (Edit::Skip, _) | (Edit::Touch | Edit::End, None) => return Ok(None),
        (Edit::Touch, Some(row)) => return Ok(Some(pass.beat(row, tie)?)),
        (Edit::End, Some(row)) => {
            let record = pass.end(row, Cause::End)?;
            return Ok(Some(Reported { record, created: false, event: Event::Ended }));
        }
        (Edit::Patch(patch), _) => (*patch, None),
        (Edit::Refill(patch, last), _) => (*patch, Some(last)),
    };
    patch.report =
        validate_report(&patch.report, pass.engine.config.dialect).map_err(Stop::Refused)?;
    let key = match (lookup, row) {
        (Lookup::Key(key), _) => Some(Arc::from(key)),
        (_, None) => return Ok(None),
        (_, Some(row)) => row.key.clone(),
    };
    let mut draft = Draft::new(patch, key, tie);
    draft.last = last;
    pass.report(&mut draft, row).map(Some)
}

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
    store::traits::{Extra, Lookup, Patience, Row, Tie},
    validate_report,
};

impl Engine {
    /// `decide` runs under the lock, perhaps more than once. Only a lookup by key creates.
    pub fn modify(
        &self,
        lookup: Lookup<'_>,
        tie: Option<Tie>,
        decide: impl FnMut(&Current<'_>) -> Edit,
    ) -> Result<Option<Reported>> {
        self.modify_within(Patience::Full, lookup, tie, decide)
    }

    /// As `modify`, with a patience of its own.
    pub fn modify_within(
        &self,
        patience: Patience,
        lookup: Lookup<'_>,
        tie: Option<Tie>,
        mut decide: impl FnMut(&Current<'_>) -> Edit,
    ) -> Result<Option<Reported>> {
        if let Lookup::Key(key) = lookup {
            check_key(key)?;
        }
        let mut call = self.call()?;
        call.patience = patience;
        call.write(|pass| pass.modify(lookup, tie, |current| Ok(decide(current))))
    }
}

impl Pass<'_> {
    pub(super) fn modify(
        &mut self,
        lookup: Lookup<'_>,
        tie: Option<Tie>,
        decide: impl FnOnce(&Current<'_>) -> Result<Edit>,
    ) -> Result<Option<Reported>, Stop> {
        let (row, secret) = (self.find_living(lookup, tie)?, self.secret());
        let ended = match (&row, lookup) {
            (None, Lookup::Key(key)) => self.txn.has_ended(secret.number(key))?,
            _ => false,
        };
        let nothing = Extra::new();
        let current = Current {
            record: row.as_ref().map(|row| &row.record),
            extra: row.as_ref().and_then(|row| row.extra.as_deref()).unwrap_or(&nothing),
            ended,
            table: self.txn.identity().id,
            secret,
        };
        let edit = decide(&current).map_err(Stop::Refused)?;
        apply(self, edit, lookup, row.as_ref(), tie)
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

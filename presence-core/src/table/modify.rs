//! Read, decide and write in one transaction, for reporters that build on what is stored.

use std::sync::Arc;

use super::{
    engine::Engine,
    pass::{Pass, Stop},
};
use crate::{
    Event, Reported, Result,
    rules::{
        edit::{Current, Edit},
        history::Exit,
        report::{Draft, check_key, event_of},
    },
    store::traits::{Lookup, Row, Tie},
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
        if let Lookup::Key(key) = lookup {
            check_key(key)?;
        }
        self.call()?.write(|pass| {
            let row = pass.find_living(lookup, tie)?;
            pass.edit(row, lookup, tie, |current| Ok(decide(current)))
        })
    }

    /// What a patch of the session with this ref would give, with nothing written.
    pub fn foresee(
        &self,
        session: &str,
        decide: impl Fn(&Current<'_>) -> Edit,
    ) -> Result<Option<Reported>> {
        self.call()?.read(|pass| {
            let Some(row) = pass.row(session)? else { return Ok(None) };
            let Edit::Patch(patch) = decide(&pass.current(Some(&row))) else { return Ok(None) };
            let Row { record, .. } = Draft::new(*patch, None, None).apply(
                Some(&row),
                session,
                None,
                pass.now,
                pass.config,
            );
            let event = self.in_dialect(event_of(Some(&row.record), &record));
            Ok(Some(Reported { record, created: false, event }))
        })
    }
}

impl Pass<'_> {
    /// Decides on the row that `lookup` found, and writes that.
    pub(super) fn edit(
        &mut self,
        row: Option<Row>,
        lookup: Lookup<'_>,
        tie: Option<Tie>,
        decide: impl FnOnce(&Current<'_>) -> Result<Edit>,
    ) -> Result<Option<Reported>, Stop> {
        let ended = row.is_none() && self.has_ended(lookup)?;
        let edit = decide(&Current { ended, ..self.current(row.as_ref()) });
        apply(self, edit.map_err(Stop::Refused)?, lookup, row.as_ref(), tie)
    }

    pub(super) fn has_ended(&mut self, lookup: Lookup<'_>) -> Result<bool> {
        let Lookup::Key(key) = lookup else { return Ok(false) };
        self.txn.has_ended(self.secret().number(key))
    }

    pub(super) fn current<'r>(&self, row: Option<&'r Row>) -> Current<'r> {
        Current {
            record: row.map(|row| &row.record),
            extra: row.and_then(|row| row.extra.as_deref()),
            tie: row.and_then(|row| row.tie),
            ended: false,
            is_guest: false,
            table: self.txn.identity().id,
            secret: self.secret(),
            now: self.now,
        }
    }
}

pub(super) fn apply(
    pass: &mut Pass<'_>,
    edit: Edit,
    lookup: Lookup<'_>,
    row: Option<&Row>,
    tie: Option<Tie>,
) -> Result<Option<Reported>, Stop> {
    let (mut patch, last) = match (edit, row) {
        (Edit::Skip, _) | (Edit::Touch | Edit::Note(_) | Edit::End, None) => return Ok(None),
        (Edit::Touch, Some(row)) => return Ok(Some(pass.beat(row, tie, None)?)),
        (Edit::Note(extra), Some(row)) => return Ok(Some(pass.beat(row, tie, Some(extra))?)),
        (Edit::End, Some(row)) => {
            let record = pass.end(row, Exit::Plain)?;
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

//! Read, decide and write in one transaction, for reporters that build on what is stored.

use std::sync::Arc;

use super::{
    Table, check_key,
    pass::{Pass, Stop},
};
use crate::{
    Cause, Event, Record, Report, Reported, Result,
    rules::Draft,
    store::{Extra, Lookup, Row, Tie},
    validate_report,
};

/// A session as an edit finds it.
pub struct Current<'a> {
    /// Its record, if it is in the table.
    pub record: Option<&'a Arc<Record>>,
    /// What hooks remember of it.
    pub extra: &'a Extra,
    /// Whether it is absent because its key ended within a day.
    pub ended: bool,
    /// Which table this is: it changes when a store is replaced.
    pub table: u64,
    hash: &'a dyn Fn(&[u8]) -> u64,
}

impl Current<'_> {
    /// A hash that only this table can make.
    pub fn hash(&self, bytes: &[u8]) -> String {
        format!("{:016x}", (self.hash)(bytes))
    }
}

/// What to do to a session.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Nothing.
    Skip,
    /// A beat: it emits nothing but `session.resumed`.
    Touch,
    /// End it.
    End,
    /// Report, as `Table::report` does.
    Report {
        /// The body, which is validated.
        report: Report,
        /// The commit that is checked out.
        commit: Option<String>,
        /// Replaces what hooks remember.
        extra: Option<Extra>,
    },
    /// Start a session again under its old ref, in a store that was replaced.
    Refill {
        /// The body, which is validated.
        report: Report,
        /// The commit that is checked out.
        commit: Option<String>,
        /// The ref.
        session: String,
    },
}

impl Table {
    /// `decide` runs under the lock, perhaps more than once. A lookup by ref never creates.
    #[doc(hidden)]
    pub fn modify(
        &self,
        lookup: Lookup<'_>,
        tie: Option<Tie>,
        mut decide: impl FnMut(&Current<'_>) -> Result<Edit>,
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
                hash: &|bytes| pass.hash(bytes),
            };
            let edit = decide(&current).map_err(Stop::Refused)?;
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
    let (report, mut commit, extra, session) = match (edit, row) {
        (Edit::Skip, _) | (Edit::Touch | Edit::End, None) => return Ok(None),
        (Edit::Touch, Some(row)) => return Ok(Some(pass.beat(row, tie)?)),
        (Edit::End, Some(row)) => {
            let record = pass.end(row, Cause::End)?;
            return Ok(Some(Reported { record, created: false, event: Event::Ended }));
        }
        (Edit::Report { report, commit, extra }, _) => (report, commit, extra, None),
        (Edit::Refill { report, commit, session }, _) => (report, commit, None, Some(session)),
    };
    let mut report = validate_report(report, pass.table.config.dialect).map_err(Stop::Refused)?;
    let key = match row.map_or(lookup, Row::address) {
        Lookup::Session(_) => return Ok(None),
        Lookup::Key(key) => Some(Arc::from(key)),
        Lookup::Path(path) => {
            // The path is such a session's key, so it cannot move.
            if let Some(row) = row.filter(|_| report.checkout.path != path) {
                report.repository = row.record.repository.clone();
                report.checkout = row.record.checkout.clone();
                commit.clone_from(&row.commit);
            }
            path.clone_into(&mut report.checkout.path);
            None
        }
    };
    let mut draft = Draft::new(report, key, tie);
    (draft.commit, draft.extra) = (commit, extra.map(Arc::new));
    pass.report(&mut draft, row, session.as_deref()).map(Some)
}

//! Ending a session: out of the table, into the journal and into history.

use std::sync::Arc;

use super::{
    engine::Engine,
    pass::{Pass, Stop, change},
};
use crate::{
    Code, Error, Event, Outcome, Record, Result,
    contract::error::not_found,
    rules::history::{Exit, is_mid_turn},
    store::traits::{Ended, Logged, Lookup, Past, Row},
};

impl Engine {
    /// Ends a session, if it is still at the given revision. A stated outcome also reaches a
    /// session that has left without one.
    pub fn end_row(
        &self,
        lookup: Lookup<'_>,
        if_revision: Option<u64>,
        exit: Exit<'_>,
    ) -> Result<Arc<Record>> {
        self.conclude(lookup, if_revision, exit).map(|(record, _)| record)
    }

    /// The same, with whether the session was still in the table.
    pub fn conclude(
        &self,
        lookup: Lookup<'_>,
        if_revision: Option<u64>,
        exit: Exit<'_>,
    ) -> Result<(Arc<Record>, bool)> {
        self.call()?.write(|pass| {
            // The process is not checked: a harness ends its child's session after the child.
            if let Some(row) = pass.find(lookup)? {
                check_revision(&row, if_revision)?;
                let is_lost = matches!(exit, Exit::LetGo)
                    && is_mid_turn(&row)
                    && row.tie.is_some_and(|tie| pass.is_dead(tie));
                return Ok((pass.end(&row, if is_lost { Exit::Died } else { exit })?, true));
            }
            Ok((pass.restate(lookup, if_revision, exit)?, false))
        })
    }
}

fn check_revision(row: &Row, if_revision: Option<u64>) -> Result<(), Stop> {
    match if_revision {
        Some(expected) if expected != row.revision => Err(Stop::Refused(Error::new(
            Code::RevisionConflict,
            Some("if_revision"),
            format!("the session is at revision {}, not {expected}", row.revision),
        ))),
        _ => Ok(()),
    }
}

impl Pass<'_> {
    pub fn end(&mut self, row: &Row, exit: Exit<'_>) -> Result<Arc<Record>> {
        let record = exit.record(&row.record, self.now);
        self.retire(row, exit, &record, change(row, Event::Ended, &record)).map(|()| record)
    }

    /// Drops a row whose `stale` record has expired.
    pub fn expire(&mut self, row: &Row, stale: &Arc<Record>) -> Result<()> {
        let last = Exit::Expired.record(stale, self.now);
        self.retire(row, Exit::Expired, &last, change(row, Event::Expired, stale))
    }

    fn retire(&mut self, row: &Row, exit: Exit, last: &Arc<Record>, told: Logged) -> Result<()> {
        self.txn.remove(row)?;
        // A session that was only presumed gone may be brought back by any sign of life.
        match row.key.as_deref().map(|key| self.secret().number(key)) {
            Some(key) if matches!(exit, Exit::Expired | Exit::Pruned) => {
                self.txn.forget_ended(key)?
            }
            Some(key) => self.txn.note_ended(key)?,
            None => {}
        }
        self.log(Logged { cause: exit.cause(), ending: exit.ending(row), ..told })?;
        Ended::of(row, last, exit).map_or(Ok(()), |ended| self.txn.keep(ended))
    }

    fn restate(
        &mut self,
        lookup: Lookup<'_>,
        if_revision: Option<u64>,
        exit: Exit<'_>,
    ) -> Result<Arc<Record>, Stop> {
        let missing = not_found(lookup);
        // A checkout is too loose a name for one of its many past sessions.
        let past = match (lookup, exit) {
            (Lookup::Session(session), Exit::Stated(..) | Exit::LetGo) => Past::Session(session),
            (Lookup::Key(key), Exit::Stated(..)) => Past::Key(key),
            _ => return Err(Stop::Refused(missing)),
        };
        let Some(latest) = self.past(past)?.into_iter().next() else {
            return Err(Stop::Refused(missing));
        };
        let was = latest.ending.outcome;
        let amended = match exit {
            Exit::Stated(outcome, message) => latest.amended(outcome, message),
            _ if latest.is_surely_lost(self.now) => None,
            _ => latest.amended(Outcome::Ok, None),
        };
        let Some(ended) = amended else {
            let message = format!("the session has ended already, and its outcome {was} is final");
            return Err(Stop::Refused(Error::new(Code::NotFound, missing.field(), message)));
        };
        check_revision(&ended.row, if_revision)?;
        let (record, ending) = (Arc::clone(&ended.row.record), Some(ended.ending));
        self.log(Logged { ending, amends: true, ..change(&ended.row, Event::Ended, &record) })?;
        self.txn.keep(ended)?;
        Ok(record)
    }

    /// Those of history's sessions whose time is not up, newest first.
    pub fn past(&mut self, which: Past<'_>) -> Result<Vec<Ended>> {
        let mut found = self.txn.history(which)?;
        found.retain(|ended| ended.forget_at > self.now.as_millis());
        found.sort_by_key(|ended| std::cmp::Reverse((ended.at(), ended.row.id)));
        Ok(found)
    }
}

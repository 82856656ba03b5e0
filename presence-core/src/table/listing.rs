//! The table as a read sees it: with any catching up that could not be stored applied to a copy.

use super::pass::{Pass, Stop};
use crate::{
    Result,
    rules::{ageing::Aged, history::Exit},
    store::traits::{Ended, Lookup, Row, Tie},
};

impl Pass<'_> {
    /// A row as it would be had we caught up with deaths, evidence and deadlines, or else the way
    /// in which it would have left.
    pub fn view(&self, row: &Row) -> Result<Row, Exit<'static>> {
        if row.tie.is_some_and(|tie| self.dead.contains(&tie)) {
            return Err(Exit::Died);
        }
        let row = self.amended(row.clone()).ok_or(Exit::Died)?;
        if !self.ages || row.due() > self.now.as_millis() {
            return Ok(row);
        }
        match self.aged(&row) {
            Aged::Kept(row) => Ok(row),
            Aged::Expired(_) => Err(Exit::Expired),
            Aged::Died => Err(Exit::Died),
        }
    }

    /// Every row, in the contract's order.
    pub fn rows(&mut self) -> Result<Vec<Row>> {
        self.rows_and_departed().map(|(rows, _)| rows)
    }

    /// The same, and the sessions whose end could not be stored.
    pub fn rows_and_departed(&mut self) -> Result<(Vec<Row>, Vec<Ended>)> {
        let rows =
            if self.txn.has_letters() { self.preview_letters()? } else { self.txn.rows()? };
        Ok(self.in_order(rows))
    }

    /// Every row without the inbox, for a watcher, which will hear of each letter later.
    pub fn rows_so_far(&mut self) -> Result<Vec<Row>> {
        let rows = self.txn.rows()?;
        Ok(self.in_order(rows).0)
    }

    fn in_order(&self, mut rows: Vec<Row>) -> (Vec<Row>, Vec<Ended>) {
        let mut departed = Vec::new();
        if self.behind {
            for row in std::mem::take(&mut rows) {
                match self.view(&row) {
                    Ok(row) => rows.push(row),
                    Err(exit) => {
                        departed.extend(Ended::of(&row, &exit.record(&row.record, self.now), exit))
                    }
                }
            }
        }
        rows.sort_by(|a, b| {
            let (a, b) = (&a.record, &b.record);
            (a.started_at, &a.session).cmp(&(b.started_at, &b.session))
        });
        (rows, departed)
    }

    /// The row with this ref, unless its process has died.
    pub fn row(&mut self, session: &str) -> Result<Option<Row>, Stop> {
        if !self.txn.has_letters() {
            return self.find_living(Lookup::Session(session), None);
        }
        let row = self.rows()?.into_iter().find(|row| row.record.session == session);
        Ok(row.filter(|row| !row.tie.is_some_and(|tie| self.is_dead(tie))))
    }

    /// How many rows there are, and their processes.
    pub fn census(&mut self) -> Result<(usize, Vec<Tie>)> {
        if self.behind {
            return self.rows().map(|rows| (rows.len(), ties_of(&rows)));
        }
        Ok((self.txn.count()?, self.txn.ties()?))
    }
}

pub(super) fn ties_of(rows: &[Row]) -> Vec<Tie> {
    rows.iter().filter_map(|row| row.tie).collect()
}

//! The table as a read sees it: with any catching up that could not be stored applied to a copy.

use super::pass::{Pass, Stop};
use crate::{
    Result,
    rules::ageing::Aged,
    store::traits::{Lookup, Row, Tie},
};

impl Pass<'_> {
    /// A row as it would be had we caught up with deaths, evidence and deadlines.
    pub fn view(&self, row: Row) -> Option<Row> {
        if row.tie.is_some_and(|tie| self.dead.contains(&tie)) {
            return None;
        }
        let row = self.amended(row)?;
        if !self.ages || row.due() > self.now.as_millis() {
            return Some(row);
        }
        match self.aged(&row) {
            Aged::Kept(row) => Some(row),
            Aged::Expired(_) | Aged::Died => None,
        }
    }

    /// Every row, in the contract's order.
    pub fn rows(&mut self) -> Result<Vec<Row>> {
        let rows =
            if self.txn.has_letters() { self.preview_letters()? } else { self.txn.rows()? };
        Ok(self.in_order(rows))
    }

    /// The same without the inbox, for a watcher, which will hear of each letter later.
    pub fn rows_so_far(&mut self) -> Result<Vec<Row>> {
        let rows = self.txn.rows()?;
        Ok(self.in_order(rows))
    }

    fn in_order(&self, mut rows: Vec<Row>) -> Vec<Row> {
        if self.behind {
            rows = rows.into_iter().filter_map(|row| self.view(row)).collect();
        }
        rows.sort_by(|a, b| {
            let (a, b) = (&a.record, &b.record);
            (a.started_at, &a.session).cmp(&(b.started_at, &b.session))
        });
        rows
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

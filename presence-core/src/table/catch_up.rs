//! What comes before any call's own work: the inbox, deaths, evidence and deadlines.

use super::pass::{Pass, Stop, change};
use crate::{
    Event, Result,
    rules::{
        ageing::{self, Aged},
        history::Exit,
    },
    store::traits::{Occasion, Row, Tie},
};

/// The most rows that one transaction on a shared store ends, and the most that it ages. Each such
/// step is committed, so even callers that are cut off make progress.
const STRIDE: usize = 128;

impl Pass<'_> {
    /// Takes one step, or in a read only looks whether one is due, and sets `behind`. It stops the
    /// caller's own work while letters remain, as those are older.
    pub fn catch_up(&mut self) -> Result<(), Stop> {
        if !self.writable {
            self.behind = self.is_behind()?;
            return Ok(());
        }
        let stride = if self.engine.store.is_shared() { STRIDE } else { usize::MAX };
        let delivered = self.deliver_letters();
        // A letter that waits for room lets the ageing go first. Others may yet refresh a row.
        match delivered {
            Ok(true) | Err(Stop::Behind) => {}
            Ok(false) => return Err(Stop::Behind),
            Err(stop) => return Err(stop),
        }
        self.behind = self.bury(self.dead, stride)? == stride || self.amend(stride)? == stride;
        if self.ages && !self.behind {
            let due = self.txn.due(stride)?;
            due.iter().try_for_each(|row| self.age(row).map(drop))?;
            self.behind = due.len() == stride;
        }
        delivered.map(drop)
    }

    fn is_behind(&mut self) -> Result<bool> {
        let now = self.now.as_millis();
        if self.txn.has_letters()
            || self.is_due()?
            || self.txn.tidy_at()?.is_some_and(|at| at <= now)
        {
            return Ok(true);
        }
        for &tie in self.dead {
            if !self.txn.tied(tie, 1)?.is_empty() {
                return Ok(true);
            }
        }
        for finding in self.findings {
            if self.subject_of(finding)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_due(&mut self) -> Result<bool> {
        Ok(self.ages && self.txn.next_due()?.is_some_and(|due| due <= self.now.as_millis()))
    }

    /// Rids a full table of the sessions that have expired or whose process has died.
    pub fn make_room(&mut self) -> Result<(), Stop> {
        if self.is_due()? {
            return Err(Stop::Behind);
        }
        let mut dead = self.txn.ties()?;
        dead.retain(|&tie| self.is_dead(tie));
        let surplus = self.txn.count()?.saturating_sub(self.config.max_sessions);
        self.bury(&dead, surplus + STRIDE)?;
        Ok(())
    }

    /// Ends at most `most` sessions of these processes, and says how many.
    fn bury(&mut self, dead: &[Tie], most: usize) -> Result<usize> {
        let mut orphans = Vec::new();
        for &tie in dead {
            if orphans.len() < most {
                orphans.extend(self.txn.tied(tie, most - orphans.len())?);
            }
        }
        orphans.sort_unstable_by_key(|row| row.id);
        orphans.iter().try_for_each(|row| self.end(row, Exit::Died).map(drop))?;
        Ok(orphans.len())
    }

    pub fn aged(&self, row: &Row) -> Aged {
        ageing::age(row, self.now, |tie| self.engine.environment.liveness(tie))
    }

    /// Applies a row's deadlines, and gives what is left of it.
    pub fn age(&mut self, row: &Row) -> Result<Option<Row>> {
        match self.aged(row) {
            Aged::Died => self.end(row, Exit::Died).map(|_| None),
            Aged::Expired(record) => self.expire(row, &record).map(|()| None),
            Aged::Kept(kept) => {
                if kept.record.stale != row.record.stale {
                    self.log(change(row, Event::Stale, &kept.record))?;
                }
                self.txn.put(kept.clone(), Some(row), Occasion::Aged).map(|()| Some(kept))
            }
        }
    }
}

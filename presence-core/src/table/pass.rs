//! One run of a transaction: applies the rules to rows and writes the journal to match.

use std::sync::Arc;

use siphasher::sip::SipHasher13;

use super::engine::Engine;
use crate::{
    Cause, Code, Error, Event, Liveness, Record, Reported, Result, SessionEvent, Timestamp,
    contract::error::invalid_argument,
    rules::{
        ageing::{self, Aged},
        report::{self, Draft},
    },
    store::traits::{Logged, Lookup, Occasion, Row, Tie, Txn},
};

/// Why work stopped short. Only `Failed` undoes the ageing that came before it.
pub(super) enum Stop {
    /// A new session needs a ref, and the minter must not run under the lock.
    Mint,
    /// The request is at fault, and changed nothing.
    Refused(Error),
    /// The store is at fault.
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Pass<'a> {
    pub engine: &'a Engine,
    pub txn: &'a mut dyn Txn,
    pub now: Timestamp,
    /// When false, ageing and deaths are applied to what is read and not stored.
    pub writable: bool,
    /// The ref for a new session, once the minter has been asked.
    pub minted: Option<&'a str>,
    /// Processes that were found dead outside the lock.
    pub dead: &'a [Tie],
    /// The events so far, if someone wants them.
    pub heard: Option<Vec<SessionEvent>>,
    pub journal_grew: bool,
}

impl Pass<'_> {
    /// Ends the sessions of dead processes and, if asked, applies the deadlines that are due.
    pub fn catch_up(&mut self, age: bool) -> Result<()> {
        let mut orphans = Vec::new();
        for &tie in self.dead {
            orphans.extend(self.txn.tied(tie)?);
        }
        orphans.sort_unstable_by_key(|row| row.id);
        for row in orphans {
            self.end(&row, Cause::ProcessExit)?;
        }
        if age {
            let mut due = self.txn.due()?;
            due.sort_unstable_by_key(|row| row.id);
            due.iter().try_for_each(|row| self.age(row))?;
        }
        Ok(())
    }

    fn aged(&self, row: &Row) -> Aged {
        ageing::age(row, self.now, |tie| self.engine.environment.liveness(tie))
    }

    fn age(&mut self, row: &Row) -> Result<()> {
        match self.aged(row) {
            Aged::Died => self.end(row, Cause::ProcessExit).map(drop),
            Aged::Expired(record) => {
                self.remove(row, false)?;
                self.log(row, Event::Expired, record, None, 0)
            }
            Aged::Kept(kept) => {
                if kept.record.stale != row.record.stale {
                    self.log(row, Event::Stale, Arc::clone(&kept.record), None, 0)?;
                }
                self.txn.put(kept, Some(row), Occasion::Aged)
            }
        }
    }

    /// A row of a store that cannot be written, as it would be had we caught up.
    fn view(&self, row: Row) -> Option<Row> {
        if row.tie.is_some_and(|tie| self.dead.contains(&tie)) {
            return None;
        }
        if !self.engine.config.auto_sweep {
            return Some(row);
        }
        match self.aged(&row) {
            Aged::Kept(row) => Some(row),
            Aged::Expired(_) | Aged::Died => None,
        }
    }

    /// Every row, in the contract's order.
    pub fn rows(&mut self) -> Result<Vec<Row>> {
        let mut rows = self.txn.rows()?;
        if !self.writable {
            rows = rows.into_iter().filter_map(|row| self.view(row)).collect();
        }
        rows.sort_by(|a, b| {
            let (a, b) = (&a.record, &b.record);
            (a.started_at, &a.session).cmp(&(b.started_at, &b.session))
        });
        Ok(rows)
    }

    pub fn count(&mut self) -> Result<usize> {
        if self.writable { self.txn.count() } else { Ok(self.rows()?.len()) }
    }

    /// One row, unless its process has died. `alive` is a process that needs no second look.
    pub fn find_living(&mut self, lookup: Lookup<'_>, alive: Option<Tie>) -> Result<Option<Row>> {
        let Some(row) = self.txn.find(lookup)? else { return Ok(None) };
        let unsure = row.tie.filter(|&tie| Some(tie) != alive);
        if unsure.is_some_and(|tie| self.engine.environment.liveness(tie) == Liveness::Dead) {
            if self.writable {
                self.end(&row, Cause::ProcessExit)?;
            }
            return Ok(None);
        }
        Ok(if self.writable { Some(row) } else { self.view(row) })
    }

    /// Applies a report to `previous`, or starts a session under its old ref or a minted one.
    pub fn report(&mut self, draft: &mut Draft, previous: Option<&Row>) -> Result<Reported, Stop> {
        let before = previous.map(|row| &*row.record);
        let last = draft.last.clone();
        let session = match before {
            Some(before) => &before.session,
            None => {
                self.check_room()?;
                let old = last.as_ref().map(|last| last.session.as_str());
                let session = old.or(self.minted).ok_or(Stop::Mint)?;
                if self.txn.find(Lookup::Session(session))?.is_some() {
                    let problem = "gave a ref that is already in the table";
                    return Err(Stop::Refused(invalid_argument("mint", problem)));
                }
                session
            }
        };
        let row = draft.apply(previous, session, self.now, &self.engine.config);
        let record = Arc::clone(&row.record);
        let event = report::event_of(before, &record);
        let new_needs =
            report::new_needs(before.map_or(&[], |before| &before.needs), &record.needs);
        self.log(&row, event, Arc::clone(&record), None, new_needs)?;
        self.txn.put(row, previous, Occasion::Reported)?;
        Ok(Reported { record, created: previous.is_none(), event: self.engine.in_dialect(event) })
    }

    fn check_room(&mut self) -> Result<(), Stop> {
        let most = self.engine.config.max_sessions;
        if self.txn.count()? < most {
            return Ok(());
        }
        let message =
            format!("the table is full at {most} sessions: end some, or raise max_sessions");
        Err(Stop::Refused(Error::new(Code::TooManySessions, None, message)))
    }

    pub fn beat(&mut self, row: &Row, tie: Option<Tie>) -> Result<Reported> {
        let mut fresh = report::beat(row, self.now, &self.engine.config);
        fresh.tie = tie.or(fresh.tie);
        let record = Arc::clone(&fresh.record);
        let event = report::event_of(Some(&row.record), &record);
        if event == Event::Resumed {
            self.log(row, event, Arc::clone(&record), None, 0)?;
        }
        self.txn.put(fresh, Some(row), Occasion::Reported)?;
        Ok(Reported { record, created: false, event })
    }

    pub fn end(&mut self, row: &Row, cause: Cause) -> Result<Arc<Record>> {
        let record = report::ended(&row.record, self.now);
        self.remove(row, cause != Cause::Prune)?;
        self.log(row, Event::Ended, Arc::clone(&record), Some(cause), 0)?;
        Ok(record)
    }

    /// A session that was only presumed gone may be brought back by any sign of life.
    fn remove(&mut self, row: &Row, surely_gone: bool) -> Result<()> {
        self.txn.remove(row)?;
        match row.key.as_deref().map(|key| self.hash(key.as_bytes())) {
            Some(key) if surely_gone => self.txn.note_ended(key),
            Some(key) => self.txn.forget_ended(key),
            None => Ok(()),
        }
    }

    /// Stands for text that must be recognised again but not stored.
    pub fn hash(&self, bytes: &[u8]) -> u64 {
        SipHasher13::new_with_key(&self.txn.identity().secret).hash(bytes)
    }

    fn log(
        &mut self,
        row: &Row,
        event: Event,
        record: Arc<Record>,
        cause: Option<Cause>,
        new_needs: u32,
    ) -> Result<()> {
        if let Some(heard) = &mut self.heard {
            heard.push(SessionEvent { event, data: Arc::clone(&record) });
        }
        self.journal_grew = true;
        self.txn.append(Logged { event, cause, key: row.key.clone(), record, new_needs })
    }
}

//! One run of a transaction: applies the rules to rows and writes the journal to match.

use std::sync::Arc;

use super::engine::Engine;
use crate::{
    Code, Config, Error, Event, Liveness, Record, Reported, Result, SessionEvent, Timestamp,
    contract::error::invalid_argument,
    rules::{
        edit::{Finding, Secret},
        history::Exit,
        report::{self, Draft},
    },
    store::traits::{Extra, Logged, Lookup, Occasion, Row, Tie, Txn},
};

/// Why work stopped short. Only `Failed` undoes the catching up that came before it.
pub(super) enum Stop {
    /// A new session needs a ref, and the minter must not run under the lock.
    Mint,
    /// A write must catch up further first.
    Behind,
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
    /// The settings of whoever is reporting: the engine's, or those in a letter.
    pub config: &'a Config,
    pub txn: &'a mut dyn Txn,
    pub now: Timestamp,
    /// When false, catching up is applied to what is read and not stored.
    pub writable: bool,
    /// Whether a view will do, as no write can follow.
    pub may_view: bool,
    /// Whether deadlines are applied.
    pub ages: bool,
    /// Whether any catching up is left.
    pub behind: bool,
    /// The ref for a new session, once the minter has been asked.
    pub minted: Option<&'a str>,
    /// Processes that were found dead outside the lock.
    pub dead: &'a [Tie],
    /// What evidence showed outside the lock.
    pub findings: &'a [Finding],
    /// The events so far, if someone wants them.
    pub heard: Option<Vec<SessionEvent>>,
    /// Whether watchers should look again.
    pub has_news: bool,
}

impl<'a> Pass<'a> {
    pub fn new(engine: &'a Engine, txn: &'a mut dyn Txn, now: Timestamp) -> Self {
        Self {
            engine,
            config: &engine.config,
            txn,
            now,
            writable: true,
            may_view: true,
            ages: engine.config.auto_sweep,
            behind: false,
            minted: None,
            dead: &[],
            findings: &[],
            heard: None,
            has_news: false,
        }
    }

    /// One row, with its own deadlines applied even if the table's are not yet.
    pub fn find(&mut self, lookup: Lookup<'_>) -> Result<Option<Row>> {
        match self.txn.find(lookup)? {
            Some(row) if !self.writable => Ok(self.view(&row).ok()),
            Some(row) if self.ages && row.due() <= self.now.as_millis() => self.age(&row),
            row => Ok(row),
        }
    }

    /// As `find`, unless its process has died. `alive` is a process that needs no second look.
    pub fn find_living(
        &mut self,
        lookup: Lookup<'_>,
        alive: Option<Tie>,
    ) -> Result<Option<Row>, Stop> {
        let Some(row) = self.find(lookup)? else { return Ok(None) };
        if !row.tie.is_some_and(|tie| Some(tie) != alive && self.is_dead(tie)) {
            return Ok(Some(row));
        }
        if self.writable {
            self.end(&row, Exit::Died)?;
        } else if !self.may_view {
            return Err(Stop::Behind);
        }
        Ok(None)
    }

    pub fn is_dead(&self, tie: Tie) -> bool {
        self.engine.environment.liveness(tie) == Liveness::Dead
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
        let label = self.label(previous, draft.naming.as_deref())?;
        let row = draft.apply(previous, session, label, self.now, self.config);
        let record = Arc::clone(&row.record);
        let event = report::event_of(before, &record);
        let new_needs =
            report::new_needs(before.map_or(&[], |before| &before.needs), &record.needs);
        self.log(Logged { new_needs, ..change(&row, event, &record) })?;
        self.txn.put(row, previous, Occasion::Reported)?;
        Ok(Reported { record, created: previous.is_none(), event: self.engine.in_dialect(event) })
    }

    fn check_room(&mut self) -> Result<(), Stop> {
        let most = self.config.max_sessions;
        if self.txn.count()? >= most && self.writable {
            self.make_room()?;
        }
        if self.txn.count()? < most {
            return Ok(());
        }
        let message =
            format!("the table is full at {most} sessions: end some, or raise max_sessions");
        Err(Stop::Refused(Error::new(Code::TooManySessions, None, message)))
    }

    pub fn beat(&mut self, row: &Row, tie: Option<Tie>, extra: Option<Extra>) -> Result<Reported> {
        let mut fresh = report::beat(row, self.now, self.config);
        fresh.tie = tie.or(fresh.tie);
        fresh.extra = extra.map(Arc::new).or(fresh.extra);
        let record = Arc::clone(&fresh.record);
        let event = report::event_of(Some(&row.record), &record);
        if event == Event::Resumed {
            self.log(Logged { beat: true, ..change(row, event, &record) })?;
        }
        self.txn.put(fresh, Some(row), Occasion::Reported)?;
        Ok(Reported { record, created: false, event })
    }

    pub fn secret(&self) -> Secret {
        Secret(self.txn.identity().secret)
    }

    pub fn log(&mut self, change: Logged) -> Result<()> {
        if let Some(heard) = &mut self.heard {
            heard.push(SessionEvent { event: change.event, data: Arc::clone(&change.record) });
        }
        self.has_news = true;
        self.txn.append(change)
    }
}

pub(super) fn change(row: &Row, event: Event, record: &Arc<Record>) -> Logged {
    let (key, record) = (row.key.clone(), Arc::clone(record));
    Logged {
        event,
        cause: None,
        key,
        record,
        new_needs: 0,
        beat: false,
        ending: None,
        amends: false,
    }
}

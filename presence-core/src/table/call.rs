//! Drives transactions, and does between them what must not be done under the lock.

use std::{collections::HashMap, time::Duration};

use super::{
    engine::Engine,
    pass::{Pass, Stop},
};
use crate::{
    Code, Error, Liveness, Result, SessionEvent, Timestamp,
    contract::{
        error::invalid_argument,
        refs::{RefKind, format_ref},
    },
    rules::edit::{Finding, Secret},
    store::traits::{Access, Patience, Tie},
};

/// How long a read waits to store what is due, before it only views it.
const CATCH_UP_WAIT: Duration = Duration::from_millis(100);

/// One public call, which may take several transactions at one instant.
pub(super) struct Call<'a> {
    pub engine: &'a Engine,
    pub now: Timestamp,
    pub patience: Patience,
    /// How it reads.
    pub access: Access,
    /// Set by `sweep`, which ages the table whatever the options say and lists what it caused.
    pub swept: Option<Vec<SessionEvent>>,
    /// The lock that kept the last read from storing what was due.
    pub held_up: Option<Error>,
    /// Whether it has yet to look at the evidence.
    pub looks: bool,
    /// What that showed.
    pub findings: Vec<Finding>,
    /// That of the table which it last read.
    pub secret: Secret,
    dead: Vec<Tie>,
    seen: HashMap<Tie, Liveness>,
}

impl<'a> Call<'a> {
    pub fn at(engine: &'a Engine, now: Timestamp) -> Self {
        let (swept, held_up, looks, findings, secret, dead, seen) = Default::default();
        let (patience, access) = (Patience::Full, Access::Read);
        Self { engine, now, patience, access, swept, held_up, looks, findings, secret, dead, seen }
    }

    /// Runs `work` alone, after the inbox and one step of ageing.
    pub fn write<T>(&mut self, work: impl FnMut(&mut Pass) -> Result<T, Stop>) -> Result<T> {
        self.run(Access::Write, self.patience, work)
    }

    /// Runs `work` on a table that has caught up. When that cannot be stored, behind a stopped
    /// reader or on a full disk, it is only viewed.
    pub fn read<T>(&mut self, work: impl FnMut(&mut Pass) -> Result<T, Stop>) -> Result<T> {
        self.read_as(false, work)
    }

    /// Runs `work` on the table as it is stored, whatever is due.
    pub fn peek<T>(&mut self, work: impl FnMut(&mut Pass) -> Result<T, Stop>) -> Result<T> {
        self.run(self.access, self.patience, work)
    }

    /// As `read` for work that goes through the whole table and gives the ties in it. Every dead
    /// process's sessions are gone from that table.
    pub fn read_all<T>(
        &mut self,
        mut work: impl FnMut(&mut Pass) -> Result<(T, Vec<Tie>), Stop>,
    ) -> Result<T> {
        loop {
            let (value, ties) = self.read_as(true, &mut work)?;
            if !self.finds_dead(&ties) {
                return Ok(value);
            }
        }
    }

    /// Work that is `long` never runs inside the write that catches up.
    fn read_as<T>(
        &mut self,
        long: bool,
        mut work: impl FnMut(&mut Pass) -> Result<T, Stop>,
    ) -> Result<T> {
        self.held_up = None;
        if self.swept.is_some() || !self.engine.store.is_shared() {
            self.look_before_ageing()?;
            return self.write(|pass| if pass.behind { Err(Stop::Behind) } else { work(pass) });
        }
        let first = self.transact(self.access, self.patience, None, &mut |pass| {
            pass.may_view = !pass.txn.writable();
            if pass.behind && !pass.may_view { Err(Stop::Behind) } else { work(pass) }
        });
        match first? {
            Ok(value) => return Ok(value),
            Err(Stop::Refused(error) | Stop::Failed(error)) => return Err(error),
            Err(Stop::Behind | Stop::Mint) => {}
        }
        self.look_before_ageing()?;
        let patience = match self.patience {
            Patience::AtMost(most) => most.min(CATCH_UP_WAIT),
            _ => CATCH_UP_WAIT,
        };
        let caught_up = self.run(Access::Write, Patience::AtMost(patience), |pass| {
            if pass.writable && pass.behind {
                return Err(Stop::Behind);
            }
            (!long).then(|| work(pass)).transpose()
        });
        match caught_up {
            Ok(Some(value)) => return Ok(value),
            Err(error) if error.code() == Code::StoreBusy => self.held_up = Some(error),
            Err(error) if error.code() != Code::StoreUnavailable => return Err(error),
            _ => {}
        }
        self.peek(work)
    }

    fn run<T>(
        &mut self,
        access: Access,
        patience: Patience,
        mut work: impl FnMut(&mut Pass) -> Result<T, Stop>,
    ) -> Result<T> {
        let mut minted = None;
        loop {
            match self.transact(access, patience, minted.as_deref(), &mut work)? {
                Ok(value) => return Ok(value),
                Err(Stop::Mint) => minted = Some(self.mint()?),
                Err(Stop::Behind) if matches!(patience, Patience::Brief) => {
                    return Err(Error::new(Code::StoreBusy, None, "the store is catching up"));
                }
                Err(Stop::Behind) => {}
                Err(Stop::Refused(error) | Stop::Failed(error)) => return Err(error),
            }
        }
    }

    /// Looks at the processes not yet seen; the next transaction ends the dead ones' sessions.
    pub fn finds_dead(&mut self, ties: &[Tie]) -> bool {
        let known = self.dead.len();
        for &tie in ties {
            self.seen.entry(tie).or_insert_with(|| {
                let liveness = self.engine.environment.liveness(tie);
                self.dead.extend((liveness == Liveness::Dead).then_some(tie));
                liveness
            });
        }
        self.dead.len() > known
    }

    pub fn liveness(&self, tie: Option<Tie>) -> Liveness {
        tie.and_then(|tie| self.seen.get(&tie).copied()).unwrap_or(Liveness::Unknown)
    }

    fn transact<T>(
        &mut self,
        access: Access,
        patience: Patience,
        minted: Option<&str>,
        work: &mut impl FnMut(&mut Pass) -> Result<T, Stop>,
    ) -> Result<Result<T, Stop>> {
        let (engine, sweeping) = (self.engine, self.swept.is_some());
        let mut outcome = None;
        engine.store.transact(self.now, access, patience, &mut |txn| {
            let mut pass = Pass {
                writable: access == Access::Write && (sweeping || txn.writable()),
                ages: sweeping || engine.config.auto_sweep,
                minted,
                dead: &self.dead,
                findings: &self.findings,
                heard: sweeping.then(Vec::new),
                ..Pass::new(engine, txn, self.now)
            };
            let result = match pass.catch_up().and_then(|()| work(&mut pass)) {
                Err(Stop::Failed(error)) => return Err(error),
                result => result,
            };
            // Last, so that a reader gets what this very transaction would push out.
            if pass.writable {
                pass.txn.trim()?;
            }
            self.secret = pass.secret();
            outcome = Some((result, pass.heard, pass.has_news));
            Ok(())
        })?;
        let (result, heard, has_news) =
            outcome.ok_or_else(|| Error::new(Code::Internal, None, "the store ran no work"))?;
        if has_news {
            engine.store.ring();
        }
        if let Some(swept) = &mut self.swept {
            swept.extend(heard.into_iter().flatten());
        }
        Ok(result)
    }

    pub fn mint(&self) -> Result<String> {
        let environment = &self.engine.environment;
        match environment.mint()? {
            Some(given) if given.is_empty() => Err(invalid_argument("mint", "gave an empty ref")),
            Some(given) => Ok(given),
            None => {
                let mut random = [0; 10];
                environment.random(&mut random)?;
                Ok(format_ref(RefKind::Session, &self.engine.uuids.next(self.now, random)))
            }
        }
    }
}

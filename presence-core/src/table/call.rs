//! Drives transactions, and does between them what must not be done under the lock.

use std::collections::HashMap;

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
    store::traits::{Patience, Tie},
};

/// One public call, which may take several transactions at one instant.
pub(super) struct Call<'a> {
    engine: &'a Engine,
    pub now: Timestamp,
    pub patience: Patience,
    /// Set by `sweep`, which ages the table whatever the options say and lists what it caused.
    pub swept: Option<Vec<SessionEvent>>,
    view_only: bool,
    dead: Vec<Tie>,
    seen: HashMap<Tie, Liveness>,
}

impl<'a> Call<'a> {
    pub fn at(engine: &'a Engine, now: Timestamp) -> Self {
        let (dead, seen) = Default::default();
        Self { engine, now, patience: Patience::Full, swept: None, view_only: false, dead, seen }
    }

    /// Runs `work` on a table that has caught up with the time.
    pub fn write<T>(&mut self, mut work: impl FnMut(&mut Pass) -> Result<T, Stop>) -> Result<T> {
        let mut minted = None;
        loop {
            match self.transact(minted.as_deref(), &mut work)? {
                Ok(value) => return Ok(value),
                Err(Stop::Mint) => minted = Some(self.mint()?),
                Err(Stop::Refused(error) | Stop::Failed(error)) => return Err(error),
            }
        }
    }

    /// As `write`, but when catching up cannot be stored (a full disk, say), it is only viewed.
    pub fn read<T>(&mut self, mut work: impl FnMut(&mut Pass) -> Result<T>) -> Result<T> {
        match self.write(|pass| Ok(work(pass)?)) {
            Err(error) if error.code() == Code::StoreUnavailable && self.swept.is_none() => {
                self.view_only = true;
                self.write(|pass| Ok(work(pass)?))
            }
            result => result,
        }
    }

    /// As `read`, on a table from which every dead process's sessions are gone.
    pub fn read_all<T>(&mut self, mut work: impl FnMut(&mut Pass) -> Result<T>) -> Result<T> {
        loop {
            let (value, ties) = self.read(|pass| Ok((work(pass)?, pass.txn.ties()?)))?;
            if !self.finds_dead(&ties) {
                return Ok(value);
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
        minted: Option<&str>,
        work: &mut impl FnMut(&mut Pass) -> Result<T, Stop>,
    ) -> Result<Result<T, Stop>> {
        let (engine, sweeping) = (self.engine, self.swept.is_some());
        let mut outcome = None;
        engine.store.transact(self.now, self.patience, &mut |txn| {
            let mut pass = Pass {
                engine,
                writable: sweeping || (txn.writable() && !self.view_only),
                txn,
                now: self.now,
                minted,
                dead: &self.dead,
                heard: sweeping.then(Vec::new),
                journal_grew: false,
            };
            if pass.writable {
                pass.catch_up(sweeping || engine.config.auto_sweep)?;
            }
            let result = match work(&mut pass) {
                Err(Stop::Failed(error)) => return Err(error),
                result => result,
            };
            // Last, so that a reader gets what this very transaction would push out.
            if pass.writable {
                pass.txn.trim()?;
            }
            outcome = Some((result, pass.heard, pass.journal_grew));
            Ok(())
        })?;
        let (result, heard, journal_grew) =
            outcome.ok_or_else(|| Error::new(Code::Internal, None, "the store ran no work"))?;
        if journal_grew {
            engine.store.ring();
        }
        if let Some(swept) = &mut self.swept {
            swept.extend(heard.into_iter().flatten());
        }
        Ok(result)
    }

    fn mint(&self) -> Result<String> {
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

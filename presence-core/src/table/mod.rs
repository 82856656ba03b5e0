//! The table: the contract's operations, as transactions that apply the rules to a store.

mod call;
mod catch_up;
pub mod config;
mod ending;
pub mod engine;
mod entries;
mod findings;
mod hooked;
pub mod journal;
mod labels;
mod letters;
mod listing;
mod modify;
mod pass;

use std::sync::Arc;

use self::{config::Isolated, engine::Engine, journal::Fetch};
use crate::{
    Body, CONTRACT, Capabilities, Change, Config, Entry, Environment, Generator, Health, Record,
    Reported, Result, SessionEvent, Snapshot, Timestamp,
    rules::{history::Exit, patch::Patch},
    store::{
        memory::MemoryStore,
        traits::{Lookup, Patience},
    },
    validate_end,
};

/// A table of sessions in memory, safe to share between threads. It has no timer and calls nobody
/// back: time comes from its [`Environment`], and events are read with [`changes`](Self::changes).
///
/// A call that fails changes nothing.
pub struct Table(pub(crate) Engine);

impl Table {
    /// An empty table.
    ///
    /// # Errors
    /// `invalid_argument` for a setting of zero.
    pub fn new(config: Config, environment: impl Environment) -> Result<Self> {
        let store = Arc::new(MemoryStore::new(&environment)?);
        Engine::new(config, Isolated(environment), store).map(Self)
    }

    /// Starts or updates the session of `key`, or without one that of the report's checkout.
    ///
    /// # Errors
    /// Those of [`validate_report`](crate::validate_report), and `too_many_sessions`.
    pub fn report(&self, body: impl Body, key: Option<&str>) -> Result<Reported> {
        self.0.report(body, key, None, |report| Patch::report(report, None))
    }

    /// Ends the unkeyed session of the checkout in an end request.
    ///
    /// # Errors
    /// Those of [`validate_end`], and `not_found`.
    pub fn end(&self, body: impl Body) -> Result<Arc<Record>> {
        self.0.end_row(Lookup::Path(&validate_end(body)?.path), None, Exit::Plain)
    }

    /// Ends the session with this ref, if it is still at the given revision.
    ///
    /// # Errors
    /// `not_found` or `revision_conflict`.
    pub fn end_session(&self, session: &str, if_revision: Option<u64>) -> Result<Arc<Record>> {
        self.0.end_row(Lookup::Session(session), if_revision, Exit::Plain)
    }

    /// The session with this ref.
    pub fn get(&self, session: &str) -> Result<Option<Arc<Record>>> {
        Ok(self.0.row(session)?.map(|row| row.record))
    }

    /// Every session.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.0.snapshot(false)
    }

    /// Every session with what a list needs beside it, in the snapshot's order.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.0.entries(false)
    }

    /// The contract's health document.
    pub fn health(&self) -> Result<Health> {
        let mut call = self.0.look()?;
        call.finds_any_amiss(&mut Default::default())?;
        let (sessions, identity) = call.read_all(|pass| {
            let (count, ties) = pass.census()?;
            Ok(((count, pass.txn.identity()), ties))
        })?;
        Ok(Health {
            ok: true,
            generator: Generator::new(self.0.config.dialect),
            contract: CONTRACT,
            capabilities: Capabilities::default(),
            sessions,
            started_at: identity.created_at,
        })
    }

    /// Ages the table now, and lists the events that this caused. It is harmless when early.
    pub fn sweep(&self) -> Result<Vec<SessionEvent>> {
        let mut call = self.0.look()?;
        call.swept = Some(Vec::new());
        call.read_all(|pass| Ok(((), pass.txn.ties()?)))?;
        Ok(call.swept.unwrap_or_default())
    }

    /// The journal's end: [`changes`](Self::changes) from here are those made later.
    pub fn cursor(&self) -> Result<String> {
        self.0
            .look()?
            .read(|pass| Ok(journal::format_cursor(pass.txn.identity().id, pass.txn.span()?.1)))
    }

    /// The next changes after `cursor`; none at the journal's end. Without a cursor, or with one
    /// whose position the journal does not hold, it is one `server.hello` with the whole table.
    pub fn changes(&self, cursor: Option<&str>) -> Result<Vec<Change>> {
        let (now, patience) = (self.0.now()?, Patience::Full);
        let fetch = Fetch {
            now,
            cursor,
            patience,
            redact: false,
            look_for_deaths: true,
            amendments: false,
        };
        Ok(self.0.fetch(fetch)?.changes)
    }

    /// When the next session goes stale or expires.
    pub fn next_deadline(&self) -> Result<Option<Timestamp>> {
        Ok(self.0.call()?.read(|pass| Ok(pass.txn.next_due()?))?.and_then(Timestamp::from_millis))
    }
}

//! The table: the contract's operations over any store.

mod edit;
mod feed;
mod pass;
mod run;

use std::sync::Arc;

pub use edit::{Current, Edit};
pub use feed::{Batch, Fetch};
use pass::Stop;
use run::Call;

use crate::{
    Body, CONTRACT, Capabilities, Cause, Code, Config, Entry, Environment, Error, Event, Generator,
    Health, Record, Reported, Result, SessionEvent, Snapshot, Timestamp,
    limits::MAX_KEY_BYTES,
    redact::Redactor,
    refs::UuidV7,
    rules::{self, Draft},
    store::{Lookup, MemoryStore, Row, Store, Tie},
    validate_end, validate_report,
};

/// A table of sessions in memory, safe to share between threads. It has no timer and calls nobody
/// back: time comes from its [`Environment`], and events are read with [`changes`](Self::changes).
///
/// A call that fails changes nothing.
pub struct Table {
    config: Config,
    environment: Box<dyn Environment>,
    store: Arc<dyn Store>,
    uuids: UuidV7,
}

impl Table {
    /// An empty table.
    ///
    /// # Errors
    /// `invalid_argument` for a setting of zero.
    pub fn new(config: Config, environment: impl Environment) -> Result<Self> {
        let store = Arc::new(MemoryStore::new(&environment)?);
        Self::with_store(config, environment, store)
    }

    #[doc(hidden)]
    pub fn with_store(
        config: Config,
        environment: impl Environment,
        store: Arc<dyn Store>,
    ) -> Result<Self> {
        config.check()?;
        Ok(Self { config, environment: Box::new(environment), store, uuids: UuidV7::default() })
    }

    /// Starts or updates the session of `key`, or without one that of the report's checkout.
    ///
    /// # Errors
    /// Those of [`validate_report`], and `too_many_sessions`.
    pub fn report(&self, body: impl Body, key: Option<&str>) -> Result<Reported> {
        self.report_tied(body, key, None)
    }

    /// Ends the unkeyed session of the checkout in an end request.
    ///
    /// # Errors
    /// Those of [`validate_end`], and `not_found`.
    pub fn end(&self, body: impl Body) -> Result<Arc<Record>> {
        self.end_row(Lookup::Path(&validate_end(body)?.path), None, Cause::End)
    }

    /// Ends the session with this ref, if it is still at the given revision.
    ///
    /// # Errors
    /// `not_found` or `revision_conflict`.
    pub fn end_session(&self, session: &str, if_revision: Option<u64>) -> Result<Arc<Record>> {
        self.end_row(Lookup::Session(session), if_revision, Cause::End)
    }

    /// The session with this ref.
    pub fn get(&self, session: &str) -> Result<Option<Arc<Record>>> {
        Ok(self.row(session)?.map(|row| row.record))
    }

    /// Every session.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_as(false)
    }

    /// Every session with what a list needs beside it, in the snapshot's order.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.entries_as(false)
    }

    /// The contract's health document.
    pub fn health(&self) -> Result<Health> {
        let (sessions, identity) =
            self.call()?.read_all(|pass| Ok((pass.count()?, pass.txn.identity())))?;
        Ok(Health {
            ok: true,
            generator: Generator::new(self.config.dialect),
            contract: CONTRACT,
            capabilities: Capabilities::default(),
            sessions,
            started_at: identity.created_at,
        })
    }

    /// Ages the table now, and lists the events that this caused. It is harmless when early.
    pub fn sweep(&self) -> Result<Vec<SessionEvent>> {
        let mut call = self.call()?;
        call.swept = Some(Vec::new());
        call.read_all(|_| Ok(()))?;
        Ok(call.swept.unwrap_or_default())
    }

    /// When the next session goes stale or expires.
    pub fn next_deadline(&self) -> Result<Option<Timestamp>> {
        Ok(self.call()?.read(|pass| pass.txn.next_due())?.and_then(Timestamp::from_millis))
    }

    fn call(&self) -> Result<Call<'_>> {
        Ok(Call::at(self, self.now()?))
    }

    fn in_dialect(&self, event: Event) -> Event {
        if event == Event::NeedsYou { self.config.dialect.needs_event() } else { event }
    }

    /// Every row, with a redactor if one is wanted.
    fn list(&self, call: &mut Call, redact: bool) -> Result<(Vec<Row>, Option<Redactor>)> {
        let (rows, identity) = call.read_all(|pass| Ok((pass.rows()?, pass.txn.identity())))?;
        let records = rows.iter().map(|row| &*row.record);
        let redactor =
            redact.then(|| Redactor::new(identity.secret, self.environment.homes(), records));
        Ok((rows, redactor))
    }
}

/// The seam to the host, outside the stability promise.
#[doc(hidden)]
impl Table {
    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn now(&self) -> Result<Timestamp> {
        self.environment.now()
    }

    pub fn report_tied(
        &self,
        body: impl Body,
        key: Option<&str>,
        tie: Option<Tie>,
    ) -> Result<Reported> {
        key.map(check_key).transpose()?;
        let report = validate_report(body, self.config.dialect)?;
        let mut draft = Draft::new(report, key.map(Arc::from), tie);
        self.call()?.write(|pass| {
            let previous =
                pass.find_living(key.map_or(Lookup::Path(draft.path()), Lookup::Key), tie)?;
            pass.report(&mut draft, previous.as_ref(), None)
        })
    }

    pub fn end_row(
        &self,
        lookup: Lookup<'_>,
        if_revision: Option<u64>,
        cause: Cause,
    ) -> Result<Arc<Record>> {
        self.call()?.write(|pass| {
            // The process is not checked: a harness ends its child's session after the child.
            let row = pass.txn.find(lookup)?.ok_or_else(|| Stop::Refused(not_found(lookup)))?;
            match if_revision {
                Some(expected) if expected != row.revision => Err(Stop::Refused(Error::new(
                    Code::RevisionConflict,
                    Some("if_revision"),
                    format!("the session is at revision {}, not {expected}", row.revision),
                ))),
                _ => Ok(pass.end(&row, cause)?),
            }
        })
    }

    pub fn row(&self, session: &str) -> Result<Option<Row>> {
        self.call()?.read(|pass| pass.find_living(Lookup::Session(session), None))
    }

    /// The rows of the first of these pids that has any, unless that process is not `ours`.
    pub fn tied_to_first(&self, pids: &[u32], ours: impl Fn(Tie) -> bool) -> Result<Vec<Entry>> {
        let mut call = self.call()?;
        let mut ties = call.read(|pass| pass.txn.ties())?;
        ties.retain(|&tie| pids.contains(&tie.pid) && ours(tie));
        let nearest = pids.iter().find_map(|&pid| ties.iter().find(|tie| tie.pid == pid));
        let Some(&tie) = nearest else { return Ok(Vec::new()) };
        let rows = call.read(|pass| pass.txn.tied(tie))?;
        Ok(rows.into_iter().map(|row| rules::entry(row, crate::Liveness::Alive)).collect())
    }

    pub fn snapshot_as(&self, redact: bool) -> Result<Snapshot> {
        let mut call = self.call()?;
        let (rows, redactor) = self.list(&mut call, redact)?;
        let mut sessions: Vec<_> = rows.into_iter().map(|row| row.record).collect();
        if let Some(redactor) = redactor {
            sessions.iter_mut().for_each(|record| redactor.record(record));
        }
        Ok(Snapshot { capabilities: Capabilities::default(), generated_at: call.now, sessions })
    }

    pub fn entries_as(&self, redact: bool) -> Result<Vec<Entry>> {
        let mut call = self.call()?;
        let (rows, redactor) = self.list(&mut call, redact)?;
        let entry = |row: Row| {
            let process = call.liveness(row.tie);
            let mut entry = rules::entry(row, process);
            if let Some(redactor) = &redactor {
                redactor.entry(&mut entry);
            }
            entry
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    /// Redacts one record, which need not be in the table any more.
    pub fn redact(&self, record: &Record) -> Result<Arc<Record>> {
        let (rows, identity) = self.call()?.read(|pass| Ok((pass.rows()?, pass.txn.identity())))?;
        let records = rows.iter().map(|row| &*row.record).chain([record]);
        let mut redacted = Arc::new(record.clone());
        Redactor::new(identity.secret, self.environment.homes(), records).record(&mut redacted);
        Ok(redacted)
    }
}

pub(crate) fn check_key(key: &str) -> Result<()> {
    match key.len() {
        1..=MAX_KEY_BYTES => Ok(()),
        _ => Err(Error::argument("key", format_args!("must be 1 to {MAX_KEY_BYTES} bytes long"))),
    }
}

/// The error for a lookup that found nothing.
pub fn not_found(lookup: Lookup<'_>) -> Error {
    let (field, message) = match lookup {
        Lookup::Session(_) => ("session", "no session has this ref"),
        Lookup::Key(_) => ("key", "no session has this key"),
        Lookup::Path(_) => ("checkout.path", "this checkout has no session without a key"),
    };
    Error::new(Code::NotFound, Some(field), message)
}

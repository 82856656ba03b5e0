//! The operations behind a table, on any store and with all that the host may add to them.

use std::sync::Arc;

use super::{call::Call, config::Surroundings, listing::ties_of, pass::Stop};
use crate::{
    Body, Capabilities, Cause, Code, Config, Entry, Error, Event, Record, Reported, Result,
    Snapshot, Timestamp,
    contract::{error::not_found, refs::UuidV7},
    rules::{
        attention,
        patch::Patch,
        redact::Redactor,
        report::{Draft, check_key},
    },
    store::traits::{Lookup, Row, Store, Tie},
    validate_report,
};

/// The inside of a `Table`.
pub struct Engine {
    pub(super) config: Config,
    pub(super) environment: Box<dyn Surroundings>,
    pub(super) store: Arc<dyn Store>,
    pub(super) uuids: UuidV7,
}

impl Engine {
    /// Fails with `invalid_argument` for a setting of zero.
    pub fn new(
        config: Config,
        environment: impl Surroundings,
        store: Arc<dyn Store>,
    ) -> Result<Self> {
        config.check()?;
        Ok(Self { config, environment: Box::new(environment), store, uuids: UuidV7::default() })
    }

    /// Its settings.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The time by its clock.
    pub fn now(&self) -> Result<Timestamp> {
        self.environment.now()
    }

    /// As `Table::report`, with the process to tie the session to and the commit to record.
    pub fn report(
        &self,
        body: impl Body,
        key: Option<&str>,
        tie: Option<Tie>,
        commit: Option<String>,
    ) -> Result<Reported> {
        key.map(check_key).transpose()?;
        let report = validate_report(body, self.config.dialect)?;
        let mut draft = Draft::new(Patch::report(report, commit), key.map(Arc::from), tie);
        self.call()?.write(|pass| {
            let previous =
                pass.find_living(key.map_or(Lookup::Path(draft.path()), Lookup::Key), tie)?;
            pass.report(&mut draft, previous.as_ref())
        })
    }

    /// Ends a session for this cause, if it is still at the given revision.
    pub fn end_row(
        &self,
        lookup: Lookup<'_>,
        if_revision: Option<u64>,
        cause: Cause,
    ) -> Result<Arc<Record>> {
        self.call()?.write(|pass| {
            // The process is not checked: a harness ends its child's session after the child.
            let row = pass.find(lookup)?.ok_or_else(|| Stop::Refused(not_found(lookup)))?;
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

    /// The row of the session with this ref.
    pub fn row(&self, session: &str) -> Result<Option<Row>> {
        let mut call = self.look()?;
        loop {
            let row = call.read(|pass| pass.row(session))?;
            if !call.finds_amiss(row.as_slice()) {
                return Ok(row);
            }
        }
    }

    /// The rows of the first of these pids that has any, unless that process is not `ours`.
    pub fn tied_to_first(&self, pids: &[u32], ours: impl Fn(Tie) -> bool) -> Result<Vec<Row>> {
        let mut call = self.call()?;
        let mut ties = call.read(|pass| Ok(pass.txn.ties()?))?;
        ties.retain(|&tie| pids.contains(&tie.pid) && ours(tie));
        let nearest = pids.iter().find_map(|&pid| ties.iter().find(|tie| tie.pid == pid));
        let Some(&tie) = nearest else { return Ok(Vec::new()) };
        call.read(|pass| Ok(pass.txn.tied(tie, usize::MAX)?))
    }

    /// As `Table::snapshot`, perhaps redacted.
    pub fn snapshot(&self, redact: bool) -> Result<Snapshot> {
        let mut call = self.look()?;
        let (rows, redactor) = self.list(&mut call, redact)?;
        let mut sessions: Vec<_> = rows.into_iter().map(|row| row.record).collect();
        if let Some(redactor) = redactor {
            sessions.iter_mut().for_each(|record| redactor.record(record));
        }
        Ok(Snapshot { capabilities: Capabilities::default(), generated_at: call.now, sessions })
    }

    /// As `Table::entries`, perhaps redacted.
    pub fn entries(&self, redact: bool) -> Result<Vec<Entry>> {
        let mut call = self.look()?;
        let (rows, redactor) = self.list(&mut call, redact)?;
        let entry = |row: Row| {
            let process = call.liveness(row.tie);
            let mut entry = attention::entry(row, process);
            if let Some(redactor) = &redactor {
                redactor.entry(&mut entry);
            }
            entry
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    /// A redactor that knows the paths that are in the table now.
    pub fn redactor(&self) -> Result<Redactor> {
        let (rows, identity) = self.call()?.read(|pass| Ok((pass.rows()?, pass.txn.identity())))?;
        let records = rows.iter().map(|row| &*row.record);
        Ok(Redactor::new(identity.secret, self.environment.homes(), records))
    }

    pub(super) fn call(&self) -> Result<Call<'_>> {
        Ok(Call::at(self, self.now()?))
    }

    /// A call that looks at the evidence, if there is any to be had.
    pub(super) fn look(&self) -> Result<Call<'_>> {
        let mut call = self.call()?;
        call.looks = self.environment.reads_evidence();
        Ok(call)
    }

    pub(super) fn in_dialect(&self, event: Event) -> Event {
        if event == Event::NeedsYou { self.config.dialect.needs_event() } else { event }
    }

    /// Every row, with a redactor if one is wanted.
    fn list(&self, call: &mut Call, redact: bool) -> Result<(Vec<Row>, Option<Redactor>)> {
        let (rows, identity) = loop {
            let (rows, identity) = call.read_all(|pass| {
                let rows = pass.rows()?;
                let ties = ties_of(&rows);
                Ok(((rows, pass.txn.identity()), ties))
            })?;
            if !call.finds_amiss(&rows) {
                break (rows, identity);
            }
        };
        let records = rows.iter().map(|row| &*row.record);
        let redactor =
            redact.then(|| Redactor::new(identity.secret, self.environment.homes(), records));
        Ok((rows, redactor))
    }
}

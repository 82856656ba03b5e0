//! The operations behind a table, on any store and with all that the host may add to them.

use std::sync::Arc;

use super::{call::Call, config::Surroundings, entries::Listing};
use crate::{
    Body, Capabilities, Config, Event, Report, Reported, Result, Snapshot, Timestamp,
    contract::refs::UuidV7,
    rules::{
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

    /// As `Table::report`, with the process to tie the session to and what to make of the body.
    pub fn report(
        &self,
        body: impl Body,
        key: Option<&str>,
        tie: Option<Tie>,
        patch: impl FnOnce(Report) -> Patch,
    ) -> Result<Reported> {
        key.map(check_key).transpose()?;
        let report = validate_report(body, self.config.dialect)?;
        let mut draft = Draft::new(patch(report), key.map(Arc::from), tie);
        self.call()?.write(|pass| {
            let previous =
                pass.find_living(key.map_or(Lookup::Path(draft.path()), Lookup::Key), tie)?;
            pass.report(&mut draft, previous.as_ref())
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
        let Listing { rows, redactor, .. } = self.list(&mut call, redact, false)?;
        let mut sessions: Vec<_> = rows.into_iter().map(|row| row.record).collect();
        if let Some(redactor) = redactor {
            sessions.iter_mut().for_each(|record| redactor.record(record));
        }
        Ok(Snapshot { capabilities: Capabilities::default(), generated_at: call.now, sessions })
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
}

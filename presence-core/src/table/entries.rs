//! The reads that give entries: the table, the board, history and one session.

use super::{call::Call, engine::Engine, listing::ties_of};
use crate::{
    Entry, Harness, Result, Timestamp,
    limits::HISTORY_MS,
    rules::{
        attention::{self, by_urgency},
        label::{Description, line_of},
        redact::{Redactor, Sight},
    },
    store::traits::{Access, Ended, Past, Patience, Row},
};

/// One read of the whole table.
pub(super) struct Listing {
    pub rows: Vec<Row>,
    /// The unseen failures if they were asked for, and the sessions whose end could not be stored.
    ended: Vec<Ended>,
    pub redactor: Option<Redactor>,
}

impl Engine {
    /// As `Table::entries`, perhaps redacted.
    pub fn entries(&self, redact: bool) -> Result<Vec<Entry>> {
        self.listed(Sight::of(redact), false)
    }

    /// Those entries and the failures that nobody has seen, most urgent first.
    pub fn board(&self, sight: Sight) -> Result<Vec<Entry>> {
        self.listed(sight, true)
    }

    /// The entries of the sessions that ended at `since` or later, newest first.
    pub fn history(&self, since: Option<Timestamp>, sight: Sight) -> Result<Vec<Entry>> {
        let (mut call, redact) = (self.look()?, sight != Sight::Plain);
        // Deaths and deserted agents join history only once somebody looks at the table.
        let Listing { ended: mut past, mut redactor, .. } = self.list(&mut call, redact, false)?;
        let stored = call.peek(|pass| Ok(pass.past(Past::All)?))?;
        past.retain(|ours| {
            stored.iter().all(|it| it.row.record.session != ours.row.record.session)
        });
        past.extend(stored);
        if let Some(redactor) = &mut redactor {
            past.iter().for_each(|ended| redactor.learn(&ended.row.record));
        }
        past.retain(|ended| self.shows(ended, call.now) && Some(ended.at()) >= since);
        Ok(past
            .into_iter()
            .map(|ended| self.ended_entry(ended, redactor.as_ref(), sight))
            .collect())
    }

    /// The entry of a live or ended session, perhaps without its title. It is not redacted.
    pub fn entry(&self, session: &str, with_title: bool) -> Result<Option<Entry>> {
        let Some(row) = self.row(session)? else {
            let latest = self.past(Past::Session(session))?.into_iter().next();
            return Ok(latest.map(|ended| {
                let description = self.describe(&ended.row, &[], with_title);
                finish(attention::ended_entry(ended), description, None)
            }));
        };
        let peers =
            if row.extra.is_some() && with_title { self.hooked_rows()? } else { Vec::new() };
        let (mut call, description) = (self.call()?, self.describe(&row, &peers, with_title));
        call.finds_dead(row.tie.as_slice());
        let process = call.liveness(row.tie);
        Ok(Some(finish(attention::entry(row, process, call.now), description, None)))
    }

    /// Some of history as it is stored, newest first.
    pub fn past(&self, which: Past<'_>) -> Result<Vec<Ended>> {
        self.call()?.peek(|pass| Ok(pass.past(which)?))
    }

    /// The same as a watcher reads it.
    pub fn past_within(&self, which: Past<'_>, patience: Patience) -> Result<Vec<Ended>> {
        let mut call = self.call()?;
        (call.patience, call.access) = (patience, Access::Follow);
        call.peek(|pass| Ok(pass.past(which)?))
    }

    /// A handle that was given a `history_ms` sees no further back than that.
    fn shows(&self, ended: &Ended, now: Timestamp) -> bool {
        let age = (now.as_millis() - ended.at().as_millis()).max(0);
        self.config.history_ms == HISTORY_MS || (age as u64) < self.config.history_ms
    }

    fn listed(&self, sight: Sight, is_board: bool) -> Result<Vec<Entry>> {
        let (mut call, redact) = (self.look()?, sight != Sight::Plain);
        let Listing { rows, ended: mut failures, redactor } =
            self.list(&mut call, redact, is_board)?;
        failures.retain(|ended| is_board && ended.is_unseen && self.shows(ended, call.now));
        let redactor = redactor.as_ref();
        let described: Vec<_> =
            rows.iter().map(|row| self.describe(row, &rows, sight != Sight::Redacted)).collect();
        let live = rows.into_iter().zip(described).map(|(row, description)| {
            let process = call.liveness(row.tie);
            // Programs of the first release compare two lists of entries, so those stand still.
            let now = if is_board { call.now } else { row.record.reported_at };
            finish(attention::entry(row, process, now), description, redactor)
        });
        let failures = failures.into_iter().rev().map(|it| self.ended_entry(it, redactor, sight));
        Ok(if is_board { by_urgency(live.chain(failures)) } else { live.collect() })
    }

    /// Every row, with a redactor if one is wanted.
    pub(super) fn list(
        &self,
        call: &mut Call,
        redact: bool,
        with_failures: bool,
    ) -> Result<Listing> {
        let (rows, ended, identity) = loop {
            let (rows, ended, identity) = call.read_all(|pass| {
                let mut ended = if with_failures { pass.past(Past::Unseen)? } else { Vec::new() };
                let (rows, departed) = pass.rows_and_departed()?;
                ended.extend(departed);
                let ties = ties_of(&rows);
                Ok(((rows, ended, pass.txn.identity()), ties))
            })?;
            if !call.finds_amiss(&rows) {
                break (rows, ended, identity);
            }
        };
        let records = rows.iter().chain(ended.iter().map(|it| &it.row)).map(|row| &*row.record);
        let redactor =
            redact.then(|| Redactor::new(identity.secret, self.environment.homes(), records));
        Ok(Listing { rows, ended, redactor })
    }

    fn ended_entry(&self, ended: Ended, redactor: Option<&Redactor>, sight: Sight) -> Entry {
        let description = self.describe(&ended.row, &[], sight != Sight::Redacted);
        finish(attention::ended_entry(ended), description, redactor)
    }

    /// A title is made of the prompt, so a redacted view is `with_title` only on request.
    fn describe(&self, row: &Row, peers: &[Row], with_title: bool) -> Option<Box<Description>> {
        let may_look = with_title && self.environment.reads_evidence();
        row.extra.is_some().then(|| Box::new(self.environment.describe(row, peers, may_look)))
    }
}

fn finish(
    mut entry: Entry,
    description: Option<Box<Description>>,
    redactor: Option<&Redactor>,
) -> Entry {
    if let Some(Description { title, harness, terminal }) = description.map(|it| *it) {
        if entry.name.is_none() {
            entry.name = title.as_deref().and_then(line_of);
            entry.is_title = entry.name.is_some();
        }
        entry.terminal = terminal.or(entry.terminal);
        if let Some(harness) = harness.filter(|_| entry.record.harness == Harness::Other) {
            entry.harness = harness.to_owned();
        }
    }
    if let Some(redactor) = redactor {
        redactor.entry(&mut entry);
    }
    entry
}

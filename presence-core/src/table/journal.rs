//! Reading the journal: cursors, changes, and the hello that stands in for a gap.

use std::sync::Arc;

use super::{call::Call, engine::Engine, pass::Pass};
use crate::{
    CONTRACT, Capabilities, Change, ChangeData, Event, Hello, NewNeed, Record, Result, Timestamp,
    rules::{redact::Redactor, report},
    store::traits::{Logged, Patience, Row},
};

/// The most changes that one read takes, which bounds how long it holds the lock.
const BATCH: usize = 1_024;

/// One read of the journal.
#[derive(Clone, Copy, Debug)]
pub struct Fetch<'a> {
    /// The time, read before any lock was taken.
    pub now: Timestamp,
    /// Where to resume; without one the batch is a hello.
    pub cursor: Option<&'a str>,
    /// How long to wait for the store.
    pub patience: Patience,
    /// Whether to redact.
    pub redact: bool,
    /// Whether to look for deaths even when there are changes to read.
    pub look_for_deaths: bool,
}

/// What a [`Fetch`] gave.
#[derive(Debug)]
pub struct Batch {
    /// The next changes, or one hello.
    pub changes: Vec<Change>,
    /// Where to resume.
    pub cursor: String,
    /// Whether that is the journal's end.
    pub caught_up: bool,
    /// The next deadline that a read would apply, in epoch milliseconds.
    pub next_due: Option<i64>,
    /// Whether a session is tied to a process.
    pub any_tied: bool,
}

pub(super) fn format_cursor(table: u64, seq: u64) -> String {
    format!("{table:016x}-{seq}")
}

fn parse_cursor(cursor: &str, table: u64) -> Option<u64> {
    let seq = cursor.split_once('-')?.1.parse().ok()?;
    (format_cursor(table, seq) == cursor).then_some(seq)
}

fn new_needs(record: &Record, bits: u32) -> impl Iterator<Item = NewNeed> {
    let numbered = record.needs.iter().zip(0..u32::BITS);
    numbered.filter(move |(_, bit)| bits >> bit & 1 == 1).map(|(need, _)| NewNeed {
        session: record.session.clone(),
        action: need.action.clone(),
        reason: need.reason.clone(),
    })
}

fn hello(cursor: String, rows: &[Row]) -> Change {
    let sessions: Vec<_> = rows.iter().map(|row| Arc::clone(&row.record)).collect();
    let open = sessions.iter().flat_map(|it| new_needs(it, report::new_needs(&[], &it.needs)));
    Change {
        cursor,
        event: Event::Hello,
        cause: None,
        new_needs: open.collect(),
        keys: rows.iter().map(|row| row.key.clone()).collect(),
        data: ChangeData::Hello(Hello {
            contract: CONTRACT,
            capabilities: Capabilities::default(),
            sessions,
        }),
    }
}

impl Engine {
    /// One read of the journal, for a watcher.
    pub fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch> {
        let mut call = Call::at(self, fetch.now);
        call.patience = fetch.patience;
        loop {
            let (mut batch, ties, to_hide) = call.read(|pass| {
                let batch = self.batch(pass, fetch.cursor)?;
                let redact = fetch.redact && !batch.changes.is_empty();
                let rows = redact.then(|| pass.txn.rows()).transpose()?;
                Ok((batch, pass.txn.ties()?, rows.map(|rows| (pass.txn.identity().secret, rows))))
            })?;
            batch.any_tied = !ties.is_empty();
            // News goes out at once; a hello is a read of the table, and must not list the dead.
            let news = batch.changes.first().is_some_and(|change| change.event != Event::Hello);
            if (fetch.look_for_deaths || !news) && call.finds_dead(&ties) {
                continue;
            }
            if let Some((secret, rows)) = to_hide {
                let changed = batch.changes.iter().flat_map(Change::records);
                let records = rows.iter().map(|row| &row.record).chain(changed).map(|it| &**it);
                let redactor = Redactor::new(secret, self.environment.homes(), records);
                batch.changes.iter_mut().for_each(|change| redactor.change(change));
            }
            return Ok(batch);
        }
    }

    fn batch(&self, pass: &mut Pass<'_>, cursor: Option<&str>) -> Result<Batch> {
        let table = pass.txn.identity().id;
        let (floor, head) = pass.txn.span()?;
        let from = cursor.and_then(|cursor| parse_cursor(cursor, table));
        let (changes, reached) = match from.filter(|from| (floor..=head).contains(from)) {
            None => (vec![hello(format_cursor(table, head), &pass.rows()?)], head),
            Some(from) if from == head => (Vec::new(), head),
            Some(from) => {
                let logged = pass.txn.read(from, BATCH)?;
                let reached = logged.last().map_or(head, |&(seq, _)| seq);
                let change = |(seq, logged): (u64, Option<Logged>)| {
                    Some(self.change(format_cursor(table, seq), logged?))
                };
                (logged.into_iter().filter_map(change).collect(), reached)
            }
        };
        let ages = pass.writable && self.config.auto_sweep;
        Ok(Batch {
            changes,
            cursor: format_cursor(table, reached),
            caught_up: reached == head,
            next_due: if ages { pass.txn.next_due()? } else { None },
            any_tied: false,
        })
    }

    fn change(&self, cursor: String, logged: Logged) -> Change {
        Change {
            cursor,
            event: self.in_dialect(logged.event),
            cause: logged.cause,
            new_needs: new_needs(&logged.record, logged.new_needs).collect(),
            keys: vec![logged.key],
            data: ChangeData::Record(logged.record),
        }
    }
}

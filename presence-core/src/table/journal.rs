//! Reading the journal: cursors, changes, and the hello that stands in for a gap.

use std::sync::Arc;

use super::{call::Call, engine::Engine, findings::Hooked, pass::Pass};
use crate::{
    CONTRACT, Capabilities, Change, ChangeData, Error, Event, Hello, Result, Timestamp,
    rules::{
        redact::Redactor,
        report::{self, needs_of},
    },
    store::traits::{Access, Identity, Logged, Patience, Row, Tie},
};

/// The most changes that one read takes, which bounds how long it holds the lock.
const BATCH: usize = 1_024;

/// How many paths a redactor may learn beyond the table's before it forgets those that have left.
const SPARE_PATHS: usize = 4_096;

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
    /// Whether to look at the evidence, and for deaths even when there are changes to read.
    pub look_for_deaths: bool,
    /// Whether an outcome that was stated late counts, as a second `session.ended` with no cause.
    pub amendments: bool,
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
    /// Whether a session can change with no write: by its process's death, or by evidence.
    pub any_tied: bool,
    /// Whether the last look met a row that hooks keep.
    pub any_hooked: bool,
    /// The lock that keeps changes which are due from being made.
    pub held_up: Option<Error>,
}

/// What a watcher carries from one read to the next, to spare the store.
#[derive(Default)]
pub struct Recall {
    lull: Option<Lull>,
    hooked: Hooked,
    /// With the table that it belongs to, and the size at which to start afresh.
    redactor: Option<(u64, usize, Redactor)>,
}

/// What the last read saw at the journal's end. It holds until the store changes or `until`.
struct Lull {
    stamp: u64,
    cursor: String,
    until: i64,
    next_due: Option<i64>,
    ties: Vec<Tie>,
}

/// What one transaction gave.
struct Reading {
    batch: Batch,
    identity: Identity,
    ties: Vec<Tie>,
    /// The stamp and the time of a lull, if it left nothing to do.
    quiet: Option<(u64, i64)>,
}

pub(super) fn format_cursor(table: u64, seq: u64) -> String {
    format!("{table:016x}-{seq}")
}

fn parse_cursor(cursor: &str, table: u64) -> Option<u64> {
    let seq = cursor.split_once('-')?.1.parse().ok()?;
    (format_cursor(table, seq) == cursor).then_some(seq)
}

fn hello(cursor: String, rows: &[Row]) -> Change {
    let sessions: Vec<_> = rows.iter().map(|row| Arc::clone(&row.record)).collect();
    let open = sessions.iter().flat_map(|it| needs_of(it, report::new_needs(&[], &it.needs)));
    Change {
        cursor,
        event: Event::Hello,
        cause: None,
        new_needs: open.collect(),
        keys: rows.iter().map(|row| row.key.clone()).collect(),
        beat: false,
        ending: None,
        data: ChangeData::Hello(Hello {
            contract: CONTRACT,
            capabilities: Capabilities::default(),
            sessions,
        }),
    }
}

impl Engine {
    /// One read of the journal.
    pub fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch> {
        self.follow(fetch, &mut Recall::default())
    }

    /// One of a watcher's reads. It takes no lock if nothing has changed since the last.
    pub fn follow(&self, fetch: Fetch<'_>, recall: &mut Recall) -> Result<Batch> {
        let mut call = Call::at(self, fetch.now);
        (call.patience, call.access) = (fetch.patience, Access::Follow);
        call.looks = self.environment.reads_evidence();
        let must_look = fetch.look_for_deaths || fetch.cursor.is_none();
        let is_amiss = must_look && call.finds_any_amiss(&mut recall.hooked)?;
        let any_hooked = !recall.hooked.rows.is_empty();
        if let Some(lull) = &recall.lull
            && !is_amiss
            && fetch.cursor == Some(&lull.cursor)
            && fetch.now.as_millis() < lull.until
            && self.store.stamp() == Some(lull.stamp)
            && !call.finds_dead(&lull.ties)
        {
            return Ok(Batch {
                changes: Vec::new(),
                cursor: lull.cursor.clone(),
                caught_up: true,
                next_due: lull.next_due,
                any_tied: !lull.ties.is_empty(),
                any_hooked,
                held_up: None,
            });
        }
        loop {
            let Reading { mut batch, identity, ties, quiet } =
                call.read(|pass| Ok(self.read_on(pass, &fetch)?))?;
            // News goes out at once; a hello is a read of the table, and must not list the dead.
            let news = batch.changes.first().is_some_and(|change| change.event != Event::Hello);
            if (fetch.look_for_deaths || !news) && call.finds_dead(&ties) {
                continue;
            }
            (batch.held_up, batch.any_hooked) = (call.held_up.take(), any_hooked);
            if fetch.redact && !batch.changes.is_empty() {
                let redactor = self.recall_redactor(&mut call, recall, identity, news)?;
                batch.changes.iter().flat_map(Change::records).for_each(|it| redactor.learn(it));
                batch.changes.iter_mut().for_each(|change| redactor.change(change));
            }
            recall.lull = quiet.filter(|_| batch.caught_up).map(|(stamp, until)| Lull {
                stamp,
                cursor: batch.cursor.clone(),
                until,
                next_due: batch.next_due,
                ties,
            });
            return Ok(batch);
        }
    }

    /// The table is read once. After that, every new path comes in a change.
    fn recall_redactor<'a>(
        &self,
        call: &mut Call<'_>,
        recall: &'a mut Recall,
        identity: Identity,
        news: bool,
    ) -> Result<&'a mut Redactor> {
        let kept = recall.redactor.take().filter(|(table, most, redactor)| {
            news && *table == identity.id && redactor.known() < *most
        });
        let kept = match kept {
            Some(kept) => kept,
            None => {
                let rows = call.read(|pass| Ok(pass.txn.rows()?))?;
                let records = rows.iter().map(|row| &*row.record);
                let redactor = Redactor::new(identity.secret, self.environment.homes(), records);
                (identity.id, 2 * redactor.known() + SPARE_PATHS, redactor)
            }
        };
        Ok(&mut recall.redactor.insert(kept).2)
    }

    fn read_on(&self, pass: &mut Pass<'_>, fetch: &Fetch<'_>) -> Result<Reading> {
        let (identity, ties) = (pass.txn.identity(), pass.txn.ties()?);
        // A shared store is looked at now and then in any case.
        let any_tied =
            !ties.is_empty() || !self.store.is_shared() && !pass.txn.hooked(1)?.is_empty();
        let next_due = if pass.ages && !pass.behind { pass.txn.next_due()? } else { None };
        let quiet = match pass.txn.stamp().filter(|_| !pass.behind) {
            Some(stamp) => Some((stamp, pass.txn.tidy_at()?.into_iter().chain(next_due).min())),
            None => None,
        };
        let (table, (floor, head)) = (identity.id, pass.txn.span()?);
        let from = fetch.cursor.and_then(|cursor| parse_cursor(cursor, table));
        let (changes, reached) = match from.filter(|from| (floor..=head).contains(from)) {
            None => (vec![hello(format_cursor(table, head), &pass.rows_so_far()?)], head),
            Some(from) if from == head => (Vec::new(), head),
            Some(from) => {
                let logged = pass.txn.changes(from, BATCH)?;
                let reached = logged.last().map_or(head, |&(seq, _)| seq);
                let change = |(seq, logged): (u64, Option<Logged>)| {
                    let logged = logged.filter(|it| fetch.amendments || !it.amends)?;
                    Some(self.change(format_cursor(table, seq), logged))
                };
                (logged.into_iter().filter_map(change).collect(), reached)
            }
        };
        let batch = Batch {
            changes,
            cursor: format_cursor(table, reached),
            caught_up: reached == head,
            next_due,
            any_tied,
            any_hooked: false,
            held_up: None,
        };
        let quiet = quiet.map(|(stamp, until)| (stamp, until.unwrap_or(i64::MAX)));
        Ok(Reading { batch, identity, ties, quiet })
    }

    fn change(&self, cursor: String, logged: Logged) -> Change {
        Change {
            cursor,
            event: self.in_dialect(logged.event),
            cause: logged.cause,
            new_needs: needs_of(&logged.record, logged.new_needs).collect(),
            keys: vec![logged.key],
            beat: logged.beat,
            ending: logged.ending,
            data: ChangeData::Record(logged.record),
        }
    }
}

//! What a report and a beat make of a row, and which event each causes.

use std::sync::Arc;

use super::{
    label::{Label, Naming},
    patch::{Keep, Patch, merge},
    timing::Timing,
};
use crate::{
    Config, Event, Need, NewNeed, Record, Result, Timestamp,
    contract::error::invalid_argument,
    limits::MAX_KEY_BYTES,
    store::traits::{Extra, Key, Row, Tie},
};

/// Fails for a key that is empty or too long.
pub fn check_key(key: &str) -> Result<()> {
    match key.len() {
        1..=MAX_KEY_BYTES => Ok(()),
        _ => Err(invalid_argument("key", format_args!("must be 1 to {MAX_KEY_BYTES} bytes long"))),
    }
}

/// A valid patch on its way to becoming a row. One that keeps only lines can be applied again if
/// a transaction reruns.
pub(crate) struct Draft {
    record: Arc<Record>,
    keep: Keep,
    /// Which of spell, task and message the report left out.
    left_out: [bool; 3],
    key: Key,
    tie: Option<Tie>,
    commit: Option<String>,
    extra: Option<Arc<Extra>>,
    /// The last record of a session that is put back, which stands in for the stored one.
    pub last: Option<Arc<Record>>,
    pub naming: Option<Arc<Naming>>,
    is_cut_short: bool,
}

impl Draft {
    #[inline]
    pub fn new(patch: Patch, key: Key, tie: Option<Tie>) -> Self {
        let Patch { report, keep, commit, extra, naming, is_cut_short } = patch;
        let left_out = [&report.spell, &report.task, &report.message].map(Option::is_none);
        let record = Arc::new(Record {
            session: String::new(),
            agent: report.agent,
            harness: report.harness,
            repository: report.repository,
            checkout: report.checkout,
            spell: report.spell.flatten(),
            task: report.task.flatten(),
            message: report.message.flatten(),
            status: report.status,
            needs: report.needs.unwrap_or_default(),
            started_at: Timestamp::default(),
            reported_at: Timestamp::default(),
            ended_at: None,
            stale: false,
            dialect: report.dialect,
        });
        let extra = extra.map(Arc::new);
        Self { record, keep, left_out, key, tie, commit, extra, last: None, naming, is_cut_short }
    }

    pub fn path(&self) -> &str {
        &self.record.checkout.path
    }

    /// The row after this report.
    pub fn apply(
        &mut self,
        previous: Option<&Row>,
        session: &str,
        label: Option<Arc<Label>>,
        now: Timestamp,
        config: &Config,
    ) -> Row {
        let before = previous.map(|row| &*row.record);
        let record = Arc::make_mut(&mut self.record);
        session.clone_into(&mut record.session);
        record.started_at = before.map_or(now, |before| before.started_at);
        record.reported_at = now;
        // The path is the key of a session that has no other, so such a session cannot move.
        let pinned =
            |row: &Row| row.key.is_none() && row.record.checkout.path != record.checkout.path;
        let keep = Keep { place: self.keep.place || previous.is_some_and(pinned), ..self.keep };
        merge(record, before.or(self.last.as_deref()), keep, self.left_out);
        let first_seen = |need: &Need| {
            let index = before?.needs.iter().position(|open| open == need)?;
            previous?.needs_since.get(index).copied()
        };
        let has_same_needs = |row: &&Row| {
            row.record.needs == record.needs && row.needs_since.len() == record.needs.len()
        };
        let needs_since = match previous.filter(has_same_needs) {
            Some(row) => Arc::clone(&row.needs_since),
            None => record.needs.iter().map(|need| first_seen(need).unwrap_or(now)).collect(),
        };
        // A report that names no commit says nothing against the one that is known.
        let same_commit = |row: &&Row| {
            keep.place
                || self.commit.is_none()
                    && row.commit.is_some()
                    && row.record.checkout == record.checkout
        };
        let commit = previous.filter(same_commit).map_or(&self.commit, |row| &row.commit).clone();
        Row {
            timing: match previous {
                Some(row) => row.timing.moved(record.status, now, self.is_cut_short),
                None => Timing::start(record.status, now),
            },
            label,
            commit,
            id: previous.map_or(0, |row| row.id),
            key: previous.map_or(&self.key, |row| &row.key).clone(),
            needs_since,
            record: Arc::clone(&self.record),
            tie: self.tie.or(previous.and_then(|row| row.tie)),
            revision: previous.map_or(1, |row| row.revision + 1),
            stale_at: after(now, config.stale_after_ms),
            expires_at: after(now, config.expire_after_ms),
            extra: self.extra.clone().or_else(|| previous?.extra.clone()),
        }
    }
}

fn after(now: Timestamp, millis: u64) -> i64 {
    now.as_millis().saturating_add_unsigned(millis)
}

/// The one event of a report, by the contract's precedence.
pub(crate) fn event_of(before: Option<&Record>, after: &Record) -> Event {
    match before {
        None => Event::Started,
        Some(before) if before.stale => Event::Resumed,
        Some(before) if before.needs != after.needs => Event::NeedsYou,
        Some(_) => Event::Updated,
    }
}

/// A bit for each need that is not in `before`. One that is listed twice counts once.
pub(crate) fn new_needs(before: &[Need], after: &[Need]) -> u32 {
    let numbered = after.iter().enumerate().take(u32::BITS as usize);
    numbered
        .filter(|&(index, need)| !before.contains(need) && !after[..index].contains(need))
        .map(|(index, _)| 1 << index)
        .sum()
}

/// The needs that have a bit.
pub(crate) fn needs_of(record: &Record, bits: u32) -> impl Iterator<Item = NewNeed> {
    let numbered = record.needs.iter().zip(0..u32::BITS);
    numbered.filter(move |(_, bit)| bits >> bit & 1 == 1).map(|(need, _)| NewNeed {
        session: record.session.clone(),
        action: need.action.clone(),
        reason: need.reason.clone(),
    })
}

/// The row after a sign of life that says nothing new.
pub(crate) fn beat(row: &Row, now: Timestamp, config: &Config) -> Row {
    Row {
        record: Arc::new(Record { reported_at: now, stale: false, ..(*row.record).clone() }),
        revision: row.revision + 1,
        stale_at: after(now, config.stale_after_ms),
        expires_at: after(now, config.expire_after_ms),
        ..row.clone()
    }
}

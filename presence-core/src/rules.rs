//! The life of a session, as pure functions of a row and the time.

use std::sync::Arc;

use crate::{
    Config, DisplayStatus, Entry, Event, Liveness, Need, Record, Report, Status, Timestamp,
    limits::DAY_MS,
    store::{Extra, Key, Row, Tie},
};

/// How long a tied session is kept in all when its process cannot be seen.
const UNSEEN_PROCESS_MS: i64 = 7 * DAY_MS;

/// A valid report on its way to becoming a row. It can be applied again if a transaction reruns.
pub(crate) struct Draft {
    record: Arc<Record>,
    /// Which of spell, task and message the report left out.
    left_out: [bool; 3],
    pub key: Key,
    pub tie: Option<Tie>,
    pub commit: Option<String>,
    pub extra: Option<Arc<Extra>>,
}

impl Draft {
    pub fn new(report: Report, key: Key, tie: Option<Tie>) -> Self {
        let left_out = [&report.spell, &report.task, &report.message].map(Option::is_none);
        let record = Record {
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
        };
        Self { record: Arc::new(record), left_out, key, tie, commit: None, extra: None }
    }

    pub fn path(&self) -> &str {
        &self.record.checkout.path
    }

    /// The row after this report.
    pub fn apply(
        &mut self,
        previous: Option<&Row>,
        session: &str,
        now: Timestamp,
        config: &Config,
    ) -> Row {
        let before = previous.map(|row| &*row.record);
        let record = Arc::make_mut(&mut self.record);
        session.clone_into(&mut record.session);
        record.started_at = before.map_or(now, |before| before.started_at);
        record.reported_at = now;
        let stored = before.map(|before| [&before.spell, &before.task, &before.message]);
        let lines = [&mut record.spell, &mut record.task, &mut record.message];
        for (index, line) in lines.into_iter().enumerate() {
            if self.left_out[index] {
                *line = stored.and_then(|stored| stored[index].clone());
            }
        }
        let first_seen = |need: &Need| {
            let index = before?.needs.iter().position(|open| open == need)?;
            previous?.needs_since.get(index).copied()
        };
        Row {
            id: previous.map_or(0, |row| row.id),
            key: previous.map_or(&self.key, |row| &row.key).clone(),
            needs_since: record.needs.iter().map(|need| first_seen(need).unwrap_or(now)).collect(),
            record: Arc::clone(&self.record),
            tie: self.tie.or(previous.and_then(|row| row.tie)),
            revision: previous.map_or(1, |row| row.revision + 1),
            stale_at: after(now, config.stale_after_ms),
            expires_at: after(now, config.expire_after_ms),
            commit: self.commit.clone(),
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

/// The last record of a session that ends.
pub(crate) fn ended(record: &Record, now: Timestamp) -> Arc<Record> {
    Arc::new(Record { status: Status::Done, ended_at: Some(now), ..record.clone() })
}

/// What time does to a row.
pub(crate) enum Aged {
    /// It stays, stale or with a later expiry or both.
    Kept(Row),
    Expired(Arc<Record>),
    /// It was due to expire, and its process turned out to be dead.
    Died,
}

/// Applies the deadlines that have come. `liveness` is asked only about a tied row's expiry.
pub(crate) fn age(row: &Row, now: Timestamp, liveness: impl FnOnce(Tie) -> Liveness) -> Aged {
    let now = now.as_millis();
    let as_stale = || Arc::new(Record { stale: true, ..(*row.record).clone() });
    let mut kept = row.clone();
    if row.expires_at <= now {
        kept.expires_at = match row.tie.map(liveness) {
            None => row.expires_at,
            Some(Liveness::Dead) => return Aged::Died,
            Some(Liveness::Alive) => now + DAY_MS,
            Some(Liveness::Unknown) => row.record.reported_at.as_millis() + UNSEEN_PROCESS_MS,
        };
        if kept.expires_at <= now {
            return Aged::Expired(as_stale());
        }
    }
    if row.stale_at <= now && !row.record.stale {
        kept.record = as_stale();
    }
    Aged::Kept(kept)
}

/// A row as a list shows it.
pub(crate) fn entry(row: Row, process: Liveness) -> Entry {
    // An interrupted agent is alive and silent, so being alive never vouches for `working`.
    let display_status = match (row.record.status, row.record.stale) {
        (_, true) if process != Liveness::Alive => DisplayStatus::Unknown,
        (Status::Working, false) => DisplayStatus::Working,
        (Status::Waiting, _) => DisplayStatus::Waiting,
        (Status::Blocked, _) => DisplayStatus::Blocked,
        (Status::Idle, _) => DisplayStatus::Idle,
        (Status::Working | Status::Done, _) => DisplayStatus::Unknown,
    };
    Entry {
        key: row.key.as_deref().map(str::to_owned),
        pid: row.tie.map(|tie| tie.pid),
        process,
        revision: row.revision,
        needs_since: row.needs_since.iter().min().copied(),
        display_status,
        record: row.record,
    }
}

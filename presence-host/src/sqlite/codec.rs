//! Rows and changes as columns. They are copied under the lock, and can be decoded outside it.

use std::{ops::Range, sync::Arc};

use presence_core::{
    __private::{
        Basis, Ending, Timing,
        store::{Ended, Logged, Lookup, Row, Tie},
        write_record,
    },
    Cause, Dialect, Event, Outcome, Record,
};
use rusqlite::{Connection, Params, types::ValueRef};

use super::{lock::Lock, sql::Sql, trouble::Trouble};

/// A statement for a store of format 1.0, which a read may meet, and for any later one.
pub(super) struct Select(pub &'static str, pub &'static str);

/// What selects all that [`Cells::row`] reads.
macro_rules! select_rows {
    ($rest:literal) => {
        $crate::sqlite::codec::Select(
            select_rows!("NULL, NULL", $rest),
            select_rows!("timing, label", $rest),
        )
    };
    ($later:literal, $rest:literal) => {
        concat!(
            "SELECT id, pid, pid_start, pid_boot, pid_namespace, address, revision, stale_at,
             expires_at, needs_since, commit_id, extra, record, ",
            $later,
            " FROM sessions ",
            $rest
        )
    };
}
pub(super) use select_rows;

/// What selects all that [`Cells::change`] reads.
macro_rules! select_changes {
    ($rest:literal) => {
        $crate::sqlite::codec::Select(
            concat!("SELECT seq, event, cause, new_needs, key, record, NULL FROM journal ", $rest),
            concat!(
                "SELECT seq, event, cause, new_needs, key, record, ending FROM journal ",
                $rest
            ),
        )
    };
}
pub(super) use select_changes;

/// What selects all that [`Cells::ended`] reads.
macro_rules! select_history {
    ($rest:literal) => {
        concat!(
            "SELECT id, address, forget_at, is_unseen, has_died, ending, pid, revision, timing,
             label, extra, record FROM history ",
            $rest
        )
    };
}
pub(super) use select_history;

/// In the `cause` column. An older release passes over a cause that it does not know.
pub(super) const BEAT: &str = "beat";
/// In the `event` column, where an older release passes over the whole change.
pub(super) const AMENDED: &str = "amended";
/// How many rows a read copies between looks for a waiting writer.
const YIELD_EVERY: usize = 32;
/// Counters only count up, and damage must not be able to overflow one.
const COUNTERS: Range<i64> = 0..1 << 62;

/// Keys and paths share a column, each in a namespace of its own.
pub(super) fn address(lookup: Lookup<'_>) -> String {
    match lookup {
        Lookup::Key(key) => format!("key:{key}"),
        Lookup::Path(path) => format!("path:{path}"),
        Lookup::Session(session) => session.to_owned(),
    }
}

/// A store is neutral: it always holds the v1.18 names.
pub(super) fn record_text(record: &Record) -> Result<String, Trouble> {
    let mut out = Vec::with_capacity(1024);
    write_record(record, Dialect::V1_18, &mut out);
    String::from_utf8(out).map_err(Trouble::damaged)
}

pub(super) fn counter(number: i64) -> Option<u64> {
    COUNTERS.contains(&number).then_some(number as u64)
}

enum Cell {
    Null,
    Number(i64),
    Text(Range<usize>),
    Other,
}

/// The result of a query.
pub(super) struct Copied {
    width: usize,
    cells: Vec<Cell>,
    text: Vec<u8>,
}

impl Copied {
    /// Takes the first `most` rows, with room for `likely` of them. It stops with `Busy` if the
    /// lock must yield.
    pub fn select(
        (connection, lock): (&Connection, &Lock),
        sql: &str,
        params: impl Params,
        (likely, most): (usize, usize),
    ) -> Result<Self, Trouble> {
        let (mut cells, mut text) = (Vec::new(), Vec::new());
        let (mut width, mut count) = (1, 0);
        connection.each(sql, params, |row| {
            if count % YIELD_EVERY == YIELD_EVERY - 1 && lock.must_yield() {
                return Err(Trouble::Busy);
            }
            if count == 0 {
                width = row.as_ref().column_count();
                cells.reserve(likely * width);
                text.reserve(likely * 1_024);
            }
            for index in 0..width {
                cells.push(match row.get_ref(index)? {
                    ValueRef::Null => Cell::Null,
                    ValueRef::Integer(number) => Cell::Number(number),
                    ValueRef::Text(bytes) => {
                        text.extend_from_slice(bytes);
                        Cell::Text(text.len() - bytes.len()..text.len())
                    }
                    _ => Cell::Other,
                });
            }
            count += 1;
            Ok(count < most)
        })?;
        Ok(Self { width, cells, text })
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Cells<'_>> {
        self.cells.chunks_exact(self.width).map(|cells| Cells { cells, text: &self.text })
    }
}

/// One row of a result. Each reader gives none for a value that is not as we would write it.
pub(super) struct Cells<'a> {
    cells: &'a [Cell],
    text: &'a [u8],
}

impl Cells<'_> {
    /// The row's id, or the change's number.
    pub fn id(&self) -> i64 {
        self.number(0).unwrap_or(0)
    }

    pub fn row(&self, dialect: Dialect, elsewhere: &[i64]) -> Option<Row> {
        let tie = match self.cells[1] {
            Cell::Null => None,
            _ => {
                let (pid, boot) = (self.number(1)?.try_into().ok()?, self.number(3)?);
                let (start, namespace) = (self.number(2)?, self.number(4)?);
                Some(Tie { pid, start, boot, namespace, elsewhere: elsewhere.contains(&boot) })
            }
        };
        let record = self.record(12, dialect)?;
        Some(Row {
            id: self.id(),
            tie,
            key: self.key(5)?,
            revision: counter(self.number(6)?)?,
            stale_at: self.number(7)?,
            expires_at: self.number(8)?,
            needs_since: self.json(9)?,
            commit: self.text(10)?.map(str::to_owned),
            extra: self.json(11)?,
            // The session is worth more than its name or its times.
            timing: Timing::of(&record, self.json(13)),
            label: self.json(14).flatten(),
            record,
        })
    }

    pub fn ended(&self, dialect: Dialect) -> Option<Ended> {
        let pid = self.number(6).and_then(|pid| pid.try_into().ok());
        let row = Row {
            id: self.id(),
            key: self.key(1)?,
            tie: pid.map(|pid| Tie { pid, start: 0, boot: 0, namespace: 0, elsewhere: false }),
            revision: counter(self.number(7)?)?,
            stale_at: 0,
            expires_at: 0,
            needs_since: Arc::default(),
            commit: None,
            timing: self.json(8)?,
            label: self.json(9).flatten(),
            extra: self.json(10),
            record: self.record(11, dialect)?,
        };
        let (is_unseen, has_died) = (self.number(3)? != 0, self.number(4)? != 0);
        Some(Ended { row, forget_at: self.number(2)?, is_unseen, has_died, ending: self.json(5)? })
    }

    /// The boot of the row's process.
    pub fn boot(&self) -> Option<i64> {
        self.number(3)
    }

    /// An event or a cause that only a later release knows is passed over.
    pub fn change(&self, dialect: Dialect) -> Option<Logged> {
        let (cause, amends) = (self.text(2)?, self.text(1)? == Some(AMENDED));
        let event = if amends { Some(Event::Ended) } else { self.text(1)??.parse().ok() };
        // The first release writes no outcome, and of its ends only a deliberate one tells any.
        let is_plain = self.text(6) == Some(None) && cause == Some(Cause::End.as_str());
        let plain = is_plain.then_some(Ending { outcome: Outcome::Ok, basis: Basis::Inferred });
        Some(Logged {
            event: event.filter(|&event| event != Event::Hello)?,
            amends,
            ending: plain.or_else(|| self.json(6)),
            cause: cause.and_then(|name| name.parse().ok()),
            beat: cause == Some(BEAT),
            new_needs: self.number(3)?.try_into().ok()?,
            key: self.text(4)?.map(Arc::from),
            record: self.record(5, dialect)?,
        })
    }

    fn key(&self, index: usize) -> Option<Option<Arc<str>>> {
        Some(self.text(index)??.strip_prefix("key:").map(Arc::from))
    }

    fn number(&self, index: usize) -> Option<i64> {
        if let Cell::Number(number) = self.cells[index] { Some(number) } else { None }
    }

    fn text(&self, index: usize) -> Option<Option<&str>> {
        match &self.cells[index] {
            Cell::Null => Some(None),
            Cell::Text(range) => str::from_utf8(&self.text[range.clone()]).ok().map(Some),
            _ => None,
        }
    }

    fn json<T: serde::de::DeserializeOwned>(&self, index: usize) -> Option<T> {
        serde_json::from_str(self.text(index)?.unwrap_or("null")).ok()
    }

    fn record(&self, index: usize, dialect: Dialect) -> Option<Arc<Record>> {
        Some(Arc::new(Record { dialect, ..self.json(index)? }))
    }
}

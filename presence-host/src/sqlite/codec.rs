//! Rows and changes as columns.

use std::sync::Arc;

use presence_core::{
    __private::{
        store::{Logged, Lookup, Row, Tie},
        write_record,
    },
    Dialect, Event, Record, Timestamp,
};
use rusqlite::types::ValueRef;

use super::trouble::Trouble;

/// The statement that selects what [`row`] reads.
macro_rules! select_rows {
    ($rest:literal) => {
        concat!(
            "SELECT pid, pid_start, pid_boot, pid_namespace, id, address, revision, stale_at,
             expires_at, needs_since, commit_id, extra, record FROM sessions ",
            $rest
        )
    };
}
pub(super) use select_rows;

type Columns<'a> = rusqlite::Row<'a>;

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

pub(super) fn times_text(times: &[Timestamp]) -> Result<String, Trouble> {
    Ok(serde_json::to_string(times)?)
}

fn text<'a>(columns: &'a Columns<'_>, index: usize) -> Result<Option<&'a str>, Trouble> {
    match columns.get_ref(index)? {
        ValueRef::Null => Ok(None),
        value => value.as_str().map(Some).map_err(|_| Trouble::damaged("a column is not text")),
    }
}

fn json<T: serde::de::DeserializeOwned>(columns: &Columns<'_>, index: usize) -> Result<T, Trouble> {
    Ok(serde_json::from_str(text(columns, index)?.unwrap_or("null"))?)
}

fn record(columns: &Columns<'_>, index: usize, dialect: Dialect) -> Result<Arc<Record>, Trouble> {
    Ok(Arc::new(Record { dialect, ..json(columns, index)? }))
}

/// A number that only counts up, which damage must not be able to overflow.
pub(super) fn counter(columns: &Columns<'_>, index: usize) -> Result<u64, Trouble> {
    let number: i64 = columns.get(index)?;
    let sane = u64::try_from(number).ok().filter(|&number| number < 1 << 62);
    sane.ok_or_else(|| Trouble::damaged("a counter is out of range"))
}

pub(super) fn tie(columns: &Columns<'_>) -> Result<Option<Tie>, Trouble> {
    let Some(pid) = columns.get(0)? else { return Ok(None) };
    Ok(Some(Tie { pid, start: columns.get(1)?, boot: columns.get(2)?, namespace: columns.get(3)? }))
}

pub(super) fn row(columns: &Columns<'_>, dialect: Dialect) -> Result<Row, Trouble> {
    Ok(Row {
        tie: tie(columns)?,
        id: columns.get(4)?,
        key: text(columns, 5)?.and_then(|address| address.strip_prefix("key:")).map(Arc::from),
        revision: counter(columns, 6)?,
        stale_at: columns.get(7)?,
        expires_at: columns.get(8)?,
        needs_since: json(columns, 9)?,
        commit: columns.get(10)?,
        extra: json(columns, 11)?,
        record: record(columns, 12, dialect)?,
    })
}

pub(super) const SELECT_CHANGES: &str =
    "SELECT seq, event, cause, new_needs, key, record FROM journal WHERE seq > ? ORDER BY seq";

/// An event or a cause that only a later release knows is passed over.
pub(super) fn change(
    columns: &Columns<'_>,
    dialect: Dialect,
) -> Result<(u64, Option<Logged>), Trouble> {
    let seq = counter(columns, 0)?;
    let event = text(columns, 1)?.and_then(|name| name.parse().ok());
    let Some(event) = event.filter(|&event| event != Event::Hello) else { return Ok((seq, None)) };
    let change = Logged {
        event,
        cause: text(columns, 2)?.and_then(|name| name.parse().ok()),
        new_needs: columns.get(3)?,
        key: text(columns, 4)?.map(Arc::from),
        record: record(columns, 5, dialect)?,
    };
    Ok((seq, Some(change)))
}

//! Reads nodes through `read.lua`, and checks what they hold.

use std::sync::LazyLock;

use presence_core::{__private::remote::Note, Dialect, Timestamp};
use presence_host::__private::FORMAT;
use redis::{Connection, RedisResult, Script};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::keys;
use crate::{
    limits::{MACHINE_BYTES, MACHINE_ROWS, ROW_BYTES},
    news::{NO_LIST, Row, Trouble, check_format, nonsense},
};

const SOURCE: &str = include_str!("read.lua");
static READ: LazyLock<Script> = LazyLock::new(|| Script::new(SOURCE));

/// How far a node's rows have come.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub epoch: String,
    pub seq: u32,
}

/// Its times are the engine's, in epoch milliseconds.
pub struct Head {
    pub place: Place,
    pub at: i64,
    pub until: i64,
    /// The machine's clock less the engine's.
    pub skew: i64,
}

type Bytes = Vec<u8>;

/// One node as the script gave it.
pub struct Page {
    pub kind: String,
    pub head: Vec<Bytes>,
    pub rows: Vec<(Bytes, Bytes)>,
}

#[derive(Deserialize)]
struct Stored<'a> {
    now: Timestamp,
    #[serde(borrow)]
    entry: &'a RawValue,
    #[serde(default)]
    note: Note,
}

/// The engine's time, and the pages of the first of these nodes: at least one.
pub fn read(connection: &mut Connection, nodes: &[(&str, Place)]) -> RedisResult<(i64, Vec<Page>)> {
    let mut call = redis::cmd("EVALSHA_RO");
    call.arg(READ.get_hash()).arg(3 * nodes.len());
    nodes.iter().for_each(|(node, _)| _ = call.arg(&keys::of(node)));
    call.arg((ROW_BYTES, MACHINE_ROWS, MACHINE_BYTES, FORMAT.split('.').next()));
    nodes.iter().for_each(|(_, place)| _ = call.arg((&place.epoch, place.seq)));
    type Answer = (i64, Vec<(String, Vec<Bytes>, Vec<(Bytes, Bytes)>)>);
    let (now, pages) = match call.query::<Answer>(connection) {
        Err(error) if error.code() == Some("NOSCRIPT") => {
            redis::cmd("SCRIPT").arg("LOAD").arg(SOURCE).exec(connection)?;
            call.query(connection)
        }
        answer => answer,
    }?;
    Ok((now, pages.into_iter().map(|(kind, head, rows)| Page { kind, head, rows }).collect()))
}

impl Page {
    /// None if the engine has nothing of this node.
    pub fn head(&self) -> Result<Option<Head>, Trouble> {
        let texts: Vec<_> = self.head.iter().map(|it| String::from_utf8_lossy(it)).collect();
        let [format, epoch, seq, at, until, skew] = &texts[..] else {
            return if self.kind == "absent" { Ok(None) } else { Err(NO_LIST.into()) };
        };
        check_format(format)?;
        // Small enough that no sum of them overflows.
        let time = |text: &str| text.parse::<i64>().ok().filter(|it| it.unsigned_abs() < 1 << 50);
        let head = || {
            let place = Place { epoch: epoch.to_string(), seq: seq.parse().ok()? };
            let head = Head { place, at: time(at)?, until: time(until)?, skew: time(skew)? };
            (!epoch.is_empty()).then_some(head)
        };
        head().map(Some).ok_or(NO_LIST.into())
    }

    pub fn is_whole(&self) -> bool {
        self.kind == "whole"
    }

    /// Its rows, and the refs that it has removed.
    pub fn rows(self, machine: &str, dialect: Dialect) -> Result<(Vec<Row>, Vec<String>), Trouble> {
        match &*self.kind {
            "whole" | "changed" => {}
            "large" => {
                let (row, all) = (ROW_BYTES >> 10, MACHINE_BYTES >> 20);
                return Err(format!(
                    "it is over a limit of {MACHINE_ROWS} rows, {row} KiB a row or {all} MiB"
                ));
            }
            _ => return Err(NO_LIST.into()),
        }
        let (mut rows, mut removed) = (Vec::new(), Vec::new());
        for (session, text) in self.rows {
            if text.is_empty() {
                removed.push(String::from_utf8_lossy(&session).into_owned());
                continue;
            }
            let Stored { now, entry, note } = serde_json::from_slice(&text).map_err(nonsense)?;
            let row = Row::read(entry, |_| note, now, (machine, dialect))?;
            if row.entry.record.session.as_bytes() != session {
                return Err("it keeps a row under another's ref".into());
            }
            rows.push(row);
        }
        Ok((rows, removed))
    }
}

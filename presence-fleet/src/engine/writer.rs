//! Writes this machine's node, through `push.lua`.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use presence_core::{__private::remote::Note, Entry, Timestamp};
use presence_host::__private::{FORMAT, random};
use redis::{Connection, RedisResult, Script};
use serde::Serialize;

use super::{
    keys::{self, BELL},
    link::{PATIENCE, Servers, be_patient, check_open},
};
use crate::{
    limits::KEEP,
    news::{Trouble, wall_clock},
};

static PUSH: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("push.lua")));

/// How late a push may arrive. It is less than we wait, so none lands after we have given it up.
const LATEST: Duration = Duration::from_secs(2);
/// Both times grow by a millisecond for so many bytes, so that a slow link can carry a large table.
const BYTES_PER_MS: usize = 50;

/// What is stored under a ref.
#[derive(Serialize)]
struct Stored<'a> {
    now: Timestamp,
    entry: &'a Entry,
    note: Note,
}

/// The rows to write, and the refs to remove.
pub struct Push<'a> {
    pub is_whole: bool,
    pub now: Timestamp,
    pub entries: &'a [Entry],
    pub removed: &'a [String],
    pub lease: Duration,
}

pub struct Writer<'a> {
    servers: &'a mut Servers,
    connection: Connection,
    owner: &'a str,
    epoch: String,
    seq: u64,
    /// The engine's time in its last answer, and when that came.
    clock: (i64, Instant),
}

/// Asks whether this owner may write the node, and changes nothing.
pub fn check(connection: &mut Connection, node: &str, owner: &str) -> RedisResult<(String, i64)> {
    PUSH.key(&keys::of(node)).arg(&["check", node, owner]).invoke(connection)
}

/// Why the script refused.
pub fn refusal(verdict: &str, name: &str) -> Option<Trouble> {
    match verdict {
        "ok" => None,
        "taken" => Some(format!("another machine is online as {name}; each needs its own --name")),
        "late" => Some("the link is too slow".into()),
        _ => Some("the engine has lost this machine's rows".into()),
    }
}

impl<'a> Writer<'a> {
    pub fn connect(servers: &'a mut Servers, owner: &'a str) -> Result<Self, Trouble> {
        let node = servers.settings.node();
        let (mut connection, (verdict, now)) =
            servers.connect(PATIENCE, |connection| check(connection, &node, owner))?;
        let clock = (now, Instant::now());
        refusal(&verdict, &servers.settings.name).map_or(Ok(()), Err)?;
        servers.learn_cluster(&mut connection);
        Ok(Self { servers, connection, owner, epoch: String::new(), seq: 0, clock })
    }

    /// After any failure, connect again and start with a whole push. There is no outbox.
    pub fn push(&mut self, push: &Push<'_>) -> Result<(), Trouble> {
        if push.is_whole {
            let epoch = u64::from_le_bytes(random().map_err(|error| error.to_string())?);
            (self.epoch, self.seq) = (format!("{epoch:016x}"), 0);
        }
        let (verdict, now) = self.send(push).map_err(|error| self.servers.explain(&error))?;
        self.clock = (now, Instant::now());
        refusal(&verdict, &self.servers.settings.name).map_or(Ok(()), Err)?;
        self.seq += u64::from(!push.is_whole && push.entries.len() + push.removed.len() > 0);
        Ok(())
    }

    pub fn check_open(&mut self) -> Result<(), Trouble> {
        check_open(&mut self.connection).map_err(|error| self.servers.explain(&error))
    }

    fn send(&mut self, push: &Push<'_>) -> RedisResult<(String, i64)> {
        let store = |entry: &'_ Entry| {
            let stored = Stored { now: push.now, entry, note: Note::of(entry) };
            (entry.record.session.clone(), serde_json::to_vec(&stored).unwrap_or_default())
        };
        let gone = push.removed.iter().map(|session| (session.clone(), Vec::new()));
        let rows: Vec<_> = push.entries.iter().map(store).chain(gone).collect();
        let bytes: usize = rows.iter().map(|(_, row)| row.len()).sum();
        let allowance = Duration::from_millis((bytes / BYTES_PER_MS) as u64);
        let deadline =
            self.clock.0 + (self.clock.1.elapsed() + LATEST + allowance).as_millis() as i64;
        be_patient(&self.connection, PATIENCE + allowance)?;
        let (node, mode) = (self.servers.settings.node(), ["change", "replace"]);
        PUSH.key(&keys::of(&node))
            .arg(&[mode[usize::from(push.is_whole)], &node, self.owner, &self.epoch])
            .arg((self.seq, push.lease.as_millis() as u64, wall_clock().as_millis(), deadline))
            .arg((FORMAT, BELL, KEEP.as_millis() as u64))
            .arg(rows)
            .invoke(&mut self.connection)
    }
}

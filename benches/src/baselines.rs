//! The same work without this library.

use std::fs::File;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::timing::{Result, timed};

/// Structs of plain strings, which check nothing but the shape.
macro_rules! shapes {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),+ })+) => {$(
        #[derive(Serialize, Deserialize)]
        struct $name { $($(#[$meta])* $field: $type),+ }
    )+};
}

shapes! {
    Alias { value: String, context: String }
    Agent {
        r#ref: Option<String>, slug: Option<String>, name: Option<String>, origin: Option<String>,
        definition_revision: Option<String>, aliases: Vec<Alias>
    }
    Remote { provider: String, url: String }
    Repository { root: String, name: String, remote: Option<Remote> }
    Checkout { path: String, branch: Option<String>, linked_worktree: bool }
    Need { action: String, reason: Option<String> }
    Record {
        agent: Agent, harness: String, repository: Repository, checkout: Checkout,
        spell: Option<String>, task: Option<String>, message: Option<String>, status: String,
        needs_you: Vec<Need>,
        #[serde(skip_deserializing)] session: &'static str,
        #[serde(skip_deserializing)] started_at: &'static str,
        #[serde(skip_deserializing)] reported_at: &'static str,
        #[serde(skip_deserializing)] ended_at: Option<&'static str>,
        #[serde(skip_deserializing)] stale: bool
    }
}

/// Parses a report into a struct, and serializes it with the fields that make it a record.
pub fn parse_and_serialize(body: &str) -> Result<Vec<u8>> {
    let time = "2027-12-04T03:01:14.731Z";
    let mut record: Record = serde_json::from_str(body)?;
    record.session = "arcane:session:01a2b3c4-d5e6-7f01-9234-56789abcdef0";
    (record.started_at, record.reported_at) = (time, time);
    let mut text = Vec::with_capacity(1024);
    serde_json::to_writer(&mut text, &record)?;
    Ok(text)
}

/// Lock, read a row, write it, append an event and trim, with the shared store's settings and
/// no JSON work.
pub fn sqlite(bodies: &[&str]) -> Result<()> {
    let database = Connection::open("bare.db")?;
    database.execute_batch(
        "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA journal_mode = TRUNCATE;
         CREATE TABLE sessions (key TEXT NOT NULL UNIQUE, revision INTEGER, record TEXT);
         CREATE TABLE journal (seq INTEGER PRIMARY KEY, record TEXT)",
    )?;
    File::create("bare.lock")?;
    let row = |(n, body): (usize, &&str)| {
        Ok((format!("/srv/o-{n:05}"), String::from_utf8(parse_and_serialize(body)?)?))
    };
    let rows: Vec<_> = bodies.iter().enumerate().map(row).collect::<Result<_>>()?;
    let statement = |sql| database.prepare_cached(sql);
    timed(&rows, |(key, record)| {
        let lock = File::open("bare.lock")?;
        lock.lock()?;
        statement("BEGIN")?.execute([])?;
        let previous: Option<(i64, String)> =
            statement("SELECT revision, record FROM sessions WHERE key = ?")?
                .query_row([key], |row| row.try_into())
                .optional()?;
        statement(
            "INSERT INTO sessions VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET revision = ?2, record = ?3",
        )?
        .execute(params![
            key,
            previous.map_or(1, |(revision, _)| revision + 1),
            record
        ])?;
        statement("INSERT INTO journal (record) VALUES (?)")?.execute([record])?;
        statement("DELETE FROM journal WHERE seq <= ?")?
            .execute([database.last_insert_rowid() - 4096])?;
        statement("COMMIT")?.execute([])?;
        Ok(lock.unlock()?)
    })
}

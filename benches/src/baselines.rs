//! The same work without this library.

use std::fs::File;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::{Result, timed};

#[derive(Serialize, Deserialize)]
struct Report {
    status: String,
    harness: String,
    agent: presence_host::Agent,
    repository: presence_host::Repository,
    checkout: presence_host::Checkout,
    spell: Option<String>,
    task: Option<String>,
    message: Option<String>,
    needs_you: Vec<presence_host::Need>,
}

/// Parses a report into a struct, and serializes it with the fields that make it a record.
pub fn parse_and_serialize(body: &str) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Record {
        session: &'static str,
        #[serde(flatten)]
        report: Report,
        started_at: &'static str,
        reported_at: &'static str,
        ended_at: Option<&'static str>,
        stale: bool,
    }
    let time = "2027-12-04T03:01:14.731Z";
    let record = Record {
        session: "arcane:session:01a2b3c4-d5e6-7f01-9234-56789abcdef0",
        report: serde_json::from_str(body)?,
        started_at: time,
        reported_at: time,
        ended_at: None,
        stale: false,
    };
    let mut text = Vec::with_capacity(1024);
    serde_json::to_writer(&mut text, &record)?;
    Ok(text)
}

/// Lock, read a row, write it, append an event and trim, with the shared store's settings and
/// no JSON work.
pub fn sqlite(bodies: &[&str]) -> Result<()> {
    let database = Connection::open("bare.db")?;
    database.execute_batch(
        "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA journal_mode = DELETE;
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

//! The store's operations in SQL. Writes name their columns, so a newer minor format's survive.

use std::sync::Arc;

use presence_core::{
    __private::{
        retention::{MAX_ENDED_KEYS, Mark, forget_before, trim_in_batches},
        store::{Identity, Logged, Lookup, Occasion, Row, Tie, Txn},
    },
    Code, Dialect, Error, Record, Result, Timestamp,
};
use rusqlite::{Params, params};

use super::{
    codec::{self, select_rows},
    database::{Database, Meta},
    format::FORMAT,
    trouble::{MAKE_WRITABLE, Trouble},
};

/// Whose transactions these are.
pub(super) struct Client {
    pub dialect: Dialect,
    /// The binding and its version, as rows name their reporter.
    pub reporter: String,
}

pub(super) struct SqlTxn<'a> {
    client: &'a Client,
    database: &'a Database,
    pub meta: Meta,
    now: Timestamp,
    /// The mark of the next change, once it has been looked up.
    next: Option<Mark>,
    /// The record last written: a report writes the same one to its row and to the journal.
    written: Option<(Arc<Record>, String)>,
    /// What is behind the error that the rules are passing up.
    pub trouble: Option<Trouble>,
}

impl<'a> SqlTxn<'a> {
    pub fn begin(
        client: &'a Client,
        database: &'a Database,
        now: Timestamp,
    ) -> Result<Self, Trouble> {
        let meta = database.begin()?;
        Ok(Self { client, database, meta, now, next: None, written: None, trouble: None })
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Trouble>) -> Result<T> {
        work(self).map_err(|trouble| {
            self.trouble = Some(trouble);
            Error::new(Code::StoreUnavailable, None, "the store failed")
        })
    }

    /// Reads the first `most` rows of a query.
    pub fn select<T>(
        &self,
        sql: &str,
        params: impl Params,
        most: usize,
        read: impl Fn(&rusqlite::Row<'_>) -> Result<T, Trouble>,
    ) -> Result<Vec<T>, Trouble> {
        let mut statement = self.database.connection.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        let mut found = Vec::new();
        while found.len() < most
            && let Some(columns) = rows.next()?
        {
            found.push(read(columns)?);
        }
        Ok(found)
    }

    fn select_rows(&mut self, sql: &str, params: impl Params) -> Result<Vec<Row>> {
        let dialect = self.client.dialect;
        self.attempt(|txn| txn.select(sql, params, usize::MAX, |row| codec::row(row, dialect)))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<(), Trouble> {
        if !self.database.writable {
            return Err(Trouble::unavailable("it is read-only", MAKE_WRITABLE));
        }
        self.database.connection.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn text_of(&mut self, record: &Arc<Record>) -> Result<String, Trouble> {
        match self.written.take() {
            Some((written, text)) if Arc::ptr_eq(&written, record) => Ok(text),
            _ => codec::record_text(record),
        }
    }

    fn next(&mut self) -> Result<Mark, Trouble> {
        if let Some(next) = self.next {
            return Ok(next);
        }
        let sql = "SELECT seq, bytes_before + bytes FROM journal ORDER BY seq DESC";
        let last =
            self.select(sql, [], 1, |row| Ok((codec::counter(row, 0)?, codec::counter(row, 1)?)))?;
        let (seq, offset) = last.first().copied().unwrap_or((self.meta.last_seq.max(0) as u64, 0));
        Ok(*self.next.insert(Mark { seq: seq + 1, at: self.now, offset }))
    }

    fn resize(&mut self, by: i64) -> Result<(), Trouble> {
        self.meta.sessions = self.meta.sessions.saturating_add(by);
        self.execute("UPDATE meta SET sessions = ?", [self.meta.sessions])
    }

    fn write_row(
        &mut self,
        row: &Row,
        previous: Option<&Row>,
        reported: bool,
    ) -> Result<(), Trouble> {
        let client = self.client;
        let reporter = reported.then_some(&client.reporter);
        let record = self.text_of(&row.record)?;
        let extra = row.extra.as_ref().map(serde_json::to_string).transpose()?;
        let since = codec::times_text(&row.needs_since)?;
        let (revision, due) = (row.revision as i64, row.due());
        let state =
            params![revision, row.stale_at, row.expires_at, since, row.commit, extra, record];
        let mut id = row.id;
        if previous.is_some() {
            self.execute(
                "UPDATE sessions SET revision = ?, stale_at = ?, expires_at = ?, needs_since = ?,
                 commit_id = ?, extra = ?, record = ?, reporter = coalesce(?, reporter)
                 WHERE id = ?",
                &*[state, params![reporter, id]].concat(),
            )?;
            // An early `due` costs one needless look, and spares frequent reports the index's page.
            let slack = if reported { due.saturating_sub(self.now.as_millis()) / 8 } else { 0 };
            self.execute(
                "UPDATE sessions SET due = ?2 WHERE id = ?3 AND due NOT BETWEEN ?1 AND ?2",
                [due - slack, due, id],
            )?;
        } else {
            let address = codec::address(row.address());
            self.execute(
                "INSERT INTO sessions (revision, stale_at, expires_at, needs_since, commit_id,
                 extra, record, due, reporter, address, session) VALUES (?,?,?,?,?,?,?,?,?,?,?)",
                &*[state, params![due, reporter, address, row.record.session]].concat(),
            )?;
            id = self.database.connection.last_insert_rowid();
            self.resize(1)?;
        }
        if let Some(tie) = row.tie.filter(|&tie| previous.is_none_or(|it| it.tie != Some(tie))) {
            self.execute(
                "UPDATE sessions SET pid = ?, pid_start = ?, pid_boot = ?, pid_namespace = ?
                 WHERE id = ?",
                params![tie.pid, tie.start, tie.boot, tie.namespace, id],
            )?;
        }
        // To the second, so that a burst of reports writes this page once.
        let second = self.now.as_millis() / 1_000;
        if reported && self.database.noted_in.replace(second) != second {
            self.execute(
                "INSERT INTO reporters (reporter, format, last_seen) VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET last_seen = ?3 WHERE last_seen / 1000 != ?3 / 1000",
                params![client.reporter, FORMAT.0, self.now.as_millis()],
            )?;
        }
        Ok(())
    }

    /// The first change that is kept, and whether any comes before it.
    fn first_kept(&mut self) -> Result<(u64, bool), Trouble> {
        let next = self.next()?;
        let sql = "SELECT seq, at, bytes_before FROM journal ORDER BY seq";
        let mut statement = self.database.connection.prepare_cached(sql)?;
        let mut rows = statement.query([])?;
        let mut any_outlived = false;
        while let Some(row) = rows.next()? {
            let at = Timestamp::from_millis(row.get(1)?).unwrap_or_default();
            let mark = Mark { seq: codec::counter(row, 0)?, at, offset: codec::counter(row, 2)? };
            if !mark.outlived(&next) {
                return Ok((mark.seq, any_outlived));
            }
            any_outlived = true;
        }
        Ok((next.seq, any_outlived))
    }
}

impl Txn for SqlTxn<'_> {
    fn identity(&self) -> Identity {
        self.meta.identity
    }

    fn writable(&self) -> bool {
        self.database.writable
    }

    fn find(&mut self, lookup: Lookup<'_>) -> Result<Option<Row>> {
        let sql = match lookup {
            Lookup::Session(_) => select_rows!("WHERE session = ?"),
            Lookup::Key(_) | Lookup::Path(_) => select_rows!("WHERE address = ?"),
        };
        Ok(self.select_rows(sql, [codec::address(lookup)])?.pop())
    }

    fn rows(&mut self) -> Result<Vec<Row>> {
        self.select_rows(select_rows!("ORDER BY id"), [])
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.meta.sessions.max(0) as usize)
    }

    fn next_due(&mut self) -> Result<Option<i64>> {
        let sql = "SELECT due FROM sessions ORDER BY due";
        self.attempt(|txn| Ok(txn.select(sql, [], 1, |row| Ok(row.get(0)?))?.pop()))
    }

    fn due(&mut self) -> Result<Vec<Row>> {
        self.select_rows(select_rows!("WHERE due <= ?"), [self.now.as_millis()])
    }

    fn ties(&mut self) -> Result<Vec<Tie>> {
        let sql = "SELECT DISTINCT pid, pid_start, pid_boot, pid_namespace FROM sessions
                   WHERE pid IS NOT NULL";
        let ties = self.attempt(|txn| txn.select(sql, [], usize::MAX, codec::tie))?;
        Ok(ties.into_iter().flatten().collect())
    }

    fn tied(&mut self, tie: Tie) -> Result<Vec<Row>> {
        self.select_rows(
            select_rows!(
                "WHERE pid = ? AND pid_start = ? AND pid_boot = ? AND pid_namespace = ? ORDER BY id"
            ),
            params![tie.pid, tie.start, tie.boot, tie.namespace],
        )
    }

    fn put(&mut self, row: Row, previous: Option<&Row>, why: Occasion) -> Result<()> {
        self.attempt(|txn| txn.write_row(&row, previous, why == Occasion::Reported))
    }

    fn remove(&mut self, row: &Row) -> Result<()> {
        self.attempt(|txn| {
            txn.execute("DELETE FROM sessions WHERE id = ?", [row.id])?;
            txn.resize(-1)
        })
    }

    fn note_ended(&mut self, key: u64) -> Result<()> {
        self.attempt(|txn| {
            let sql = "INSERT OR REPLACE INTO ended (key_hash, at) VALUES (?, ?)";
            txn.execute(sql, [key as i64, txn.now.as_millis()])?;
            let sql = "DELETE FROM ended WHERE id <= last_insert_rowid() - ?";
            txn.execute(sql, [MAX_ENDED_KEYS as i64])
        })
    }

    fn forget_ended(&mut self, key: u64) -> Result<()> {
        self.attempt(|txn| txn.execute("DELETE FROM ended WHERE key_hash = ?", [key as i64]))
    }

    fn has_ended(&mut self, key: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM ended WHERE key_hash = ? AND at >= ?";
        let wanted = [key as i64, forget_before(self.now)];
        self.attempt(|txn| Ok(!txn.select(sql, wanted, 1, |_| Ok(()))?.is_empty()))
    }

    fn span(&mut self) -> Result<(u64, u64)> {
        self.attempt(|txn| {
            let next = txn.next()?.seq;
            let sql = "SELECT seq FROM journal ORDER BY seq";
            let first = txn.select(sql, [], 1, |row| codec::counter(row, 0))?.pop();
            Ok((first.unwrap_or(next).saturating_sub(1), next - 1))
        })
    }

    fn append(&mut self, change: Logged) -> Result<()> {
        self.attempt(|txn| {
            let mark = txn.next()?;
            let record = txn.text_of(&change.record)?;
            let key = change.key.as_deref();
            let bytes = (record.len() + key.map_or(0, str::len)) as u64;
            txn.execute(
                "INSERT INTO journal (seq, at, bytes_before, bytes, event, cause, new_needs, key,
                 record) VALUES (?,?,?,?,?,?,?,?,?)",
                params![
                    mark.seq as i64,
                    mark.at.as_millis(),
                    mark.offset as i64,
                    bytes as i64,
                    change.event.as_str(),
                    change.cause.map(|cause| cause.as_str()),
                    change.new_needs,
                    key,
                    record,
                ],
            )?;
            txn.next = Some(Mark { seq: mark.seq + 1, offset: mark.offset + bytes, ..mark });
            txn.written = Some((change.record, record));
            Ok(())
        })
    }

    fn read(&mut self, after: u64, most: usize) -> Result<Vec<(u64, Option<Logged>)>> {
        let dialect = self.client.dialect;
        self.attempt(|txn| {
            let read = |row: &rusqlite::Row<'_>| codec::change(row, dialect);
            txn.select(codec::SELECT_CHANGES, [after as i64], most, read)
        })
    }

    fn trim(&mut self) -> Result<()> {
        self.attempt(|txn| {
            let (kept, any_outlived) = txn.first_kept()?;
            if any_outlived {
                let kept = trim_in_batches(kept, txn.next()?.seq);
                txn.execute("DELETE FROM journal WHERE seq < ?", [kept as i64])?;
                if kept == txn.next()?.seq {
                    txn.execute("UPDATE meta SET last_seq = ?", [kept as i64 - 1])?;
                }
            }
            Ok(())
        })
    }
}

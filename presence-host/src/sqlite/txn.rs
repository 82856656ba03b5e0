//! One transaction, as the core sees it. `rows`, `journal` and `history` have the large tables' SQL.

use std::{collections::VecDeque, sync::Arc};

use presence_core::{
    __private::{
        retention::{MAX_ENDED_KEYS, Mark, forget_before},
        store::{Ended, Identity, Letter, Logged, Lookup, Occasion, Past, Row, Tie, Txn},
    },
    Code, Dialect, Error, Record, Result, Timestamp,
};
use rusqlite::{Connection, Params, params};

use super::{
    codec::{self, Select, select_rows},
    database::{Database, Meta, Tenure},
    folder::Folder,
    format::FORMAT,
    lock::Lock,
    sql::Sql,
    trouble::{MAKE_WRITABLE, Trouble},
};

/// Whose transactions these are.
pub(super) struct Client {
    pub dialect: Dialect,
    /// The binding and its version, as rows name their reporter.
    pub reporter: String,
}

/// The terms on which a transaction runs.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub now: Timestamp,
    pub tenure: Tenure,
    /// Whether it is to write. It may hold the exclusive lock only to create the database.
    pub writes: bool,
    pub in_haste: bool,
    pub lock: &'a Lock,
    /// The database as the transaction found it.
    pub stamp: Option<u64>,
}

/// What is left to do once a transaction has committed.
#[derive(Default)]
pub(super) struct Sequel {
    pub must_disconnect: bool,
    /// The inbox's files that are applied.
    pub delivered: Vec<String>,
    /// Whether it went to the end of an inbox that had letters.
    pub emptied: bool,
    /// Why the last letter that was refused was refused.
    pub refusal: Option<Error>,
    /// The ids of rows that a write should set aside.
    pub unreadable: Vec<i64>,
    /// What was in those that it did.
    pub set_aside: Vec<serde_json::Value>,
}

pub(super) struct SqlTxn<'a> {
    pub client: &'a Client,
    pub folder: &'a Folder,
    pub database: &'a Database,
    terms: Terms<'a>,
    pub meta: Meta,
    pub now: Timestamp,
    is_open: bool,
    /// The mark of the next change, once it has been looked up.
    pub next: Option<Mark>,
    /// The record last written: a report writes the same one to its row and to the journal.
    pub written: Option<(Arc<Record>, String)>,
    pub has_letters: bool,
    /// The names of the letters that are not done with, once they have been listed.
    pub letters: Option<VecDeque<String>>,
    /// Who sent the letter that is being applied.
    pub sender: Option<String>,
    pub sequel: Sequel,
    /// What is behind the error that the rules are passing up.
    pub trouble: Option<Trouble>,
}

impl<'a> SqlTxn<'a> {
    pub fn begin(
        client: &'a Client,
        folder: &'a Folder,
        database: &'a Database,
        terms: Terms<'a>,
    ) -> Result<Self, Trouble> {
        let (has_letters, writes) =
            (folder.inbox.has_letters()?, terms.writes && database.writable);
        // So that the inbox is not applied only to find at the end that an SQLite client reads.
        database.run(if writes && has_letters { "BEGIN EXCLUSIVE" } else { "BEGIN" }, [])?;
        let mut meta = database.meta()?;
        if writes {
            meta = database.upgrade(folder, meta, terms.in_haste)?;
        }
        let (next, written, letters, sender, sequel, trouble) = Default::default();
        let (now, is_open) = (terms.now, true);
        Ok(Self {
            client,
            folder,
            database,
            terms,
            meta,
            now,
            is_open,
            next,
            written,
            has_letters,
            letters,
            sender,
            sequel,
            trouble,
        })
    }

    pub fn commit(mut self) -> Result<Sequel, Trouble> {
        if self.is_open {
            self.sequel.must_disconnect = !self.database.commit()?;
        }
        Ok(self.sequel)
    }

    pub fn source(&self) -> (&Connection, &Lock) {
        (self.database, self.terms.lock)
    }

    pub fn statement(&self, Select(first, later): Select) -> &'static str {
        if self.meta.format < FORMAT { first } else { later }
    }

    pub fn is_writing(&self) -> bool {
        self.terms.writes && self.database.writable
    }

    /// Lets writers in, once a read has copied all that it needs.
    pub fn end_read(&mut self) -> Result<(), Trouble> {
        if self.terms.tenure == Tenure::Sharing && self.is_open {
            self.sequel.must_disconnect = !self.database.commit()?;
            self.is_open = false;
            self.terms.lock.release();
        }
        Ok(())
    }

    pub fn execute(&self, sql: &str, params: impl Params) -> Result<(), Trouble> {
        if !self.is_writing() {
            return Err(Trouble::unavailable("it is read-only", MAKE_WRITABLE));
        }
        self.database.run(sql, params).map(drop)
    }

    pub fn text_of(&mut self, record: &Arc<Record>) -> Result<String, Trouble> {
        match self.written.take() {
            Some((written, text)) if Arc::ptr_eq(&written, record) => Ok(text),
            _ => codec::record_text(record),
        }
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Trouble>) -> Result<T> {
        if !self.is_open {
            return Err(Error::new(Code::Internal, None, "a read went on after it had ended"));
        }
        work(self).map_err(|trouble| {
            self.trouble = Some(trouble);
            Error::new(Code::StoreUnavailable, None, "the store failed")
        })
    }
}

impl Txn for SqlTxn<'_> {
    fn identity(&self) -> Identity {
        self.meta.identity
    }

    fn writable(&self) -> bool {
        // A glance's connection is read-only, but the store need not be.
        self.database.writable || self.terms.tenure == Tenure::Glancing
    }

    fn stamp(&self) -> Option<u64> {
        self.terms.stamp.filter(|_| !self.terms.writes)
    }

    fn tidy_at(&mut self) -> Result<Option<i64>> {
        self.attempt(|txn| match txn.database.needs_upgrade(&txn.meta)? {
            true => Ok(Some(0)),
            false => {
                let too_old_at = txn.oldest()?.map(|oldest| oldest.too_old_at());
                Ok(too_old_at.into_iter().chain(txn.history_due()?).min())
            }
        })
    }

    fn find(&mut self, lookup: Lookup<'_>) -> Result<Option<Row>> {
        let sql = match lookup {
            Lookup::Session(_) => select_rows!("WHERE session = ?"),
            Lookup::Key(_) | Lookup::Path(_) => select_rows!("WHERE address = ?"),
        };
        self.attempt(|txn| Ok(txn.select_rows(sql, [codec::address(lookup)], 1)?.pop()))
    }

    fn rows(&mut self) -> Result<Vec<Row>> {
        self.attempt(Self::all_rows)
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.meta.sessions.max(0) as usize)
    }

    fn next_due(&mut self) -> Result<Option<i64>> {
        let sql = "SELECT due FROM sessions ORDER BY due";
        let due = |row: &rusqlite::Row<'_>| Ok(row.get(0).ok());
        self.attempt(|txn| Ok(txn.database.first(sql, [], due)?.flatten()))
    }

    fn due(&mut self, most: usize) -> Result<Vec<Row>> {
        if self.next_due()?.is_none_or(|due| due > self.now.as_millis()) {
            return Ok(Vec::new());
        }
        // Only ids are sorted, and those come from the index alone.
        let sql = select_rows!("WHERE id IN (SELECT id FROM sessions WHERE due <= ?) ORDER BY id");
        self.attempt(|txn| txn.select_rows(sql, [txn.now.as_millis()], most))
    }

    fn ties(&mut self) -> Result<Vec<Tie>> {
        self.attempt(|txn| txn.all_ties())
    }

    fn tied(&mut self, tie: Tie, most: usize) -> Result<Vec<Row>> {
        let sql = select_rows!(
            "WHERE pid = ? AND pid_start = ? AND pid_boot = ? AND pid_namespace = ? ORDER BY id"
        );
        let wanted = params![tie.pid, tie.start, tie.boot, tie.namespace];
        self.attempt(|txn| txn.select_rows(sql, wanted, most))
    }

    fn hooked(&mut self, most: usize) -> Result<Vec<Row>> {
        let sql = select_rows!("WHERE extra IS NOT NULL ORDER BY id");
        self.attempt(|txn| txn.select_rows(sql, [], most))
    }

    fn put(&mut self, row: Row, previous: Option<&Row>, why: Occasion) -> Result<()> {
        self.attempt(|txn| txn.write_row(&row, previous, why == Occasion::Reported))
    }

    fn remove(&mut self, row: &Row) -> Result<()> {
        self.attempt(|txn| txn.delete_row(row.id))
    }

    fn note_ended(&mut self, key: u64) -> Result<()> {
        self.attempt(|txn| {
            let sql = "INSERT OR REPLACE INTO ended (key_hash, at) VALUES (?, ?)";
            txn.execute(sql, [key as i64, txn.now.as_millis()])?;
            let sql = "DELETE FROM ended
                       WHERE id <= (SELECT id FROM ended ORDER BY id DESC LIMIT 1 OFFSET ?)";
            txn.execute(sql, [MAX_ENDED_KEYS as i64])
        })
    }

    fn forget_ended(&mut self, key: u64) -> Result<()> {
        self.attempt(|txn| txn.execute("DELETE FROM ended WHERE key_hash = ?", [key as i64]))
    }

    fn has_ended(&mut self, key: u64) -> Result<bool> {
        let sql = "SELECT 1 FROM ended WHERE key_hash = ? AND at >= ?";
        let wanted = [key as i64, forget_before(self.now)];
        self.attempt(|txn| Ok(txn.database.value::<i64>(sql, wanted)?.is_some()))
    }

    fn keep(&mut self, ended: Ended) -> Result<()> {
        self.attempt(|txn| txn.keep_ended(&ended))
    }

    fn history(&mut self, which: Past<'_>) -> Result<Vec<Ended>> {
        self.attempt(|txn| txn.select_history(which))
    }

    fn span(&mut self) -> Result<(u64, u64)> {
        self.attempt(Self::journal_span)
    }

    fn append(&mut self, change: Logged) -> Result<()> {
        self.attempt(|txn| txn.append_change(change))
    }

    fn changes(&mut self, after: u64, most: usize) -> Result<Vec<(u64, Option<Logged>)>> {
        self.attempt(|txn| txn.changes_after(after, most))
    }

    fn trim(&mut self) -> Result<()> {
        self.attempt(|txn| txn.trim_journal().and_then(|()| txn.trim_history()))
    }

    fn has_letters(&self) -> bool {
        self.has_letters
    }

    fn next_letter(&mut self) -> Result<Option<Letter>> {
        if self.has_letters { self.attempt(Self::first_letter) } else { Ok(None) }
    }

    fn finish_letter(&mut self, refusal: Option<Error>) -> Result<()> {
        self.attempt(|txn| txn.pass_letter(refusal))
    }
}

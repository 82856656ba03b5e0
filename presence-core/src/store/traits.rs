//! What a store keeps and must be able to do. It keeps rows and a journal, and decides nothing.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    Cause, Error, Event, Record, Result, Timestamp,
    rules::{
        edit::{Sender, guest_of},
        history::Ending,
        label::Label,
        timing::Timing,
    },
};

/// A caller's key; none when the checkout's path is the key.
pub type Key = Option<Arc<str>>;

/// What hooks keep with a row. Members that a writer does not know must be left alone.
pub type Extra = serde_json::Map<String, serde_json::Value>;

/// A process, told apart from any other that has had or will have its pid. Zero means unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tie {
    /// Its pid.
    pub pid: u32,
    /// When it started, in the system's own unit.
    pub start: i64,
    /// The boot in which it started.
    pub boot: i64,
    /// The namespace in which `pid` and `start` mean something.
    pub namespace: i64,
    /// Whether the store knows that boot as another machine's. It is worked out, not kept.
    #[serde(skip)]
    pub elsewhere: bool,
}

/// One session as it is stored.
#[derive(Clone, Debug)]
pub struct Row {
    /// Its place in creation order, given by the store.
    pub id: i64,
    /// Its key.
    pub key: Key,
    /// The session.
    pub record: Arc<Record>,
    /// The process whose death ends it.
    pub tie: Option<Tie>,
    /// How many reports and beats it has had.
    pub revision: u64,
    /// When it goes stale, in epoch milliseconds.
    pub stale_at: i64,
    /// When it is dropped, in epoch milliseconds.
    pub expires_at: i64,
    /// When each of the record's needs first appeared.
    pub needs_since: Arc<[Timestamp]>,
    /// The commit that was checked out, if the reporter said.
    pub commit: Option<String>,
    /// What hooks remember.
    pub extra: Option<Arc<Extra>>,
    /// Its time in each status.
    pub timing: Timing,
    /// Which agent it is.
    pub label: Option<Arc<Label>>,
}

/// One session in history.
#[derive(Clone, Debug)]
pub struct Ended {
    /// As it was last. Its id is its place in history, or zero until it has one.
    pub row: Row,
    /// How it ended.
    pub ending: Ending,
    /// Whether its process had died.
    pub has_died: bool,
    /// Whether it is a failure that nobody has looked at.
    pub is_unseen: bool,
    /// When it is erased, in epoch milliseconds.
    pub forget_at: i64,
}

/// A part of history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Past<'a> {
    /// All of it. A read may give up its lock to decode this.
    All,
    /// By ref.
    Session(&'a str),
    /// By a caller's key.
    Key(&'a str),
    /// The failures that nobody has looked at.
    Unseen,
    /// Those of them that have this [`Row::hooks_key`].
    UnseenOf(&'a str),
}

impl Row {
    /// Its next deadline.
    pub fn due(&self) -> i64 {
        if self.record.stale { self.expires_at } else { self.stale_at.min(self.expires_at) }
    }

    /// The key of the hooks that drive it, else its own.
    pub fn hooks_key(&self) -> Option<&str> {
        self.extra.as_deref().and_then(guest_of).or(self.key.as_deref())
    }

    /// Where a report finds it.
    pub fn address(&self) -> Lookup<'_> {
        self.key.as_deref().map_or(Lookup::Path(&self.record.checkout.path), Lookup::Key)
    }
}

/// A way to find one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup<'a> {
    /// By ref.
    Session(&'a str),
    /// By a caller's key.
    Key(&'a str),
    /// By checkout path, among the rows without a key.
    Path(&'a str),
}

/// One change as it is stored. The needs event is always under its v1.18 name.
#[derive(Clone, Debug)]
pub struct Logged {
    /// The event.
    pub event: Event,
    /// Why the session ended.
    pub cause: Option<Cause>,
    /// The session's key.
    pub key: Key,
    /// The record after the change.
    pub record: Arc<Record>,
    /// Bit `n` is set when the record's need `n` is new.
    pub new_needs: u32,
    /// Whether a beat caused it, and so nothing was said.
    pub beat: bool,
    /// How the session ended, if it has.
    pub ending: Option<Ending>,
    /// Whether it only corrects that, which is no event of the contract's.
    pub amends: bool,
}

/// A hook that found the store locked, and waits in its inbox. This is part of the store's format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Letter {
    /// When the hook ran.
    pub at: Timestamp,
    /// Whose it is.
    #[serde(flatten)]
    pub sender: Sender,
    /// The ref to use if it starts a session.
    pub session: String,
    /// Its sender's setting.
    pub stale_after_ms: u64,
    /// Its sender's setting.
    pub expire_after_ms: u64,
    /// Its sender's setting.
    pub max_sessions: usize,
    /// Its sender's setting.
    #[serde(default)]
    pub history_ms: Option<u64>,
    /// What happened, in the terms of `presence-harness`. None ends the session.
    pub hook: Option<serde_json::Value>,
}

/// What makes a table itself.
#[derive(Clone, Copy, Debug)]
pub struct Identity {
    /// Carried by cursors, so that another table's are recognised.
    pub id: u64,
    /// Keys pseudonyms and hashes.
    pub secret: [u8; 16],
    /// When the table was created.
    pub created_at: Timestamp,
}

/// How long a transaction may wait for its turn.
#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// The store's own limit.
    Full,
    /// No longer than this either.
    AtMost(Duration),
    /// That of a hook, which can leave a letter instead.
    Brief,
}

/// What a transaction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It runs alone.
    Write,
    /// It writes nothing, and may run beside other reads.
    Read,
    /// A watcher's read, which gets what is committed even while a stopped process holds the lock.
    Follow,
}

/// Why a row is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// This handle reported or beat for it.
    Reported,
    /// This handle was the first to see that a deadline had come, or changed no part of its record.
    Aged,
}

/// Rows and a journal.
pub trait Store: Send + Sync {
    /// Runs `work`, and keeps its writes unless it fails. It may be run more than once.
    fn transact(
        &self,
        now: Timestamp,
        access: Access,
        patience: Patience,
        work: &mut dyn FnMut(&mut dyn Txn) -> Result<()>,
    ) -> Result<()>;

    /// Tells watchers that there is news. Called after the transaction.
    fn ring(&self) {}

    /// Whether other processes wait for its transactions. Then reads are kept apart from writes,
    /// and catching up is cut into short steps.
    fn is_shared(&self) -> bool {
        false
    }

    /// The [`Txn::stamp`] that a read would get now, if that can be told without a lock.
    fn stamp(&self) -> Option<u64> {
        None
    }
}

/// A store during a transaction. A read may give up its lock to decode [`rows`](Self::rows) or
/// [`changes`](Self::changes), so either must be the last thing asked of it.
pub trait Txn {
    /// Which table this is.
    fn identity(&self) -> Identity;
    /// Whether writes can succeed.
    fn writable(&self) -> bool;
    /// A number that differs after any change to the store.
    fn stamp(&self) -> Option<u64> {
        None
    }
    /// When a write will have something to tidy, such as old changes, in epoch milliseconds.
    fn tidy_at(&mut self) -> Result<Option<i64>>;

    /// One row, without a scan.
    fn find(&mut self, lookup: Lookup<'_>) -> Result<Option<Row>>;
    /// Every row, in creation order.
    fn rows(&mut self) -> Result<Vec<Row>>;
    /// How many rows there are, without a scan.
    fn count(&mut self) -> Result<usize>;
    /// The earliest deadline.
    fn next_due(&mut self) -> Result<Option<i64>>;
    /// The first rows with a deadline that has come, in creation order.
    fn due(&mut self, most: usize) -> Result<Vec<Row>>;
    /// The processes that rows are tied to, each once.
    fn ties(&mut self) -> Result<Vec<Tie>>;
    /// The first rows tied to a process, in creation order.
    fn tied(&mut self, tie: Tie, most: usize) -> Result<Vec<Row>>;
    /// The first rows that have an `extra`, in creation order.
    fn hooked(&mut self, most: usize) -> Result<Vec<Row>>;
    /// Adds a row, or replaces `previous`, whose id, ref and address it shares.
    fn put(&mut self, row: Row, previous: Option<&Row>, why: Occasion) -> Result<()>;
    /// Drops a row.
    fn remove(&mut self, row: &Row) -> Result<()>;

    /// Remembers that the key with this hash ended now, among the latest `MAX_ENDED_KEYS` keys.
    fn note_ended(&mut self, key: u64) -> Result<()>;
    /// Forgets that again.
    fn forget_ended(&mut self, key: u64) -> Result<()>;
    /// Whether that is still remembered.
    fn has_ended(&mut self, key: u64) -> Result<bool>;

    /// Adds a session to history, which holds the latest `MAX_HISTORY`, or replaces it there.
    fn keep(&mut self, ended: Ended) -> Result<()>;
    /// Some of history, in any order.
    fn history(&mut self, which: Past<'_>) -> Result<Vec<Ended>>;

    /// The positions from which a reader misses nothing: the last change dropped, and the last made.
    fn span(&mut self) -> Result<(u64, u64)>;
    /// Adds a change.
    fn append(&mut self, change: Logged) -> Result<()>;
    /// At most `most` changes after a position in the span, with their numbers. One of a kind
    /// that only a later release knows, or that cannot be read, is `None`.
    fn changes(&mut self, after: u64, most: usize) -> Result<Vec<(u64, Option<Logged>)>>;
    /// Drops the changes and the history that the rules of retention leave no room for.
    fn trim(&mut self) -> Result<()>;

    /// Whether the inbox may hold a letter.
    fn has_letters(&self) -> bool {
        false
    }
    /// The oldest letter that is not done with.
    fn next_letter(&mut self) -> Result<Option<Letter>> {
        Ok(None)
    }
    /// Moves past that letter. Once a write commits, no transaction meets it again.
    fn finish_letter(&mut self, _refusal: Option<Error>) -> Result<()> {
        Ok(())
    }
}

//! The documents that travel beside the contract's. They may gain fields.

use std::sync::Arc;

use serde::Serialize;

use crate::{
    Agent, Cause, Checkout, Code, Dialect, DisplayStatus, Event, Harness, Hello, Liveness,
    PruneOutcome, PruneReason, Record, Report, Repository, Status, Timestamp, store::traits::Key,
};

/// What a report did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reported {
    /// The session after the report.
    pub record: Arc<Record>,
    /// Whether the report started it.
    pub created: bool,
    /// The event that it caused.
    pub event: Event,
}

/// All that a list needs to show one session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The session.
    pub record: Arc<Record>,
    /// The caller's key; none when the checkout's path is the key.
    pub key: Option<String>,
    /// The process that it is tied to.
    pub pid: Option<u32>,
    /// Whether that process still runs.
    pub process: Liveness,
    /// Starts at 1 and grows with each report and beat.
    pub revision: u64,
    /// When the oldest open need first appeared.
    pub needs_since: Option<Timestamp>,
    /// The status to show.
    pub display_status: DisplayStatus,
}

/// A need that a session's previous record lacked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NewNeed {
    /// The session's ref.
    pub session: String,
    /// What to do.
    pub action: String,
    /// Why the agent cannot.
    pub reason: Option<String>,
}

/// What a [`Change`] carries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ChangeData {
    /// The record after a `session.*` event.
    Record(Arc<Record>),
    /// The whole table, on `server.hello`.
    Hello(Hello),
}

/// One step of the journal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// An opaque position: a watcher given it resumes after this change.
    pub cursor: String,
    /// Why it was sent.
    pub event: Event,
    /// The record, or the hello.
    pub data: ChangeData,
    /// Why the session ended, on `session.ended`.
    pub cause: Option<Cause>,
    /// The needs that are new, whatever the event; on a hello, all that are open.
    pub new_needs: Vec<NewNeed>,
    /// The key of each of `records()`, for waiting by key.
    #[serde(skip)]
    pub(crate) keys: Vec<Key>,
    /// Whether a beat caused it, which is no news to a wait.
    #[serde(skip)]
    pub(crate) beat: bool,
}

impl Change {
    /// The one record of a `session.*` event, or all those of a hello.
    pub fn records(&self) -> &[Arc<Record>] {
        match &self.data {
            ChangeData::Record(record) => std::slice::from_ref(record),
            ChangeData::Hello(hello) => &hello.sessions,
        }
    }
}

/// The abandoned sessions of a table, and what was done with each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pruning {
    /// The silence that the caller allowed.
    pub stale_for_ms: u64,
    /// In the snapshot's order.
    pub sessions: Vec<PruneCandidate>,
}

/// One abandoned session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PruneCandidate {
    /// The session when it was chosen.
    pub record: Arc<Record>,
    /// Its revision then.
    pub revision: u64,
    /// The time since its last report or beat.
    pub silent_ms: u64,
    /// Why it was chosen: at least one.
    pub reasons: Vec<PruneReason>,
    /// What was done with it.
    pub outcome: PruneOutcome,
}

/// One fault in a body, and where it stands in the text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The code that a report would fail with.
    pub code: Code,
    /// The dotted path; none for the body as a whole.
    pub field: Option<String>,
    /// The same path as an RFC 6901 pointer.
    pub pointer: String,
    /// The 1-based line of the key or value at fault. A missing key points at its object.
    pub line: usize,
    /// The 1-based column, in code points.
    pub column: usize,
    /// The 0-based offset in code points, not counting a byte order mark.
    pub offset: usize,
    /// What was expected.
    pub message: String,
}

/// The part of a report that can be read from a folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Discovery {
    /// Where the caller runs.
    pub harness: Harness,
    /// Its roster entry.
    pub agent: Agent,
    /// The folder's repository.
    pub repository: Repository,
    /// The folder's checkout.
    pub checkout: Checkout,
    /// The full id of the commit at HEAD, if there is one. It is left out of the JSON.
    #[serde(skip)]
    pub commit: Option<String>,
}

impl Discovery {
    /// A report of this checkout with nothing but a status.
    pub fn report(&self, status: Status) -> Report {
        Report {
            status,
            harness: self.harness,
            agent: self.agent.clone(),
            repository: self.repository.clone(),
            checkout: self.checkout.clone(),
            spell: None,
            task: None,
            message: None,
            needs: None,
            dialect: Dialect::default(),
        }
    }
}

//! The documents that travel beside the contract's. They may gain fields.

use std::sync::{Arc, Weak, atomic::AtomicBool};

use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};

use crate::{
    Agent, Attention, Cause, Checkout, Code, Dialect, DisplayStatus, Event, Harness, Hello,
    Liveness, Need, Outcome, PruneOutcome, PruneReason, Record, Report, Repository, Status,
    TerminalProgram, Timestamp, rules::history::Ending, store::traits::Key,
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
    /// The name that it was given, else its harness's own title, which a redacted view leaves out.
    pub name: Option<String>,
    /// Its harness's real name, such as `gemini` where the record must say `other`.
    pub harness: String,
    /// The ref of the session that started it.
    pub parent: Option<String>,
    /// Where it runs; none when that is unknown, and in a redacted view.
    pub terminal: Option<Terminal>,
    /// When its present status began.
    pub status_since: Timestamp,
    /// Its total time in each status, up to now or to its end. In `entries`, which changes only
    /// when a session does, it is up to the last report or beat.
    pub time_ms: StatusTimes,
    /// Why it wants a look.
    pub attention: Option<Attention>,
    /// How it ended; none while it is live.
    pub outcome: Option<Outcome>,
    /// The machine that it runs on; none for this one.
    pub machine: Option<String>,
    /// Since when that machine has been silent. Only the command's merged view has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) offline_since: Option<Timestamp>,
    /// Whether its last turn ended unseen, which outlasts its end.
    #[serde(skip)]
    pub(crate) has_finished: bool,
    /// Whether `name` is the harness's title.
    #[serde(skip)]
    pub(crate) is_title: bool,
}

/// Where an agent runs. The values come from its environment, so treat them as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Terminal {
    /// The device, such as `/dev/pts/4`.
    pub tty: Option<String>,
    /// The program that `pane` belongs to.
    pub program: Option<TerminalProgram>,
    /// That program's socket, or for Zellij its session's name.
    pub socket: Option<String>,
    /// The pane's id, such as tmux's `%3`.
    pub pane: Option<String>,
}

/// Milliseconds in each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StatusTimes {
    /// At work.
    pub working: u64,
    /// Waiting for its operator.
    pub waiting: u64,
    /// Held up by something else.
    pub blocked: u64,
    /// With nothing to do.
    pub idle: u64,
}

/// A need, block, finished turn or failure that has lasted for the settle time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Alert {
    /// Which of those it is.
    pub kind: Attention,
    /// The session as it is now.
    pub entry: Entry,
    /// What it needs, if the kind is `needs_you`.
    pub need: Option<Need>,
    pub(crate) open: Option<Weak<AtomicBool>>,
}

impl Alert {
    /// Whether its matter has stayed open, by the changes read so far. One that has closed and
    /// opened again gets an alert of its own.
    pub fn is_open(&self) -> bool {
        self.open.as_ref().is_none_or(|open| open.strong_count() > 0)
    }
}

impl Serialize for Alert {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (need, record) = (self.need.as_ref(), &self.entry.record);
        let mut out = serializer.serialize_struct("Alert", 6)?;
        out.serialize_field("session", &record.session)?;
        out.serialize_field("action", &need.map(|need| &need.action))?;
        out.serialize_field("reason", &need.and_then(|need| need.reason.as_ref()))?;
        out.serialize_field("record", record)?;
        out.serialize_field("kind", &self.kind)?;
        out.serialize_field("entry", &self.entry)?;
        out.end()
    }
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
    /// How the session ended, if it has.
    #[serde(skip)]
    pub(crate) ending: Option<Ending>,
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

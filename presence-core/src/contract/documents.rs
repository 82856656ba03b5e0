//! The contract's documents. They are closed, so their fields are public.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};

use crate::{AliasContext, Dialect, Event, Harness, Origin, Provider, Status, Timestamp};

/// The contract's version.
pub const CONTRACT: &str = "v0";

/// Another name of an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    /// The name.
    pub value: String,
    /// Where it is used.
    pub context: AliasContext,
}

/// Who is reporting. The default is the anonymous agent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// `ref` in JSON: `arcane:agent:` and a UUIDv7.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The roster entry's id.
    pub slug: Option<String>,
    /// The name to show.
    pub name: Option<String>,
    /// Which roster holds the entry.
    pub origin: Option<Origin>,
    /// `sha256:` and the digest of the agent's definition file.
    pub definition_revision: Option<String>,
    /// At most 32 other names.
    pub aliases: Vec<Alias>,
}

/// A repository's `origin`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remote {
    /// Who hosts it.
    pub provider: Provider,
    /// Its URL.
    pub url: String,
}

/// What all the worktrees of a repository share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repository {
    /// The path of the main working tree.
    pub root: String,
    /// The last component of `root`.
    pub name: String,
    /// The `origin` remote, if there is one.
    pub remote: Option<Remote>,
}

/// One working folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    /// Its path, which is the session's key unless the caller gives one.
    pub path: String,
    /// The branch, or the short commit id when detached.
    pub branch: Option<String>,
    /// Whether it is a linked worktree.
    pub linked_worktree: bool,
}

/// Something that only the operator can do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Need {
    /// What to do.
    pub action: String,
    /// Why the agent cannot.
    pub reason: Option<String>,
}

/// Splits a line at its first ` — ` into action and reason.
impl From<&str> for Need {
    fn from(line: &str) -> Self {
        match line.split_once(" — ") {
            Some((action, reason)) => Self { action: action.into(), reason: Some(reason.into()) },
            None => Self { action: line.into(), reason: None },
        }
    }
}

/// A report body. For `spell`, `task` and `message`, `None` keeps the stored value and
/// `Some(None)` clears it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// Any status but `done`.
    pub status: Status,
    /// Where the agent runs.
    pub harness: Harness,
    /// Who it is.
    pub agent: Agent,
    /// The repository it works on.
    pub repository: Repository,
    /// The folder it works in.
    pub checkout: Checkout,
    /// The spell that is running.
    pub spell: Option<Option<String>>,
    /// What the session is doing.
    pub task: Option<Option<String>>,
    /// A free note.
    pub message: Option<Option<String>>,
    /// Replaces the stored needs; `None` empties them too.
    pub needs: Option<Vec<Need>>,
    /// The dialect in which this serializes.
    pub dialect: Dialect,
}

impl Report {
    pub(crate) fn serialize_in<S: Serializer>(
        &self,
        dialect: Dialect,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let lines = [("spell", &self.spell), ("task", &self.task), ("message", &self.message)];
        let sent = lines.iter().filter(|(_, line)| line.is_some()).count();
        let mut out =
            serializer.serialize_struct("Report", 5 + sent + usize::from(self.needs.is_some()))?;
        out.serialize_field("status", &self.status)?;
        out.serialize_field("harness", &self.harness)?;
        out.serialize_field("agent", &self.agent)?;
        out.serialize_field("repository", &self.repository)?;
        out.serialize_field("checkout", &self.checkout)?;
        for (key, line) in lines {
            if let Some(line) = line {
                out.serialize_field(key, line)?;
            }
        }
        if let Some(needs) = &self.needs {
            out.serialize_field(dialect.needs_key(), needs)?;
        }
        out.end()
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize_in(self.dialect, serializer)
    }
}

/// An end request: `{"checkout": {"path": …}}` in JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct End {
    /// The checkout whose unkeyed session ends.
    pub path: String,
}

impl Serialize for End {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::json!({ "checkout": { "path": self.path } }).serialize(serializer)
    }
}

/// One session. It deserializes from either dialect.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Record {
    /// The session's ref.
    pub session: String,
    /// Who is reporting.
    pub agent: Agent,
    /// Where the agent runs.
    pub harness: Harness,
    /// The repository it works on.
    pub repository: Repository,
    /// The folder it works in.
    pub checkout: Checkout,
    /// The spell that is running.
    pub spell: Option<String>,
    /// What the session is doing.
    pub task: Option<String>,
    /// A free note.
    pub message: Option<String>,
    /// The status last reported, or `done`.
    pub status: Status,
    /// The open needs, under the dialect's key in JSON.
    #[serde(rename = "needs_you", alias = "required_actions")]
    pub needs: Vec<Need>,
    /// The time of the first report.
    pub started_at: Timestamp,
    /// The time of the last report or beat.
    pub reported_at: Timestamp,
    /// The time at which it ended.
    pub ended_at: Option<Timestamp>,
    /// Whether it has been silent for too long to trust `status`.
    pub stale: bool,
    /// The dialect in which this serializes.
    #[serde(skip)]
    pub dialect: Dialect,
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut out = serializer.serialize_struct("Record", 14)?;
        out.serialize_field("session", &self.session)?;
        out.serialize_field("agent", &self.agent)?;
        out.serialize_field("harness", &self.harness)?;
        out.serialize_field("repository", &self.repository)?;
        out.serialize_field("checkout", &self.checkout)?;
        out.serialize_field("spell", &self.spell)?;
        out.serialize_field("task", &self.task)?;
        out.serialize_field("message", &self.message)?;
        out.serialize_field("status", &self.status)?;
        out.serialize_field(self.dialect.needs_key(), &self.needs)?;
        out.serialize_field("started_at", &self.started_at)?;
        out.serialize_field("reported_at", &self.reported_at)?;
        out.serialize_field("ended_at", &self.ended_at)?;
        out.serialize_field("stale", &self.stale)?;
        out.end()
    }
}

/// What a source of presence can do. Ours observes and takes no actions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Capabilities {
    /// Always true.
    pub observe: bool,
    /// Always empty.
    pub actions: &'static [&'static str],
}

impl Default for Capabilities {
    fn default() -> Self {
        Self { observe: true, actions: &[] }
    }
}

/// The program behind a table, as the contract wants it named.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Generator {
    /// Always `arcane-cli`.
    pub name: &'static str,
    /// The dialect's release, with this library's as build metadata.
    pub version: String,
}

impl Generator {
    pub(crate) fn new(dialect: Dialect) -> Self {
        let release = dialect.as_str().trim_start_matches('v');
        Self { name: "arcane-cli", version: format!("{release}.0+presence.{}", crate::VERSION) }
    }
}

/// The contract's health document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Health {
    /// Always true.
    pub ok: bool,
    /// The program and dialect.
    pub generator: Generator,
    /// The contract's version.
    pub contract: &'static str,
    /// What the table can do.
    pub capabilities: Capabilities,
    /// How many sessions it holds, stale ones included.
    pub sessions: usize,
    /// When the table was created.
    pub started_at: Timestamp,
}

/// Every session at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Snapshot {
    /// What the table can do.
    pub capabilities: Capabilities,
    /// When this was taken.
    pub generated_at: Timestamp,
    /// Ordered by `started_at`, then ref.
    pub sessions: Vec<Arc<Record>>,
}

/// The data of `server.hello`: the state from which a watcher starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Hello {
    /// The contract's version.
    pub contract: &'static str,
    /// What the table can do.
    pub capabilities: Capabilities,
    /// Ordered by `started_at`, then ref.
    pub sessions: Vec<Arc<Record>>,
}

/// The contract's event document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SessionEvent {
    /// Why it was sent.
    pub event: Event,
    /// The record after the change.
    pub data: Arc<Record>,
}

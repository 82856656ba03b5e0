//! Where a row's evidence is, and what it must be weighed against. It is part of the store's format.

use presence_core::{__private::store::Tie, Status};
use serde::{Deserialize, Serialize};

use crate::sparse::is_default;

/// It is a member of its own in a row's `extra`, because the first release rewrites the hooks'.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trail {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The transcript, if that is another file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    /// The process that runs the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<Tie>,
    /// Once all of these have gone, nobody can talk to the agent any more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clients: Vec<Tie>,
    /// Whether the worker serves on without them.
    #[serde(skip_serializing_if = "is_default")]
    pub is_served: bool,
    /// Whether nobody can answer a request.
    #[serde(skip_serializing_if = "is_default")]
    pub is_unattended: bool,
    /// When it took the place of its client's earlier session. Times are epoch milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cleared_at: Option<i64>,

    /// When the main agent last began something.
    pub began_at: i64,
    /// When its turn last ended.
    pub rested_at: i64,
    /// When any hook last told news.
    pub heard_at: i64,
    /// The time of the last verdict that ended a turn, so that it counts once.
    #[serde(skip_serializing_if = "is_default")]
    pub believed_at: i64,
    /// When a status closed the last dialog, until a hook opens another or the turn ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered_at: Option<i64>,
    /// Whether the main agent is between turns.
    #[serde(skip_serializing_if = "is_default")]
    pub rests: bool,
    /// Whether evidence ended the turn, so that a tool's late result does not start it again.
    #[serde(skip_serializing_if = "is_default")]
    pub was_cut_short: bool,

    /// The status that hooks and evidence left. Any other is someone else's.
    pub left: Option<Status>,
    /// The `waiting` or `blocked` that the agent reported itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<Status>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<Subagent>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Running>,
}

/// A subagent at work.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    pub id: String,
    /// A file of its own.
    pub file: Option<String>,
    pub began_at: i64,
}

/// A call that has not ended: a command by its id, or else a subagent that hooks do not mark.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Running {
    pub owner: Option<String>,
    pub hash: Option<String>,
    pub id: Option<String>,
}

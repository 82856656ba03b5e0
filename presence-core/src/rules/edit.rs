//! The terms of a write that depends on what is stored: what it sees, and what it may decide.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::{label::Naming, patch::Patch};
use crate::{
    Record, Timestamp,
    store::traits::{Extra, Tie},
};

/// The member of a row's `extra` that names the hooks which drive it, if its own key does not.
pub const GUEST: &str = "guest";

/// That member.
pub fn guest_of(extra: &Extra) -> Option<&str> {
    extra.get(GUEST)?.as_str()
}

/// Whose hook it is. This is part of the store's format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sender {
    /// Its session's key.
    pub key: String,
    /// The harness's process.
    pub tie: Option<Tie>,
    /// The processes above that one which only start it, nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub launchers: Vec<Tie>,
    /// What it knows of which agent that is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub naming: Option<Arc<Naming>>,
    /// Whether a person has spoken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_prompt: bool,
    /// Whether it ends its session, and no person asked for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_abrupt: bool,
}

/// What evidence makes of a row, for as long as nobody else has written it.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The row's ref.
    pub session: String,
    /// The revision that was examined.
    pub revision: u64,
    /// The correction.
    pub edit: Edit,
}

/// A session as an edit finds it.
pub struct Current<'a> {
    /// Its record, if it is in the table.
    pub record: Option<&'a Arc<Record>>,
    /// What hooks remember of it.
    pub extra: Option<&'a Extra>,
    /// Its process.
    pub tie: Option<Tie>,
    /// Whether the key that was asked for has no row because it ended within a day.
    pub ended: bool,
    /// Whether a hook has found a row of its process under another key.
    pub is_guest: bool,
    /// Which table this is: it changes when a store is replaced.
    pub table: u64,
    /// The table's secret.
    pub secret: Secret,
    /// The time of the write.
    pub now: Timestamp,
}

/// Stands in for text that must be recognised again but not stored.
#[derive(Clone, Copy, Default)]
pub struct Secret(pub [u8; 16]);

impl Secret {
    /// A hash that only this table can make.
    pub fn hash(&self, text: &str) -> String {
        format!("{:016x}", self.number(text))
    }

    pub(crate) fn number(&self, text: &str) -> u64 {
        SipHasher13::new_with_key(&self.0).hash(text.as_bytes())
    }
}

/// What to do to a session.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Nothing.
    Skip,
    /// A beat: it emits nothing but `session.resumed`.
    Touch,
    /// A beat that also replaces what hooks remember.
    Note(Extra),
    /// End it.
    End,
    /// Report. The patch's report is validated.
    Patch(Box<Patch>),
    /// Start a session again from its last record, under its old ref, in a store that was replaced.
    Refill(Box<Patch>, Arc<Record>),
}

impl From<Patch> for Edit {
    fn from(patch: Patch) -> Self {
        Self::Patch(Box::new(patch))
    }
}

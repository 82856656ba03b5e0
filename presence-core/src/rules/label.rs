//! What says which agent a row is, beside the contract's record.

use serde::{Deserialize, Serialize};

use crate::{
    Terminal,
    contract::text::{is_blank, one_line},
    store::traits::Tie,
};

/// What a row keeps. It is part of the store's format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Label {
    /// The name that it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its parent's ref.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// Its harness, if the contract has no name for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harness: Option<String>,
    /// Where it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<Terminal>,
    /// Whether another process than its own holds it, and may yet say how it ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_kept: bool,
    /// Its reporter's setting, unless that is the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_ms: Option<u64>,
}

/// What a writer knows of that. It waits in the inbox with a hook.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Naming {
    /// Each part that is set replaces the row's. A blank name clears it.
    #[serde(flatten)]
    pub given: Label,
    /// The name for a row that has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_name: Option<String>,
    /// The processes above its own, nearest first, among whose sessions a new one has its parent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<Tie>,
}

/// One line of text, unless it is blank.
pub(crate) fn line_of(text: &str) -> Option<String> {
    Some(one_line(text)).filter(|line| !is_blank(line))
}

impl Naming {
    /// The label of a row that had this one.
    pub(crate) fn over(&self, stored: Label) -> Label {
        let Label { name, parent, harness, terminal, is_kept, history_ms } = self.given.clone();
        let name = name.or(stored.name).or_else(|| self.default_name.clone());
        Label {
            name: name.as_deref().and_then(line_of),
            parent: parent.or(stored.parent),
            harness: harness.or(stored.harness),
            terminal: terminal.or(stored.terminal),
            is_kept: is_kept || stored.is_kept,
            history_ms: history_ms.or(stored.history_ms),
        }
    }
}

/// What is looked up when an entry is asked for, and never stored.
#[derive(Default)]
pub struct Description {
    /// The harness's own title for the session.
    pub title: Option<String>,
    /// The harness whose hooks keep it.
    pub harness: Option<&'static str>,
    /// Where it runs, if its hooks cannot know.
    pub terminal: Option<Terminal>,
}

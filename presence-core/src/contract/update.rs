//! What a session says of itself, leaving the rest as it is.

use crate::{Need, Status};

/// A change to a session. A field that is left out keeps its value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Update {
    pub(crate) status: Option<Status>,
    pub(crate) spell: Option<Option<String>>,
    pub(crate) task: Option<Option<String>>,
    pub(crate) message: Option<Option<String>>,
    pub(crate) needs: Option<Vec<Need>>,
}

impl Update {
    /// Changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the status. `Working` and `Idle` clear the needs unless some are given.
    pub fn status(self, status: Status) -> Self {
        Self { status: Some(status), ..self }
    }

    /// Sets the spell that is running; `None` clears it.
    pub fn spell<'a>(self, spell: impl Into<Option<&'a str>>) -> Self {
        Self { spell: Some(spell.into().map(str::to_owned)), ..self }
    }

    /// Sets what the session is doing; `None` clears it.
    pub fn task<'a>(self, task: impl Into<Option<&'a str>>) -> Self {
        Self { task: Some(task.into().map(str::to_owned)), ..self }
    }

    /// Sets the free note; `None` clears it.
    pub fn message<'a>(self, message: impl Into<Option<&'a str>>) -> Self {
        Self { message: Some(message.into().map(str::to_owned)), ..self }
    }

    /// Replaces the needs. A string is split at its first ` — ` into action and reason.
    pub fn needs(self, needs: impl IntoIterator<Item = impl Into<Need>>) -> Self {
        Self { needs: Some(needs.into_iter().map(Into::into).collect()), ..self }
    }
}

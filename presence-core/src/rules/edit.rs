//! The terms of a write that depends on what is stored: what it sees, and what it may decide.

use std::sync::Arc;

use siphasher::sip::SipHasher13;

use super::patch::Patch;
use crate::{Record, store::traits::Extra};

/// A session as an edit finds it.
pub struct Current<'a> {
    /// Its record, if it is in the table.
    pub record: Option<&'a Arc<Record>>,
    /// What hooks remember of it.
    pub extra: &'a Extra,
    /// Whether it is absent because its key ended within a day.
    pub ended: bool,
    /// Which table this is: it changes when a store is replaced.
    pub table: u64,
    /// The table's secret.
    pub secret: Secret,
}

/// Stands in for text that must be recognised again but not stored.
#[derive(Clone, Copy)]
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

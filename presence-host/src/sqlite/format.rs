//! The versions of the store's format.

use std::fmt;

/// The format that this library writes.
pub(crate) const FORMAT: Format = Format(1_001);

/// What makes a format out of the one before. It may be applied again.
pub(super) struct Migration {
    pub to: Format,
    pub script: &'static str,
    /// The text columns that it adds to older tables, which SQL cannot do "if not exists".
    pub columns: &'static [(&'static str, &'static str)],
}

pub(super) const MIGRATIONS: &[Migration] = &[
    Migration { to: Format(1_000), script: include_str!("formats/1.0.sql"), columns: &[] },
    Migration {
        to: Format(1_001),
        script: include_str!("formats/1.1.sql"),
        columns: &[("sessions", "timing"), ("sessions", "label"), ("journal", "ending")],
    },
];

/// A format's version as SQLite's `user_version` holds it: 1,000 times the major, plus the minor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Format(pub i32);

impl Format {
    pub fn major(self) -> i32 {
        self.0 / 1_000
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.0 % 1_000)
    }
}

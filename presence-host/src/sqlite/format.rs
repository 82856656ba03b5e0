//! The versions of the store's format.

use std::fmt;

/// The format that this library writes.
pub(crate) const FORMAT: Format = Format(1_001);

/// What makes each format out of the one before. Every script may be run again.
pub(super) const MIGRATIONS: &[(Format, &str)] = &[
    (Format(1_000), include_str!("formats/1.0.sql")),
    (Format(1_001), include_str!("formats/1.1.sql")),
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

//! The version of the store's format.

use std::fmt;

/// The format that this library writes.
pub(crate) const FORMAT: Format = Format(1_000);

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

//! Which dialects a server takes, and which of them a report is in.

use presence_host::{Code, Dialect, Error, Result};

#[derive(Clone, Copy)]
pub struct Dialects {
    /// That of every answer but a report's.
    pub usual: Dialect,
    pub takes_either: bool,
}

impl Dialects {
    /// The others that a report may use.
    pub fn others(self) -> impl Iterator<Item = Dialect> {
        Dialect::ALL.iter().copied().filter(move |&it| self.takes_either && it != self.usual)
    }

    /// That of a report, by the keys that it `has`.
    pub fn of_report(self, has: impl Fn(&str) -> bool) -> Result<Dialect> {
        let usual = self.usual.needs_key();
        match self.others().find(|other| has(other.needs_key())) {
            // To ignore either list could hide a need.
            Some(other) if has(usual) => {
                let key = other.needs_key();
                let message = format!("{key:?} is another name for {usual:?}: give only one");
                Err(Error::new(Code::UnknownField, Some(key), message))
            }
            other => Ok(other.unwrap_or(self.usual)),
        }
    }
}

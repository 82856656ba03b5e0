//! One enrolled device, and what it may do.

use std::{collections::BTreeSet, str::FromStr};

use ed25519_dalek::VerifyingKey;
use presence_host::{
    __private::{Sight, invalid_argument, one_line},
    Error, Result, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    encoding::{from_base64url, to_base64url},
    refusal::Refusal,
};

const MAX_NAME_CHARS: usize = 64;

/// One thing that a device may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Read the board and history.
    Read,
    /// Mark a row as seen.
    Seen,
    /// See the harnesses' titles.
    Titles,
}

impl Scope {
    /// Every scope.
    pub const ALL: &[Self] = &[Self::Read, Self::Seen, Self::Titles];

    /// Its name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Seen => "seen",
            Self::Titles => "titles",
        }
    }
}

impl FromStr for Scope {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().copied().find(|scope| scope.as_str() == name);
        found.ok_or_else(|| invalid_argument("scopes", "must be among read, seen and titles"))
    }
}

/// An enrolled key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// Random, so that what was signed for one store or enrolment is void for any other.
    pub id: String,
    /// For a person.
    pub name: String,
    /// In base64url, without padding.
    pub public_key: String,
    /// What it may do.
    pub scopes: BTreeSet<Scope>,
    /// When it was enrolled.
    pub added_at: Timestamp,
}

impl Device {
    /// Refuses it unless it has this scope.
    pub fn require(&self, scope: Scope) -> Result<(), Refusal> {
        if self.scopes.contains(&scope) {
            Ok(())
        } else {
            Err(Refusal::MissingScope(scope.as_str()))
        }
    }

    /// How much of an entry it sees. It never sees a path.
    pub fn sight(&self) -> Sight {
        if self.scopes.contains(&Scope::Titles) { Sight::Titled } else { Sight::Redacted }
    }
}

/// A name and a key that are fit to be enrolled.
pub struct Applicant {
    pub name: String,
    pub public_key: String,
}

impl Applicant {
    pub fn new(name: &str, public_key: &str) -> Result<Self> {
        let name = name.trim();
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || one_line(name) != name {
            let problem = format_args!("must be one line of 1 to {MAX_NAME_CHARS} characters");
            return Err(invalid_argument("name", problem));
        }
        let key = verifying_key(public_key.trim())?;
        Ok(Self { name: name.to_owned(), public_key: to_base64url(key.as_bytes()) })
    }
}

pub fn verifying_key(text: &str) -> Result<VerifyingKey> {
    let refuse = |problem| invalid_argument("public_key", problem);
    let bytes = from_base64url(text)
        .ok_or_else(|| refuse("must be the 32 bytes of an Ed25519 key, in base64url"))?;
    match VerifyingKey::from_bytes(&bytes) {
        Ok(key) if key.is_weak() => Err(refuse("is weak: anybody could sign for it")),
        Ok(key) => Ok(key),
        Err(_) => Err(refuse("is not an Ed25519 public key")),
    }
}

//! `fleet.json`: what `fleet join` found, and the password.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use presence_core::{Code, Error, Result};
use presence_host::__private::{files, hex, whereabouts};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{limits::LEASES, news::check_format};

/// One server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

/// It has no `Debug`, so that nothing prints the password.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub format: String,
    /// As it was given. It never holds a password.
    pub url: String,
    /// The URL's server, and then the rest of its cluster.
    pub servers: Vec<Address>,
    pub tls: bool,
    /// Certificates in PEM, to trust in place of the system's.
    pub authority: Option<String>,
    pub database: u16,
    pub user: String,
    pub password: Option<String>,
    pub name: String,
    pub titles: bool,
    pub lease_ms: u64,
    pub publishes: bool,
    pub reads: bool,
}

pub fn path(folder: &Path) -> PathBuf {
    folder.join("fleet.json")
}

impl Settings {
    /// None if this store has joined no fleet.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let path = path(folder);
        let refuse = |cause: &dyn std::fmt::Display| {
            files::failure("use", &path, format_args!("{cause}; run `presence fleet join` again"))
        };
        let Some(bytes) = files::read(&path).map_err(|it| refuse(&it))? else { return Ok(None) };
        // The parser's own words may quote the password.
        let settings: Self = serde_json::from_slice(&bytes)
            .map_err(|error| refuse(&format_args!("it is damaged at line {}", error.line())))?;
        check_format(&settings.format).map_err(|it| refuse(&it))?;
        Ok(Some(settings))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = path(folder);
        files::write(&path, self).map_err(|error| files::failure("write", &path, error))
    }

    /// Fails unless `fleet join` found that the user `may` do this.
    pub fn require(&self, may: bool, what: &str) -> Result<()> {
        let user = &self.user;
        let fix = format!("apply `presence fleet grant {user} --reader`, and join again");
        let refusal = || format!("the user {user} may not {what}: {fix}");
        if may { Ok(()) } else { Err(Error::new(Code::StoreUnavailable, None, refusal())) }
    }

    pub fn node(&self) -> String {
        format!("{}:{}", self.user, self.name)
    }

    pub fn lease(&self) -> Duration {
        Duration::from_millis(self.lease_ms).clamp(*LEASES.start(), *LEASES.end())
    }
}

/// Who holds a node's name. Copies of a store or of an image differ in it, and so cannot overwrite
/// each other.
pub fn owner(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    digest(&format!("{folder:?} {:?}", whereabouts()))[..32].to_owned()
}

/// SHA-256, in hex.
pub fn digest(text: &str) -> String {
    hex(&Sha256::digest(text))
}

pub fn not_joined() -> Error {
    Error::new(Code::NotFound, None, "this store has joined no fleet: see `presence fleet join`")
}

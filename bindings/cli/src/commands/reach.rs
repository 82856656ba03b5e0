//! The flags that add other machines to a view.

use std::{ops::Deref, time::Duration};

use presence_fleet::__private::{Missing, Remotes, Sources};
use presence_host::{Dialect, Presence};

use super::flags::StoreArg;
use crate::{
    failure::Outcome,
    term::{describe, output::warn},
};

/// How long local rows are held back, so that they come together with the others.
pub const MOMENT: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Reach {
    /// Add the machines of the fleet that this store has joined
    #[arg(long, display_order = 800)]
    fleet: bool,
    /// Add this machine, through your own ssh; it can be repeated
    #[arg(long, value_name = "HOST", value_hint = clap::ValueHint::Hostname, display_order = 801)]
    ssh: Vec<String>,
}

/// Ends every ssh when it is dropped.
pub struct Following(Remotes);

impl Reach {
    pub fn is_set(&self) -> bool {
        self.fleet || !self.ssh.is_empty()
    }

    /// None without either flag.
    pub fn follow(
        &self,
        table: &Presence,
        store: &StoreArg,
        dialect: Dialect,
        redact: bool,
    ) -> Outcome<Option<Following>> {
        if !self.is_set() {
            return Ok(None);
        }
        let fleet = self.fleet.then(|| store.folder()).transpose()?;
        let sources = Sources { fleet, ssh: self.ssh.clone(), dialect, redact };
        Ok(Some(Following(Remotes::follow(table, sources)?)))
    }
}

impl Following {
    /// Says on stderr what goes missing, and what comes back.
    pub fn warn_of_gaps(&self, redact: bool) {
        self.on_missing(redact, |missing: &Missing, is_back| match is_back {
            true => warn(format_args!("{} is back", missing.source)),
            false => warn(describe::missing(missing)),
        });
    }
}

impl Deref for Following {
    type Target = Remotes;

    fn deref(&self) -> &Remotes {
        &self.0
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.0.close();
    }
}

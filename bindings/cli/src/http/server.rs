//! What all connections share.

use std::{path::PathBuf, sync::Arc};

use presence_fleet::__private::Remotes;
use presence_host::{
    __private::{Sight, board::Reading, now, view_in},
    Entry, Presence, Result, Timestamp,
};
use tokio::sync::{Semaphore, watch};

use super::announce::Token;
use crate::dialects::Dialects;

pub const MAX_SUBSCRIBERS: usize = 32;

pub struct Server {
    pub table: Presence,
    /// The other machines, if the view is merged.
    pub remotes: Option<Remotes>,
    pub store: PathBuf,
    pub dialects: Dialects,
    pub token: Token,
    pub started_at: Timestamp,
    pub subscribers: Arc<Semaphore>,
    pub stopping: watch::Sender<bool>,
}

impl Server {
    /// The board of every machine.
    pub fn board(&self, sight: Sight) -> Result<Reading> {
        let entries = view_in(&self.table, sight).board()?;
        let mut reading = Reading { entries, now: now(&self.table)? };
        self.remotes.as_ref().inspect(|it| it.add_to(&mut reading, sight, |_| true));
        Ok(reading)
    }

    /// What has ended on every machine, newest first.
    pub fn history(&self, sight: Sight) -> Result<Vec<Entry>> {
        let mut history = view_in(&self.table, sight).history(None)?;
        self.remotes.as_ref().inspect(|it| it.add_ends(&mut history, sight));
        Ok(history)
    }

    pub async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }
}

//! What all connections share.

use std::{path::PathBuf, sync::Arc};

use presence_fleet::__private::Remotes;
use presence_host::{Presence, Timestamp};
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
    pub async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }
}

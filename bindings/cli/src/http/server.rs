//! What all connections share.

use std::sync::Arc;

use presence_host::{Presence, Timestamp};
use tokio::sync::{Semaphore, watch};

use super::announce::Token;

pub const MAX_SUBSCRIBERS: usize = 32;

pub struct Server {
    pub table: Presence,
    /// Whether a report may be in another dialect than the table's.
    pub takes_either: bool,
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

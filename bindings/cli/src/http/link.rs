//! What a request's handler shares with its connection.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a client may take nothing of its answer.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Link {
    /// When the first byte of the request under way arrived.
    began: Mutex<Option<Instant>>,
    is_stream: AtomicBool,
    cut: Notify,
}

impl Link {
    /// Notes that bytes have arrived, which may be the first of a request.
    pub fn heard(&self) {
        self.began.lock().get_or_insert_with(Instant::now);
    }

    pub fn answered(&self) {
        *self.began.lock() = None;
    }

    /// When the whole request must have arrived.
    pub fn deadline(&self) -> Instant {
        self.began.lock().unwrap_or_else(Instant::now) + REQUEST_TIMEOUT
    }

    /// Lifts the write timeout: a subscriber is judged by how far behind it is.
    pub fn carry_stream(&self) {
        self.is_stream.store(true, Ordering::Relaxed);
    }

    pub fn is_stream(&self) -> bool {
        self.is_stream.load(Ordering::Relaxed)
    }

    /// Closes the connection, whatever is still unsent.
    pub fn cut(&self) {
        self.cut.notify_one();
    }

    pub async fn is_cut(&self) {
        self.cut.notified().await;
    }
}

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
    is_live: AtomicBool,
    input_ended: Notify,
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

    /// The answer is a feed, so no request will follow.
    pub fn carry_stream(&self) {
        self.is_stream.store(true, Ordering::Relaxed);
    }

    pub fn is_stream(&self) -> bool {
        self.is_stream.load(Ordering::Relaxed)
    }

    /// Lifts the write timeout, or restores it: a subscriber that has caught up is judged by how
    /// far behind it falls.
    pub fn set_live(&self, live: bool) {
        self.is_live.store(live, Ordering::Relaxed);
    }

    pub fn is_live(&self) -> bool {
        self.is_live.load(Ordering::Relaxed)
    }

    /// Notes that a subscriber has closed its half of the connection, or both.
    pub fn end_input(&self) {
        self.input_ended.notify_one();
    }

    pub async fn input_ended(&self) {
        self.input_ended.notified().await;
    }

    /// Closes the connection, whatever is still unsent.
    pub fn cut(&self) {
        self.cut.notify_one();
    }

    pub async fn is_cut(&self) {
        self.cut.notified().await;
    }
}

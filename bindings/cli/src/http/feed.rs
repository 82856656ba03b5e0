//! `/v0/events`: the table's changes, or those of the merged view.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use presence_fleet::__private::MergedWatcher;
use presence_host::{
    __private::{outage::sit_out, poll_patiently},
    Change, Event, Result, Watcher,
};
use tokio::sync::Semaphore;

use super::{
    link::Link,
    sse::{KEEPALIVE_FRAME, Queue, write_frame},
};
use crate::runtime::blocking;

const KEEPALIVE: Duration = Duration::from_secs(15);
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// The size at which frames that are ready are handed over, so the socket gets its turn.
const BATCH_BYTES: usize = 32 << 10;

pub enum Feed {
    Local(Watcher),
    Merged(MergedWatcher),
}

impl Feed {
    fn next_timeout(&self, timeout: Duration) -> Result<Option<Change>> {
        match self {
            Self::Local(watcher) => watcher.next_timeout(timeout),
            Self::Merged(watcher) => Ok(watcher.next_timeout(timeout)?.map(|it| it.change)),
        }
    }

    fn poll_patiently(&self) -> Result<Option<Change>> {
        match self {
            Self::Local(watcher) => poll_patiently(watcher),
            Self::Merged(watcher) => Ok(watcher.poll_patiently()?.map(|it| it.change)),
        }
    }

    fn close(&self) {
        match self {
            Self::Local(watcher) => watcher.close(),
            Self::Merged(watcher) => watcher.close(),
        }
    }
}

/// Closes a feed when dropped, which frees the thread that waits on it.
struct Closing(Arc<Feed>);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Ends when the subscriber leaves or falls behind, or the table fails for good.
///
/// A hello, a replay or what piled up during an outage may be larger than the backlog. So the feed
/// goes at the reader's pace until all is written, and only then is live.
pub async fn fill(queue: Queue, watcher: Feed, with_ids: bool, link: Arc<Link>) {
    let watcher = Closing(Arc::new(watcher));
    let backlog = Arc::new(Semaphore::new(MAX_BACKLOG_BYTES));
    let mut keepalive_at = Instant::now() + KEEPALIVE;
    loop {
        let (watcher, until) = (watcher.0.clone(), link.is_live().then_some(keepalive_at));
        let Ok(Batch { mut frames, fell_behind }) =
            blocking(move || batch(&watcher, until, with_ids)).await
        else {
            return;
        };
        if fell_behind {
            link.set_live(false);
        } else if frames.is_empty() && !link.is_live() {
            link.set_live(backlog.available_permits() == MAX_BACKLOG_BYTES);
            drop(backlog.acquire_many(MAX_BACKLOG_BYTES as u32).await);
        }
        if Instant::now() >= keepalive_at {
            frames.extend_from_slice(KEEPALIVE_FRAME);
            keepalive_at = Instant::now() + KEEPALIVE;
        }
        if frames.is_empty() {
            continue;
        }
        let share = frames.len().min(MAX_BACKLOG_BYTES) as u32;
        let room = match link.is_live() {
            true => backlog.clone().try_acquire_many_owned(share).ok(),
            // The connection's write timeout ends this wait if the reader takes nothing.
            false => backlog.clone().acquire_many_owned(share).await.ok(),
        };
        let Some(room) = room else { return link.cut() };
        if !queue.send(frames, room) {
            return;
        }
    }
}

#[derive(Default)]
struct Batch {
    frames: Vec<u8>,
    /// Whether it holds a hello, or the store could not be read.
    fell_behind: bool,
}

/// Takes the changes that are ready, after waiting for one `until` then. Without a time to wait
/// for, it waits for the store's lock instead, so that finding none is the journal's end.
fn batch(watcher: &Feed, until: Option<Instant>, with_ids: bool) -> Result<Batch> {
    let mut batch = Batch::default();
    let mut next = match until {
        Some(until) => watcher.next_timeout(until.saturating_duration_since(Instant::now())),
        None => watcher.poll_patiently(),
    };
    while let Ok(Some(change)) = &next {
        batch.fell_behind |= change.event == Event::Hello;
        if with_ids {
            batch.frames.extend(format!("id: {}\n", change.cursor).bytes());
        }
        write_frame(&mut batch.frames, change.event.as_str(), &change.data)?;
        next = if batch.frames.len() < BATCH_BYTES {
            watcher.next_timeout(Duration::ZERO)
        } else {
            Ok(None)
        };
    }
    if let Err(error) = next {
        sit_out(error)?;
        batch.fell_behind = true;
    }
    Ok(batch)
}

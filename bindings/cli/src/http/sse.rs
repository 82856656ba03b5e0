//! `/v0/events`: one watcher's changes as server-sent events.

use std::{
    convert::Infallible,
    io::{self, Write},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use hyper::body::{Body, Bytes, Frame};
use presence_host::{__private::outage::sit_out, Change, Code, Error, Event, Result};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time,
};

use super::{feed::Feed, link::Link, server::Server};
use crate::runtime::blocking;

const KEEPALIVE: Duration = Duration::from_secs(15);
const KEEPALIVE_FRAME: &[u8] = b": keepalive\n\n";
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// The size at which frames that are ready are handed over, so the socket gets its turn.
const BATCH_BYTES: usize = 32 << 10;

/// Frames on their way to the socket, which hold their share of the backlog until they are written.
struct Queued {
    frames: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Queued {
    fn as_ref(&self) -> &[u8] {
        &self.frames
    }
}

/// A subscriber's response body. Dropping it frees its seat and stops its watcher.
pub struct EventStream {
    queue: mpsc::UnboundedReceiver<Bytes>,
    watcher: Arc<Feed>,
    _seat: OwnedSemaphorePermit,
}

impl Body for EventStream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.queue.poll_recv(context).map(|next| next.map(|frames| Ok(Frame::data(frames))))
    }
}

impl Drop for EventStream {
    fn drop(&mut self) {
        self.watcher.close();
    }
}

pub fn start(
    watcher: Feed,
    with_ids: bool,
    seat: OwnedSemaphorePermit,
    server: Arc<Server>,
    link: Arc<Link>,
) -> EventStream {
    let watcher = Arc::new(watcher);
    let (sender, queue) = mpsc::unbounded_channel();
    let stream = EventStream { queue, watcher: watcher.clone(), _seat: seat };
    link.carry_stream();
    tokio::spawn(async move {
        tokio::select! {
            () = server.stopped() => {}
            () = probe(&sender, &link) => {}
            () = fill(&sender, watcher, with_ids, &link) => {}
        }
    });
    stream
}

/// Only writing tells a subscriber that has left from one that has closed just its own half: the
/// first write draws a reset, and a later one fails.
async fn probe(queue: &mpsc::UnboundedSender<Bytes>, link: &Link) {
    link.input_ended().await;
    for pause in [0, 10, 1_000] {
        time::sleep(Duration::from_millis(pause)).await;
        let _ = queue.send(Bytes::from_static(KEEPALIVE_FRAME));
    }
    queue.closed().await;
}

/// Ends when the subscriber leaves or falls behind, or the table fails for good.
///
/// A hello, a replay or what piled up during an outage may be larger than the backlog. So the feed
/// goes at the reader's pace until all is written, and only then is live.
async fn fill(
    queue: &mpsc::UnboundedSender<Bytes>,
    watcher: Arc<Feed>,
    with_ids: bool,
    link: &Link,
) {
    let backlog = Arc::new(Semaphore::new(MAX_BACKLOG_BYTES));
    let mut keepalive_at = Instant::now() + KEEPALIVE;
    loop {
        let (watcher, until) = (watcher.clone(), link.is_live().then_some(keepalive_at));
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
        if queue.send(Bytes::from_owner(Queued { frames, _room: room })).is_err() {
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
        write_frame(&mut batch.frames, change, with_ids)
            .map_err(|error| Error::new(Code::Internal, None, error.to_string()))?;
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

fn write_frame(out: &mut Vec<u8>, change: &Change, with_id: bool) -> io::Result<()> {
    if with_id {
        writeln!(out, "id: {}", change.cursor)?;
    }
    write!(out, "event: {}\ndata: ", change.event)?;
    serde_json::to_writer(&mut *out, &change.data)?;
    out.write_all(b"\n\n")
}

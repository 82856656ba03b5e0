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
use presence_host::{Change, Code, Error, Result, Watcher};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time,
};

use super::{
    link::{Link, WRITE_TIMEOUT},
    server::Server,
};
use crate::runtime::blocking;

const KEEPALIVE: Duration = Duration::from_secs(15);
const MAX_BACKLOG_BYTES: usize = 1 << 20;
/// The size at which frames that are ready are handed over, so the socket gets its turn.
const BATCH_BYTES: usize = 32 << 10;

/// Frames on their way to the socket, holding their share of the backlog.
type Queued = (Bytes, OwnedSemaphorePermit);

/// A subscriber's response body. Dropping it frees its seat and stops its watcher.
pub struct EventStream {
    queue: mpsc::UnboundedReceiver<Queued>,
    watcher: Arc<Watcher>,
    _seat: OwnedSemaphorePermit,
}

impl Body for EventStream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.queue.poll_recv(context).map(|next| next.map(|(frames, _)| Ok(Frame::data(frames))))
    }
}

impl Drop for EventStream {
    fn drop(&mut self) {
        self.watcher.close();
    }
}

pub fn start(
    watcher: Watcher,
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
            () = fill(&sender, watcher, with_ids, &link) => {}
        }
    });
    stream
}

/// Ends when the subscriber leaves or falls behind, or the table fails; it may then reconnect.
async fn fill(
    queue: &mpsc::UnboundedSender<Queued>,
    watcher: Arc<Watcher>,
    with_ids: bool,
    link: &Link,
) {
    let backlog = Arc::new(Semaphore::new(MAX_BACKLOG_BYTES));
    let mut keepalive_at = Instant::now() + KEEPALIVE;
    // A hello or a replay may be larger than the backlog, so it goes at the reader's pace.
    let mut catching_up = true;
    loop {
        let watcher = watcher.clone();
        let until = if catching_up { Instant::now() } else { keepalive_at };
        let Ok(mut frames) = blocking(move || batch(&watcher, until, with_ids)).await else {
            return;
        };
        catching_up &= !frames.is_empty();
        if Instant::now() >= keepalive_at {
            frames.extend_from_slice(b": keepalive\n\n");
            keepalive_at = Instant::now() + KEEPALIVE;
        }
        if frames.is_empty() {
            continue;
        }
        let share = frames.len().min(MAX_BACKLOG_BYTES) as u32;
        let room = if catching_up {
            let room = time::timeout(WRITE_TIMEOUT, backlog.clone().acquire_many_owned(share));
            room.await.ok().and_then(Result::ok)
        } else {
            backlog.clone().try_acquire_many_owned(share).ok()
        };
        let Some(room) = room else { return link.cut() };
        if queue.send((frames.into(), room)).is_err() {
            return;
        }
    }
}

/// Waits for a change, and takes those that follow it at once. Empty if none came in time.
fn batch(watcher: &Watcher, until: Instant, with_ids: bool) -> Result<Vec<u8>> {
    let mut frames = Vec::new();
    let mut next = watcher.next_timeout(until.saturating_duration_since(Instant::now()))?;
    while let Some(change) = next {
        write_frame(&mut frames, &change, with_ids)
            .map_err(|error| Error::new(Code::Internal, None, error.to_string()))?;
        next = if frames.len() < BATCH_BYTES { watcher.poll()? } else { None };
    }
    Ok(frames)
}

fn write_frame(out: &mut Vec<u8>, change: &Change, with_id: bool) -> io::Result<()> {
    if with_id {
        writeln!(out, "id: {}", change.cursor)?;
    }
    write!(out, "event: {}\ndata: ", change.event)?;
    serde_json::to_writer(&mut *out, &change.data)?;
    out.write_all(b"\n\n")
}

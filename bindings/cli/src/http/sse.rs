//! A response of server-sent events.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use hyper::body::{Body, Bytes, Frame};
use presence_host::{Code, Error, Result};
use serde::Serialize;
use tokio::{
    sync::{OwnedSemaphorePermit, mpsc},
    time,
};

use super::{link::Link, server::Server};

pub const KEEPALIVE_FRAME: &[u8] = b": keepalive\n\n";

/// The way to a subscriber's socket.
pub struct Queue(mpsc::UnboundedSender<Bytes>);

impl Queue {
    /// `room` is given back once the frames are written. False if the subscriber has left.
    pub fn send(&self, frames: Vec<u8>, room: OwnedSemaphorePermit) -> bool {
        self.0.send(Bytes::from_owner(Queued { frames, _room: room })).is_ok()
    }
}

struct Queued {
    frames: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Queued {
    fn as_ref(&self) -> &[u8] {
        &self.frames
    }
}

/// A subscriber's response body. Dropping it frees its seat and stops what fills it.
pub struct EventStream {
    queue: mpsc::UnboundedReceiver<Bytes>,
    _seat: Box<dyn Send>,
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

/// The stream ends when `fill` does, or the server stops.
pub fn start<F: Future<Output = ()> + Send + 'static>(
    server: Arc<Server>,
    link: Arc<Link>,
    seat: impl Send + 'static,
    fill: impl FnOnce(Queue) -> F,
) -> EventStream {
    let (sender, queue) = mpsc::unbounded_channel();
    let fill = fill(Queue(sender.clone()));
    link.carry_stream();
    tokio::spawn(async move {
        tokio::select! {
            () = server.stopped() => {}
            () = sender.closed() => {}
            () = probe(&sender, &link) => {}
            () = fill => {}
        }
    });
    EventStream { queue, _seat: Box::new(seat) }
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

pub fn write_frame(out: &mut Vec<u8>, event: &str, data: &impl Serialize) -> Result<()> {
    out.extend(["event: ", event, "\ndata: "].into_iter().flat_map(str::bytes));
    serde_json::to_writer(&mut *out, data)
        .map_err(|error| Error::new(Code::Internal, None, error.to_string()))?;
    out.extend_from_slice(b"\n\n");
    Ok(())
}

//! The stdio transport. Unlike the SDK's own, it answers every bad line and stops reading while
//! the client does, so no client can fill our memory.

use std::{
    io::{self, Write},
    sync::Arc,
    thread,
};

use rmcp::{
    RoleServer,
    model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage},
    transport::Transport,
};
use serde::Serialize;
use tokio::sync::{Semaphore, mpsc, watch};

use super::message::{self, Input};

/// Requests being handled at once, open subscriptions included.
pub const MAX_REQUESTS: u32 = 32;
const MAX_UNSENT_BYTES: usize = 1 << 20;

pub struct Stdio {
    input: mpsc::Receiver<Input>,
    output: mpsc::UnboundedSender<Vec<u8>>,
    unsent: watch::Sender<usize>,
    requests: Arc<Semaphore>,
    ended: watch::Sender<bool>,
}

impl Stdio {
    /// Sets `ended` when either stream closes.
    pub fn start(ended: watch::Sender<bool>) -> io::Result<Self> {
        let (lines, input) = mpsc::channel(1);
        thread::Builder::new().spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Ok(Some(line)) = message::read(&mut stdin)
                && lines.blocking_send(line).is_ok()
            {}
        })?;

        let (output, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        let unsent = watch::Sender::new(0);
        let (left, broken) = (unsent.clone(), ended.clone());
        thread::Builder::new().spawn(move || {
            let mut stdout = io::stdout();
            while let Some(line) = queue.blocking_recv() {
                if stdout.write_all(&line).and_then(|()| stdout.flush()).is_err() {
                    broken.send_replace(true);
                }
                left.send_modify(|bytes| *bytes -= line.len());
            }
        })?;
        let requests = Arc::new(Semaphore::new(MAX_REQUESTS as usize));
        Ok(Self { input, output, unsent, requests, ended })
    }

    fn queue(&self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.unsent.send_modify(|bytes| *bytes += line.len());
        self.output.send(line).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn drained_to(&self, most: usize) -> impl Future<Output = ()> + use<> {
        let mut unsent = self.unsent.subscribe();
        async move {
            let _ = unsent.wait_for(|&bytes| bytes <= most).await;
        }
    }

    /// The SDK may drop this at any `await`, so nothing is awaited once a line has been taken.
    async fn next(&mut self) -> Option<ClientJsonRpcMessage> {
        let mut ended = self.ended.subscribe();
        loop {
            self.drained_to(MAX_UNSENT_BYTES).await;
            let turn = self.requests.clone().acquire_owned().await.ok()?;
            let input = tokio::select! {
                input = self.input.recv() => input?,
                _ = ended.wait_for(|&ended| ended) => return None,
            };
            match input {
                Input::Refused(answer) => self.queue(&answer).ok()?,
                Input::Message(mut message) => {
                    if let ClientJsonRpcMessage::Request(request) = &mut *message {
                        // It lives as long as the handler's context.
                        request.request.extensions_mut().insert(Arc::new(turn));
                    }
                    return Some(*message);
                }
            }
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (queued, room) = (self.queue(&message), self.drained_to(MAX_UNSENT_BYTES));
        async move {
            room.await;
            queued
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.next().await;
        if message.is_none() {
            // Every request that was read gets its answer, however long the store takes.
            self.ended.send_replace(true);
            let _ = self.requests.acquire_many(MAX_REQUESTS).await;
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.drained_to(0).await;
        Ok(())
    }
}

//! One connection: HTTP/1.1, and the timeouts that keep a stalled client from holding its slot.

use std::{
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll},
    time::Duration,
};

use axum::Router;
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::TcpStream,
    time::{self, Sleep},
};

use super::{
    link::{Link, WRITE_TIMEOUT},
    reply,
    server::Server,
};

const HEADERS_TIMEOUT: Duration = Duration::from_secs(5);
const LINGER: Duration = Duration::from_secs(2);
const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_BUFFER_BYTES: usize = 64 << 10;

pub async fn serve(stream: TcpStream, server: Arc<Server>, router: Router) {
    // Small frames should not wait for the acknowledgement of earlier ones.
    let _ = stream.set_nodelay(true);
    let link = Arc::new(Link::default());
    let used = AtomicBool::new(false);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        used.store(true, Ordering::Relaxed);
        request.extensions_mut().insert(link.clone());
        Box::pin(async {
            let reply = router.call(request).await;
            link.answered();
            reply
        })
    });
    let timed = Timed { stream, link: link.clone(), stall: None, input_ended: false };
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADERS_TIMEOUT)
        .max_header_size(MAX_HEAD_BYTES)
        .max_buf_size(MAX_BUFFER_BYTES)
        .half_close(true)
        .title_case_headers(true)
        .serve_connection(TokioIo::new(timed), service);

    let ended = tokio::select! {
        ended = &mut connection => ended,
        () = link.is_cut() => return,
        () = server.stopped() => {
            if used.load(Ordering::Relaxed) {
                Pin::new(&mut connection).graceful_shutdown();
                let _ = connection.await;
            }
            return;
        }
    };
    let parts = connection.into_parts();
    // A kept-alive connection that merely sat idle is closed without a word.
    let awaited = !used.load(Ordering::Relaxed) || !parts.read_buf.is_empty();
    let timed_out = awaited && ended.is_err_and(|error| error.is_timeout());
    tokio::select! {
        _ = time::timeout(LINGER, part(parts.io.into_inner().stream, timed_out)) => {}
        () = server.stopped() => {}
    }
}

/// Discards what the client still sends: closing on unread bytes resets the connection, and the
/// client could lose the answer that tells it why.
async fn part(mut stream: TcpStream, timed_out: bool) -> io::Result<u64> {
    if timed_out {
        stream.write_all(reply::raw_timeout().as_bytes()).await?;
    }
    // hyper may have shut it down already.
    let _ = stream.shutdown().await;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}

/// A stream that notes when a request begins and fails a write that makes no progress.
struct Timed {
    stream: TcpStream,
    link: Arc<Link>,
    stall: Option<Pin<Box<Sleep>>>,
    input_ended: bool,
}

impl Timed {
    /// hyper reads nothing while it answers, so it would not see a subscriber leave a quiet feed.
    fn watch_input(&mut self, context: &mut Context<'_>) -> io::Result<()> {
        while self.link.is_stream() && !self.input_ended {
            let mut unwanted = [0; 512];
            let mut unwanted = ReadBuf::new(&mut unwanted);
            if Pin::new(&mut self.stream).poll_read(context, &mut unwanted)?.is_pending() {
                break;
            }
            if unwanted.filled().is_empty() {
                self.input_ended = true;
                self.link.end_input();
            }
        }
        Ok(())
    }

    fn watch_write(
        &mut self,
        context: &mut Context<'_>,
        written: Poll<io::Result<usize>>,
    ) -> Poll<io::Result<usize>> {
        if written.is_ready() || self.link.is_live() {
            self.stall = None;
            return written;
        }
        let stall = self.stall.get_or_insert_with(|| Box::pin(time::sleep(WRITE_TIMEOUT)));
        stall.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Timed {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(context, buffer);
        if read.is_ready() {
            self.link.heard();
        }
        read
    }
}

impl AsyncWrite for Timed {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[io::IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        self.watch_write(context, written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.watch_input(context)?;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

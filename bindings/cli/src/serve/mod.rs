//! `presence serve`: the shared table behind arcane-cli's `/v0/` routes.

mod connection;
mod feed;
mod files;
mod log;
mod reply;
mod routes;

use std::{io, net::Ipv4Addr, pin::pin, sync::Arc, time::Duration};

use presence_host::{Presence, Timestamp};
use tokio::{
    net::TcpListener,
    sync::{Semaphore, watch},
    time,
};

pub use self::files::{Running, running};
use crate::{
    common::{DialectArg, Failure, Outcome, StoreArg},
    runtime,
};

const MAX_CONNECTIONS: u32 = 128;
const MAX_SUBSCRIBERS: usize = 32;
/// How long requests under way may take at a stop. arcane-cli's `stop` waits 3 s for the exit.
const STOP_GRACE: Duration = Duration::from_millis(2_500);

const EXAMPLES: &str = "\
Examples:
  presence serve
  presence serve --port 0 --rotate

Only clients that speak nothing but HTTP need it. They find the port in server.json and the bearer \
token in token, both in the table's folder.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(long, value_name = "N", env = "ARCANE_PRESENCE_PORT", default_value = "")]
    #[arg(value_parser = port, hide_default_value = true, allow_negative_numbers = true)]
    #[arg(help = "The port on 127.0.0.1; 0 lets the system choose [default: 27226]")]
    port: u16,
    /// Replace the bearer token
    #[arg(long)]
    rotate: bool,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    store: StoreArg,
}

/// An empty variable counts as unset.
fn port(text: &str) -> Result<u16, &'static str> {
    if text.is_empty() { Ok(27_226) } else { text.parse().map_err(|_| "expected 0 to 65535") }
}

/// What all connections share.
struct Server {
    table: Presence,
    token: files::Token,
    started_at: Timestamp,
    subscribers: Arc<Semaphore>,
    stopping: watch::Sender<bool>,
}

impl Server {
    async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }
}

pub fn run(args: Args) -> Outcome {
    let table = args.store.open(args.dialect.dialect)?;
    let folder = files::Folder::claim(args.store.folder()?)?;
    runtime::run(async {
        let stop = runtime::stop_signal()?;
        let (listener, port) = bind(args.port).await?;
        let server = Arc::new(Server {
            token: folder.token(args.rotate)?,
            started_at: table.now()?,
            subscribers: Arc::new(Semaphore::new(MAX_SUBSCRIBERS)),
            stopping: watch::Sender::new(false),
            table,
        });
        let events = server.table.watch(Some(&server.table.cursor()?))?;
        let announcement =
            folder.announce(port, server.started_at, server.table.health()?.generator)?;
        let log = log::Log::start(&announcement.url, events)?;

        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
        accept(listener, &server, &slots, stop).await;
        drop(announcement);
        server.stopping.send_replace(true);
        let _ = time::timeout(STOP_GRACE, slots.acquire_many(MAX_CONNECTIONS)).await;
        log.finish();
        Ok(())
    })
}

async fn bind(port: u16) -> Outcome<(TcpListener, u16)> {
    let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let bound = bound.and_then(|listener| listener.local_addr().map(|at| (listener, at.port())));
    bound.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => Failure::new(format_args!(
            "port {port} is taken: stop what listens on it, or choose another with --port \
             (0 picks a free one)"
        )),
        _ => Failure::new(format_args!("cannot listen on 127.0.0.1:{port}: {error}")),
    })
}

async fn accept(
    listener: TcpListener,
    server: &Arc<Server>,
    slots: &Arc<Semaphore>,
    stop: impl Future<Output = ()>,
) {
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            () = &mut stop => return,
            accepted = listener.accept() => accepted,
        };
        let Ok((stream, _)) = accepted else {
            // Out of descriptors, most likely: trying again at once would spin.
            time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        // A connection over the cap is closed unanswered, as arcane-cli does.
        if let Ok(slot) = slots.clone().try_acquire_owned() {
            let server = server.clone();
            tokio::spawn(async move {
                connection::serve(stream, server).await;
                drop(slot);
            });
        }
    }
}

//! The shared table behind arcane-cli's `/v0/` routes, and the board for devices.

pub mod announce;
mod connection;
mod contract;
mod device;
mod feed;
mod host;
mod link;
mod log;
mod reply;
mod request;
mod routes;
mod server;
mod sse;

use std::{io, net::Ipv4Addr, path::PathBuf, pin::pin, sync::Arc, time::Duration};

use axum::Router;
use presence_fleet::__private::Remotes;
use presence_host::{__private::now, Presence};
use tokio::{
    net::TcpListener,
    sync::{Semaphore, watch},
    time,
};

use self::server::{MAX_SUBSCRIBERS, Server};
use crate::{
    dialects::Dialects,
    failure::{Failure, Outcome},
    runtime,
};

const MAX_CONNECTIONS: u32 = 128;
/// How long requests under way may take at a stop. arcane-cli's `stop` waits 3 s for the exit.
const STOP_GRACE: Duration = Duration::from_millis(2_500);

pub struct Settings {
    pub dialects: Dialects,
    /// The table's folder.
    pub store: PathBuf,
    pub port: u16,
    /// Whether to replace the token.
    pub rotate: bool,
    /// Whether to add the page and the device routes.
    pub web: bool,
}

/// Serves until a signal comes. `greet` is given the URL once the port is bound.
pub fn serve(
    table: Presence,
    remotes: Option<Remotes>,
    Settings { dialects, store, port, rotate, web }: Settings,
    greet: impl FnOnce(&str) -> Outcome,
) -> Outcome {
    let folder = announce::Claim::take(store.clone())?;
    runtime::run(async {
        let stop = runtime::stop_signal()?;
        let (listener, port) = bind(port).await?;
        let server = Arc::new(Server {
            token: folder.token(rotate)?,
            started_at: now(&table)?,
            subscribers: Arc::new(Semaphore::new(MAX_SUBSCRIBERS)),
            stopping: watch::Sender::new(false),
            dialects,
            table,
            remotes,
            store,
        });
        let events = server.table.watch(Some(&server.table.cursor()?))?;
        let announcement =
            folder.announce(port, server.started_at, server.table.health()?.generator)?;
        greet(&announcement.url)?;
        let log = log::Log::start(&announcement.url, events)?;

        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
        accept(listener, &server, routes::router(&server, web), &slots, stop).await;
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
    router: Router,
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
            let (server, router) = (server.clone(), router.clone());
            tokio::spawn(async move {
                connection::serve(stream, server, router).await;
                drop(slot);
            });
        }
    }
}

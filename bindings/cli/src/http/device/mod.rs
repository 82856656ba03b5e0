//! The routes that a device's signature opens.

mod frames;
mod seats;

use std::sync::Arc;

use axum::{
    Extension, Router,
    body::Bytes,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, uri::PathAndQuery},
    middleware::{Next, from_fn_with_state},
    routing::any,
};
use presence_devices::__private::{
    Credentials, Device, Gate, Message, Registry, Scope, session_to_mark,
};
use presence_host::__private::{invalid_argument, now};

use self::{frames::Frames, seats::Seats};
use super::{
    link::Link,
    reply::{self, Answer, Refused},
    request::{self, only},
    server::Server,
    sse,
};
use crate::runtime::blocking;

#[derive(Clone)]
struct Devices {
    server: Arc<Server>,
    gate: Arc<Gate>,
    seats: Seats,
}

/// A request's device, and the body that it signed.
#[derive(Clone)]
struct Signed {
    device: Device,
    body: Bytes,
}

pub fn routes(server: &Arc<Server>) -> Router {
    let gate = Arc::new(Gate::new(Registry::new(server.store.clone())));
    let devices = Devices { server: server.clone(), gate, seats: Seats::default() };
    Router::new()
        .route("/device/v1/board", only("GET", board))
        .route("/device/v1/history", only("GET", history))
        .route("/device/v1/events", only("GET", events))
        .route("/device/v1/seen", only("POST", seen))
        .route("/device/v1/", any(reply::no_route))
        .route("/device/v1/{*rest}", any(reply::no_route))
        .route_layer(from_fn_with_state(devices.clone(), check_signature))
        .route("/device/v1/pair", only("POST", pair))
        .with_state(devices)
}

async fn check_signature(
    State(Devices { server, gate, .. }): State<Devices>,
    Extension(link): Extension<Arc<Link>>,
    mut request: Request,
    next: Next,
) -> Answer {
    let headers = request.headers();
    let credentials = Credentials::read(|name| {
        headers.get_all(name).iter().map(HeaderValue::as_bytes).collect()
    })?;
    let body = request::body(&mut request, &link).await?;
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let signed = blocking(move || {
        let target = uri.path_and_query().map_or("", PathAndQuery::as_str);
        let message = Message { method: method.as_str(), target, body: &body };
        let device = gate.admit(&credentials, &message, now(&server.table)?)?;
        Ok::<_, Refused>(Signed { device, body })
    })
    .await?;
    if request::redactions(request.uri())?.contains(&false) {
        return Err(invalid_argument("redact", "cannot be turned off for a device").into());
    }
    request.extensions_mut().insert(signed);
    Ok(next.run(request).await)
}

async fn board(State(devices): State<Devices>, Extension(signed): Extension<Signed>) -> Answer {
    signed.device.require(Scope::Read)?;
    blocking(move || Ok(reply::ok(&devices.server.board(signed.device.sight())?.entries))).await
}

async fn history(State(devices): State<Devices>, Extension(signed): Extension<Signed>) -> Answer {
    signed.device.require(Scope::Read)?;
    blocking(move || Ok(reply::ok(&devices.server.history(signed.device.sight())?))).await
}

async fn events(
    State(Devices { server, gate, seats }): State<Devices>,
    Extension(Signed { device, .. }): Extension<Signed>,
    Extension(link): Extension<Arc<Link>>,
) -> Answer {
    device.require(Scope::Read)?;
    let seat = match seats.take(&device.id) {
        Ok(seat) => seat,
        Err(message) => return Ok(reply::too_many_subscribers(&message)),
    };
    let source = server.clone();
    let frames = blocking(move || Frames::new(source, gate, device)).await?;
    Ok(reply::unbuffered(reply::events(sse::start(server, link, seat, |queue| frames.fill(queue)))))
}

async fn seen(State(devices): State<Devices>, Extension(signed): Extension<Signed>) -> Answer {
    signed.device.require(Scope::Seen)?;
    let session = session_to_mark(&signed.body)?;
    blocking(move || devices.server.table.mark_seen(&session)).await?;
    Ok(reply::no_content())
}

async fn pair(
    State(Devices { server, gate, .. }): State<Devices>,
    Extension(link): Extension<Arc<Link>>,
    mut request: Request,
) -> Answer {
    let body = request::body(&mut request, &link).await?;
    blocking(move || Ok(reply::json(StatusCode::CREATED, &gate.pair(&body, now(&server.table)?)?)))
        .await
}

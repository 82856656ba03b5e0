//! The routes that the bearer token opens.

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::{FromRequestParts, Request, State},
    http::{StatusCode, Uri, header, request::Parts},
    middleware::{Next, from_fn_with_state},
};
use presence_fleet::__private::{Lines, MergedWatcher};
use presence_host::{
    __private::{Publication, Sight, json::Json, relay, view},
    Health, Record,
    limits::MAX_BODY_BYTES,
    validate_report,
};

use super::{
    feed::{self, Feed},
    link::Link,
    reply::{self, Answer, Refused, Reply, not_found},
    request::{self, only},
    server::{MAX_SUBSCRIBERS, Server},
    sse,
};
use crate::{mirroring, runtime::blocking};

type Shared = State<Arc<Server>>;

pub fn routes(server: &Arc<Server>) -> Router {
    let mut routes = Router::new()
        .route("/v0/health", only("GET", health))
        .route("/v0/sessions", only("GET", sessions))
        .route("/v0/sessions/{ref}", only("GET", session))
        .route("/v0/sessions/report", only("POST", report))
        .route("/v0/sessions/end", only("POST", end))
        .route("/v0/events", only("GET", events));
    // The contract's records cannot name a machine.
    if server.remotes.is_some() {
        routes = routes.route("/fleet/v1/board", only("GET", board));
    }
    routes
        .fallback(reply::no_route)
        .layer(from_fn_with_state(server.clone(), check_token))
        .with_state(server.clone())
}

async fn check_token(State(server): Shared, request: Request, next: Next) -> Reply {
    let authorization = request.headers().get(header::AUTHORIZATION);
    if authorization.is_some_and(|value| server.token.admits(value.as_bytes())) {
        next.run(request).await
    } else {
        reply::unauthorized()
    }
}

/// Whether the answer must be redacted. A browser's always is.
struct Redact(bool);

impl<S: Sync> FromRequestParts<S> for Redact {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refused> {
        let is_asked = request::redactions(&parts.uri)?.contains(&true);
        Ok(Self(is_asked || parts.headers.contains_key(header::ORIGIN)))
    }
}

async fn health(State(server): Shared, _: Redact) -> Answer {
    blocking(move || {
        let health = server.table.health()?;
        let sessions = health.sessions + server.remotes.as_ref().map_or(0, |it| it.count_live());
        // Over HTTP the contract means the service's start: arcane-cli compares it with
        // `server.json` before it signals the pid there.
        Ok(reply::ok(&Health { started_at: server.started_at, sessions, ..health }))
    })
    .await
}

async fn sessions(State(server): Shared, Redact(redact): Redact) -> Answer {
    blocking(move || {
        let mut snapshot = view(&server.table, redact).snapshot()?;
        server.remotes.as_ref().inspect(|it| it.add_records(&mut snapshot, redact, |_| true));
        Ok(reply::ok(&snapshot))
    })
    .await
}

async fn board(State(server): Shared, Redact(redact): Redact) -> Answer {
    blocking(move || {
        let publication = Publication { board: server.board(Sight::of(redact))?, ends: Vec::new() };
        let missing = server.remotes.as_ref().map(|it| it.missing(redact));
        Ok(reply::ok(&Lines::default().of(publication, missing)))
    })
    .await
}

async fn session(State(server): Shared, Redact(redact): Redact, uri: Uri) -> Answer {
    // axum's `Path` would refuse a ref that is not UTF-8, where the contract does not find it.
    let reference = request::decode(uri.path().rsplit('/').next().unwrap_or_default());
    blocking(move || match server.table.get(&reference)? {
        Some(record) => Ok(reply::ok(&view(&server.table, redact).lens()?.show(record))),
        None => match server.remotes.as_ref().and_then(|it| it.entry(&reference, redact)) {
            Some(entry) if entry.outcome.is_none() => Ok(reply::ok(&entry.record)),
            _ => Err(not_found("no session has this ref").into()),
        },
    })
    .await
}

async fn report(
    State(server): Shared,
    Redact(redact): Redact,
    Extension(link): Extension<Arc<Link>>,
    mut request: Request,
) -> Answer {
    let body = request::body(&mut request, &link).await?;
    blocking(move || {
        let (lens, json) =
            (view(&server.table, redact).lens()?, Json::parse(&body, MAX_BODY_BYTES)?);
        let dialect = server.dialects.of_report(|key| json.root().get(key).is_some())?;
        let reported = relay(&server.table).report(validate_report(&json, dialect)?)?;
        mirroring::ensure(&server.store);
        let status = if reported.created { StatusCode::CREATED } else { StatusCode::OK };
        let record = Arc::unwrap_or_clone(lens.show(reported.record));
        Ok(reply::json(status, &Record { dialect, ..record }))
    })
    .await
}

async fn end(
    State(server): Shared,
    Redact(redact): Redact,
    Extension(link): Extension<Arc<Link>>,
    mut request: Request,
) -> Answer {
    let body = request::body(&mut request, &link).await?;
    blocking(move || {
        let lens = view(&server.table, redact).lens()?;
        Ok(reply::ok(&lens.show(relay(&server.table).end(&*body)?)))
    })
    .await
}

async fn events(
    State(server): Shared,
    Redact(redact): Redact,
    Extension(link): Extension<Arc<Link>>,
    request: Request,
) -> Answer {
    let Ok(seat) = server.subscribers.clone().try_acquire_owned() else {
        let message = format!("the feed already has {MAX_SUBSCRIBERS} subscribers");
        return Ok(reply::too_many_subscribers(&message));
    };
    let (cursor, remotes) = (cursor(&request), server.remotes.clone());
    let (with_ids, view) = (cursor.is_some(), view(&server.table, redact));
    let watcher = blocking(move || match remotes {
        Some(remotes) => MergedWatcher::new(view, &remotes, redact).map(Feed::Merged),
        None => view.watch(cursor.as_deref().filter(|it| !it.is_empty())).map(Feed::Local),
    })
    .await?;
    Ok(reply::events(sse::start(server, link.clone(), seat, |queue| {
        feed::fill(queue, watcher, with_ids, link)
    })))
}

/// The header wins, because an EventSource reconnects to its first URL.
fn cursor(request: &Request) -> Option<String> {
    let header = request.headers().get("last-event-id");
    let header = header.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    header.or_else(|| request::parameters(request.uri(), "cursor").last())
}

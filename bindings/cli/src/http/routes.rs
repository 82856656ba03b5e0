//! The token check and the routes.

use std::sync::Arc;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::{
    Request, StatusCode,
    body::{Body, Bytes, Incoming},
    header,
};
use percent_encoding::percent_decode_str;
use presence_fleet::__private::{Lines, MergedWatcher};
use presence_host::{
    __private::{
        Publication,
        board::Reading,
        invalid_argument,
        json::{Json, too_large},
        now, relay, view,
    },
    Code, Error, Health, Record, Result,
    limits::MAX_BODY_BYTES,
    validate_report,
};
use tokio::time::{self, Instant};

use super::{
    feed::Feed,
    host,
    link::Link,
    reply::{self, Reply},
    server::Server,
    sse,
};
use crate::{mirroring, runtime::blocking};

enum Route {
    Health,
    Sessions,
    Session(String),
    Events,
    Report,
    End,
    /// Only in a merged view. The contract's records cannot name a machine.
    Board,
}

impl Route {
    fn find(path: &str, is_merged: bool) -> Option<Self> {
        Some(match path {
            "/v0/health" => Self::Health,
            "/v0/sessions" => Self::Sessions,
            "/v0/events" => Self::Events,
            "/v0/sessions/report" => Self::Report,
            "/v0/sessions/end" => Self::End,
            "/fleet/v1/board" if is_merged => Self::Board,
            _ => {
                let reference = path.strip_prefix("/v0/sessions/");
                Self::Session(decode(reference.filter(|it| !it.is_empty() && !it.contains('/'))?))
            }
        })
    }

    fn method(&self) -> &'static str {
        if matches!(self, Self::Report | Self::End) { "POST" } else { "GET" }
    }
}

pub async fn answer(server: &Arc<Server>, link: &Arc<Link>, request: Request<Incoming>) -> Reply {
    if let Err(error) = host::check(&request) {
        return reply::malformed(&error);
    }
    let authorization = request.headers().get(header::AUTHORIZATION);
    if !authorization.is_some_and(|value| server.token.admits(value.as_bytes())) {
        return reply::unauthorized();
    }
    route(server, link, request).await.unwrap_or_else(|error| reply::error(&error))
}

async fn route(
    server: &Arc<Server>,
    link: &Arc<Link>,
    request: Request<Incoming>,
) -> Result<Reply> {
    let route = Route::find(request.uri().path(), server.remotes.is_some())
        .ok_or_else(|| not_found("no such route"))?;
    if request.method() != route.method() {
        return Ok(reply::wrong_method(route.method()));
    }
    let (redact, remotes) = (wants_redaction(&request)?, server.remotes.clone());
    let (table, view) = (server.table.clone(), view(&server.table, redact));
    match route {
        Route::Health => {
            // Over HTTP the contract means the service's start: arcane-cli compares it with
            // `server.json` before it signals the pid there.
            let started_at = server.started_at;
            let health = blocking(move || table.health()).await?;
            let sessions = health.sessions + remotes.map_or(0, |it| it.count_live());
            Ok(reply::json(StatusCode::OK, &Health { started_at, sessions, ..health }))
        }
        Route::Sessions => {
            blocking(move || {
                let mut snapshot = view.snapshot()?;
                remotes.inspect(|it| it.add_records(&mut snapshot, redact, |_| true));
                Ok(reply::json(StatusCode::OK, &snapshot))
            })
            .await
        }
        Route::Board => {
            blocking(move || {
                let mut board = Reading { entries: view.board()?, now: now(&table)? };
                remotes.as_ref().inspect(|it| it.add_to(&mut board, redact, |_| true));
                let (publication, missing) =
                    (Publication { board, ends: Vec::new() }, remotes.map(|it| it.missing(redact)));
                Ok(reply::json(StatusCode::OK, &Lines::default().of(publication, missing)))
            })
            .await
        }
        Route::Session(reference) => {
            blocking(move || match table.get(&reference)? {
                Some(record) => Ok(reply::json(StatusCode::OK, &view.lens()?.show(record))),
                None => match remotes.and_then(|it| it.entry(&reference, redact)) {
                    Some(entry) if entry.outcome.is_none() => {
                        Ok(reply::json(StatusCode::OK, &entry.record))
                    }
                    _ => Err(not_found("no session has this ref")),
                },
            })
            .await
        }
        Route::Report => {
            let body = read(request.into_body(), link.deadline()).await?;
            let (dialects, store) = (server.dialects, server.store.clone());
            blocking(move || {
                let (lens, json) = (view.lens()?, Json::parse(&body, MAX_BODY_BYTES)?);
                let dialect = dialects.of_report(|key| json.root().get(key).is_some())?;
                let reported = relay(&table).report(validate_report(&json, dialect)?)?;
                mirroring::ensure(&store);
                let status = if reported.created { StatusCode::CREATED } else { StatusCode::OK };
                let record = Arc::unwrap_or_clone(lens.show(reported.record));
                Ok(reply::json(status, &Record { dialect, ..record }))
            })
            .await
        }
        Route::End => {
            let body = read(request.into_body(), link.deadline()).await?;
            blocking(move || {
                let lens = view.lens()?;
                Ok(reply::json(StatusCode::OK, &lens.show(relay(&table).end(&*body)?)))
            })
            .await
        }
        Route::Events => {
            let Ok(seat) = server.subscribers.clone().try_acquire_owned() else {
                return Ok(reply::too_many_subscribers());
            };
            let cursor = cursor(&request);
            let with_ids = cursor.is_some();
            let watcher = blocking(move || match remotes {
                Some(remotes) => MergedWatcher::new(view, &remotes, redact).map(Feed::Merged),
                None => view.watch(cursor.as_deref().filter(|it| !it.is_empty())).map(Feed::Local),
            })
            .await?;
            Ok(reply::events(sse::start(watcher, with_ids, seat, server.clone(), link.clone())))
        }
    }
}

/// A value that we do not understand is refused: guessing could show what was meant to be hidden.
fn wants_redaction(request: &Request<Incoming>) -> Result<bool> {
    let from_browser = request.headers().contains_key(header::ORIGIN);
    parameters(request, "redact").try_fold(from_browser, |redact, value| match value.as_str() {
        "1" | "true" | "" => Ok(true),
        "0" | "false" => Ok(redact),
        _ => Err(invalid_argument("redact", "must be 1 or 0")),
    })
}

/// The header wins, because an EventSource reconnects to its first URL.
fn cursor(request: &Request<Incoming>) -> Option<String> {
    let header = request.headers().get("last-event-id");
    let header = header.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    header.or_else(|| parameters(request, "cursor").last())
}

fn parameters<'a>(request: &'a Request<Incoming>, name: &'a str) -> impl Iterator<Item = String> {
    let pairs = request.uri().query().unwrap_or_default().split('&');
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.filter(move |(key, _)| decode(key) == name).map(|(_, value)| decode(value))
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn not_found(message: &str) -> Error {
    Error::new(Code::NotFound, None, message)
}

async fn read(body: Incoming, deadline: Instant) -> Result<Bytes> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large(MAX_BODY_BYTES));
    }
    // Copied piece by piece: kept as they come, tiny chunks would each pin a read buffer.
    let mut body = Limited::new(body, MAX_BODY_BYTES);
    let mut bytes = Vec::new();
    while let Some(frame) =
        time::timeout_at(deadline, body.frame()).await.map_err(|_| reply::too_slow())?
    {
        match frame {
            Ok(frame) => bytes.extend_from_slice(&frame.into_data().unwrap_or_default()),
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large(MAX_BODY_BYTES)),
            Err(_) => {
                let message = "the body was cut short or badly framed";
                return Err(Error::new(Code::InvalidJson, None, message));
            }
        }
    }
    Ok(bytes.into())
}

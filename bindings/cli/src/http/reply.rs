//! Responses, with the contract's statuses and headers.

use http_body_util::{Either, Full};
use hyper::{
    StatusCode,
    body::Bytes,
    header::{self, HeaderName, HeaderValue},
};
use presence_host::{Code, Error};
use serde::Serialize;

use super::{server::MAX_SUBSCRIBERS, sse::EventStream};

pub type Reply = hyper::Response<Either<Full<Bytes>, EventStream>>;

const JSON: &str = "application/json; charset=utf-8";

fn new(status: StatusCode, body: Either<Full<Bytes>, EventStream>) -> Reply {
    let mut reply = Reply::new(body);
    *reply.status_mut() = status;
    let reply = with(reply, header::CACHE_CONTROL, "no-store");
    with(reply, header::X_CONTENT_TYPE_OPTIONS, "nosniff")
}

fn with(mut reply: Reply, name: HeaderName, value: &'static str) -> Reply {
    reply.headers_mut().insert(name, HeaderValue::from_static(value));
    reply
}

pub fn json(status: StatusCode, document: &impl Serialize) -> Reply {
    // Our documents have string keys only, so serializing them cannot fail.
    let mut text = serde_json::to_vec(document).unwrap_or_default();
    text.push(b'\n');
    with(new(status, Either::Left(text.into())), header::CONTENT_TYPE, JSON)
}

pub fn events(stream: EventStream) -> Reply {
    let reply = new(StatusCode::OK, Either::Right(stream));
    let reply = with(reply, header::CONTENT_TYPE, "text/event-stream; charset=utf-8");
    with(reply, header::CONNECTION, "close")
}

pub fn unauthorized() -> Reply {
    let reply = new(StatusCode::UNAUTHORIZED, Either::Left(Full::default()));
    with(with(reply, header::WWW_AUTHENTICATE, "Bearer"), header::CONNECTION, "close")
}

pub fn malformed(error: &Error) -> Reply {
    with(json(StatusCode::BAD_REQUEST, error), header::CONNECTION, "close")
}

/// An error document whose code only HTTP has.
fn refusal(status: StatusCode, code: &str, message: &str) -> Reply {
    json(status, &serde_json::json!({ "error": { "code": code, "message": message } }))
}

pub fn wrong_method(allowed: &'static str) -> Reply {
    let message = format!("this route takes only {allowed}");
    let reply = refusal(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", &message);
    with(reply, header::ALLOW, allowed)
}

pub fn too_many_subscribers() -> Reply {
    let message = format!("the feed already has {} subscribers", MAX_SUBSCRIBERS);
    let reply = refusal(StatusCode::SERVICE_UNAVAILABLE, "too_many_subscribers", &message);
    with(reply, header::RETRY_AFTER, "5")
}

pub fn error(error: &Error) -> Reply {
    let plain = |status| json(status, error);
    // The rest of the request is unread, so the connection cannot carry another.
    let last = |status| with(plain(status), header::CONNECTION, "close");
    match error.code() {
        Code::UnknownField
        | Code::MissingField
        | Code::InvalidField
        | Code::TooManyLines
        | Code::InvalidJson
        | Code::InvalidArgument => plain(StatusCode::BAD_REQUEST),
        Code::NotFound => plain(StatusCode::NOT_FOUND),
        Code::Timeout => last(StatusCode::REQUEST_TIMEOUT),
        Code::TooLarge => last(StatusCode::PAYLOAD_TOO_LARGE),
        Code::TooManySessions => {
            with(plain(StatusCode::SERVICE_UNAVAILABLE), header::RETRY_AFTER, "60")
        }
        // The store's own messages name local paths, which a redacted view must not show.
        Code::StoreBusy => {
            let message = "another process holds the store's lock";
            let reply = refusal(StatusCode::SERVICE_UNAVAILABLE, "store_busy", message);
            with(reply, header::RETRY_AFTER, "1")
        }
        code => {
            let message =
                format!("the table failed with {code}: run presence status for the cause");
            refusal(StatusCode::INTERNAL_SERVER_ERROR, "internal", &message)
        }
    }
}

pub fn too_slow() -> Error {
    Error::new(Code::Timeout, None, "the request did not arrive in time")
}

/// The 408 for a request whose head never ended, which hyper has no way to answer.
pub fn raw_timeout() -> String {
    let body = serde_json::json!(too_slow()).to_string();
    format!(
        "HTTP/1.1 408 Request Timeout\r\nContent-Type: {JSON}\r\nCache-Control: no-store\r\n\
         X-Content-Type-Options: nosniff\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}\n",
        body.len() + 1
    )
}

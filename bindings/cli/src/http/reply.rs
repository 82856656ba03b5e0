//! Responses, with the contract's statuses and headers.

use axum::{
    body::Body,
    http::{
        StatusCode,
        header::{self, HeaderName, HeaderValue},
    },
    response::{IntoResponse, Response},
};
use presence_devices::__private::Refusal;
use presence_host::{Code, Error};
use serde::Serialize;

use super::sse::EventStream;

pub type Reply = Response;
/// What a route gives.
pub type Answer = Result<Reply, Refused>;

/// Lets `?` turn an error into its reply.
pub struct Refused(Refusal);

impl<E: Into<Refusal>> From<E> for Refused {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Reply {
        let plain = |status| refusal(status, self.0.code(), &self.0.to_string());
        match &self.0 {
            Refusal::Failed(cause) => error(cause),
            Refusal::Unavailable => plain(StatusCode::INTERNAL_SERVER_ERROR),
            Refusal::MissingScope(_) => plain(StatusCode::FORBIDDEN),
            Refusal::TooManyDevices => plain(StatusCode::CONFLICT),
            Refusal::TooManyAttempts(wait) | Refusal::TooManyRequests(wait) => {
                let mut reply = plain(StatusCode::TOO_MANY_REQUESTS);
                reply.headers_mut().insert(header::RETRY_AFTER, (*wait).into());
                reply
            }
            _ => {
                let reply = plain(StatusCode::UNAUTHORIZED);
                let reply = with(reply, header::WWW_AUTHENTICATE, "PRESENCE-SIG-1");
                with(reply, header::CONNECTION, "close")
            }
        }
    }
}

const JSON: &str = "application/json; charset=utf-8";

fn new(status: StatusCode, body: Body) -> Reply {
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
    with(new(status, text.into()), header::CONTENT_TYPE, JSON)
}

pub fn ok(document: &impl Serialize) -> Reply {
    json(StatusCode::OK, document)
}

pub fn no_content() -> Reply {
    new(StatusCode::NO_CONTENT, Body::empty())
}

pub fn asset(kind: &'static str, bytes: &'static [u8]) -> Reply {
    with(new(StatusCode::OK, bytes.into()), header::CONTENT_TYPE, kind)
}

/// Asks nginx, which buffers by default, to pass each frame on at once.
pub fn unbuffered(reply: Reply) -> Reply {
    with(reply, HeaderName::from_static("x-accel-buffering"), "no")
}

pub fn events(stream: EventStream) -> Reply {
    let reply = new(StatusCode::OK, Body::new(stream));
    let reply = with(reply, header::CONTENT_TYPE, "text/event-stream; charset=utf-8");
    with(reply, header::CONNECTION, "close")
}

pub fn unauthorized() -> Reply {
    let reply = new(StatusCode::UNAUTHORIZED, Body::empty());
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

pub fn too_many_subscribers(message: &str) -> Reply {
    let reply = refusal(StatusCode::SERVICE_UNAVAILABLE, "too_many_subscribers", message);
    with(reply, header::RETRY_AFTER, "5")
}

pub fn not_found(message: &str) -> Error {
    Error::new(Code::NotFound, None, message)
}

pub async fn no_route() -> Reply {
    error(&not_found("no such route"))
}

fn error(error: &Error) -> Reply {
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

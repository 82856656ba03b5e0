//! Reading a request: its method, query and body.

use axum::{
    body::{Bytes, HttpBody},
    extract::{Request, State},
    handler::Handler,
    http::Uri,
    middleware::{Next, from_fn_with_state},
    routing::{MethodRouter, any},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use percent_encoding::percent_decode_str;
use presence_host::{
    __private::{invalid_argument, json::too_large},
    Code, Error, Result,
    limits::MAX_BODY_BYTES,
};
use tokio::time;

use super::{link::Link, reply};

/// A route with one method. axum's own `get` would also take `HEAD`, which the contract refuses.
pub fn only<T: 'static, S: Clone + Send + Sync + 'static>(
    method: &'static str,
    handler: impl Handler<T, S>,
) -> MethodRouter<S> {
    let guard = async |State(method): State<&'static str>, request: Request, next: Next| {
        if request.method() == method {
            next.run(request).await
        } else {
            reply::wrong_method(method)
        }
    };
    any(handler).layer(from_fn_with_state(method, guard))
}

/// Each `redact` of the query. A value that we do not understand is refused: guessing could show
/// what was meant to be hidden.
pub fn redactions(uri: &Uri) -> Result<Vec<bool>> {
    let read = |value: String| match value.as_str() {
        "1" | "true" | "" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err(invalid_argument("redact", "must be 1 or 0")),
    };
    parameters(uri, "redact").map(read).collect()
}

pub fn parameters<'a>(uri: &'a Uri, name: &'a str) -> impl Iterator<Item = String> {
    let pairs = uri.query().unwrap_or_default().split('&');
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.filter(move |(key, _)| decode(key) == name).map(|(_, value)| decode(value))
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Takes the whole body out of a request, within the limits of size and time.
pub async fn body(request: &mut Request, link: &Link) -> Result<Bytes> {
    let (body, deadline) = (std::mem::take(request.body_mut()), link.deadline());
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

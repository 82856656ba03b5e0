//! The private addon under `lib/`. Documents cross as JSON text, and an error as a thrown `Error`
//! whose message is the contract's error document. JavaScript has checked the arguments' types.
// napi registers no export in a test build, which would leave all of this unused.
#![cfg(not(test))]

mod callback;
mod compat;
mod flat;
mod poller;
mod session;
mod table;

use napi::Either;
use napi_derive::napi;
use presence_host::{self as host, Dialect, Error};
use serde::Serialize;

/// JSON text, as a string or as bytes.
type Text<'a> = Either<String, &'a [u8]>;

fn bytes<'a>(text: &'a Text<'_>) -> &'a [u8] {
    match text {
        Either::A(text) => text.as_bytes(),
        Either::B(bytes) => bytes,
    }
}

fn to_text(value: &impl Serialize) -> napi::Result<String> {
    let mut text = Vec::with_capacity(1024);
    let failed = |error: serde_json::Error| napi::Error::from_reason(error.to_string());
    serde_json::to_writer(&mut text, value).map_err(failed)?;
    // SAFETY: serde_json writes only UTF-8.
    Ok(unsafe { String::from_utf8_unchecked(text) })
}

/// Runs `call`, turning its error into the one that JavaScript expects.
fn attempt<T>(call: impl FnOnce() -> host::Result<T>) -> napi::Result<T> {
    call().or_else(|error| Err(napi::Error::from_reason(to_text(&error)?)))
}

/// Runs `call` and gives its result as JSON text.
fn answer<T: Serialize>(call: impl FnOnce() -> host::Result<T>) -> napi::Result<String> {
    to_text(&attempt(call)?)
}

fn parse<T: std::str::FromStr<Err = Error>>(name: Option<String>) -> host::Result<Option<T>> {
    name.map(|name| name.parse()).transpose()
}

fn parse_all<T: std::str::FromStr<Err = Error>>(names: &[String]) -> host::Result<Vec<T>> {
    names.iter().map(|name| name.parse()).collect()
}

fn dialect_or_default(name: Option<String>) -> host::Result<Dialect> {
    Ok(parse(name)?.unwrap_or_default())
}

/// The normalized report.
#[napi(catch_unwind)]
pub fn validate_report(body: Text<'_>, dialect: Option<String>) -> napi::Result<String> {
    answer(|| host::validate_report(bytes(&body), dialect_or_default(dialect)?))
}

/// The normalized end request.
#[napi(catch_unwind)]
pub fn validate_end(body: Text<'_>) -> napi::Result<String> {
    answer(|| host::validate_end(bytes(&body)))
}

/// Every fault in a body.
#[napi(catch_unwind)]
pub fn diagnose(text: Text<'_>, kind: String, dialect: Option<String>) -> napi::Result<String> {
    answer(|| Ok(host::diagnose(bytes(&text), kind.parse()?, dialect_or_default(dialect)?)))
}

/// What can be read from a folder.
#[napi(catch_unwind)]
pub fn discover(
    cwd: String,
    harness: Option<String>,
    agent: Option<String>,
) -> napi::Result<String> {
    answer(|| host::discover_as(cwd, parse(harness)?, agent.as_deref()))
}

/// The warning for an `agent` that the roster of `cwd` lacks.
#[napi(catch_unwind)]
pub fn unmatched_agent(cwd: String, agent: String) -> Option<String> {
    host::__private::unmatched_agent(cwd.as_ref(), &agent, "name")
}

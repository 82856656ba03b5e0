//! The core's small rules and names, which the drop-in modules export.

use napi_derive::napi;
use presence_host::{
    self as host,
    __private::{
        invalid_argument,
        refs::{self, RefKind, UuidV7},
    },
    Agent, AliasContext, Capabilities, Dialect, Event, Harness, Status, Timestamp, limits,
};
use serde_json::json;

use crate::{answer, attempt, dialect_or_default, parse, to_text};

/// The most bytes in a body.
#[napi]
pub const MAX_BODY_BYTES: u32 = limits::MAX_BODY_BYTES as u32;

/// The names of a dialect's `session.*` events.
#[napi(catch_unwind)]
pub fn session_events(dialect: Option<String>) -> napi::Result<Vec<&'static str>> {
    let dialect = attempt(|| dialect_or_default(dialect))?;
    let foreign = |event| Dialect::ALL.iter().any(|&it| it != dialect && it.needs_event() == event);
    let events = Event::ALL.iter().filter(|&&event| event != Event::Hello && !foreign(event));
    Ok(events.map(|event| event.as_str()).collect())
}

/// The contract's other limits and names.
#[napi(catch_unwind)]
pub fn constants() -> napi::Result<String> {
    to_text(&json!({
        "contract": host::CONTRACT,
        "maxLineChars": limits::MAX_LINE_CHARS,
        "maxAliases": limits::MAX_ALIASES,
        "maxNeeds": limits::MAX_NEEDS,
        "staleAfterMs": limits::STALE_AFTER_MS,
        "expireAfterMs": limits::EXPIRE_AFTER_MS,
        "harnesses": Harness::ALL,
        "statuses": Status::ALL,
        "reportStatuses": Status::REPORTABLE,
        "aliasContexts": AliasContext::ALL,
        "helloEvent": Event::Hello,
        "refTypes": RefKind::ALL,
    }))
}

/// What a table can do.
#[napi(catch_unwind)]
pub fn capabilities() -> napi::Result<String> {
    to_text(&Capabilities::default())
}

/// The anonymous agent.
#[napi(catch_unwind)]
pub fn null_agent() -> napi::Result<String> {
    to_text(&Agent::default())
}

/// Text as the contract keeps it in a one-line field.
#[napi(catch_unwind)]
pub fn one_line(text: String) -> String {
    host::__private::one_line(&text)
}

/// The ref of this kind with this UUID.
#[napi(catch_unwind)]
pub fn format_ref(kind: String, uuid: String) -> napi::Result<String> {
    attempt(|| Ok(refs::format_ref(kind.parse()?, &uuid)))
}

/// A ref's kind and UUID, or why it is not one.
#[napi(catch_unwind)]
pub fn parse_ref(text: String, expected: Option<String>) -> napi::Result<String> {
    answer(|| {
        Ok(match refs::parse_ref(&text, parse(expected)?) {
            Ok((kind, uuid)) => json!({ "ok": true, "type": kind, "uuid": uuid }),
            Err(reason) => json!({ "ok": false, "reason": reason }),
        })
    })
}

/// The time in a UUIDv7, or NaN.
#[napi(catch_unwind)]
pub fn uuid_millis(uuid: String) -> f64 {
    refs::uuid_v7_millis(&uuid).map_or(f64::NAN, |millis| millis as f64)
}

/// Makes UUIDv7s that strictly increase.
#[napi]
#[derive(Default)]
pub struct Uuids(UuidV7);

#[napi]
impl Uuids {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn next(&self, now: f64, random: &[u8]) -> napi::Result<String> {
        attempt(|| {
            let now = Timestamp::from_millis(now.floor() as i64).filter(|_| now.is_finite());
            let now = now.ok_or_else(|| {
                invalid_argument("now", "must return epoch milliseconds in the years 1970 to 9999")
            })?;
            let random = random.first_chunk();
            Ok(self.0.next(
                now,
                *random.ok_or_else(|| invalid_argument("random", "must return 10 bytes"))?,
            ))
        })
    }
}

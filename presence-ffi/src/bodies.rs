//! The calls that need no table.

use std::mem::MaybeUninit;

use presence_host::{
    BodyKind, Dialect, Harness, diagnose, discover_as, validate_end, validate_report,
};

use crate::{
    error::presence_error,
    guard::{call, offer, put},
    names::{Numbered, presence_code},
    text::{presence_str, presence_text},
};

/// Checks a report in a presence_dialect. `out` (or NULL) receives the normalized body.
/// Fails with the first fault: one of the codes from PRESENCE_ERR_UNKNOWN_FIELD to _TOO_LARGE.
#[unsafe(no_mangle)]
pub extern "C" fn presence_validate_report(
    body: presence_str,
    dialect: i32,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call(error, || {
        let dialect = Dialect::from_c(dialect, "dialect")?;
        offer(out, Some(validate_report(body.body("body")?, dialect)?))
    })
}

/// Checks an end request, as presence_validate_report does a report.
#[unsafe(no_mangle)]
pub extern "C" fn presence_validate_end(
    body: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call(error, || offer(out, Some(validate_end(body.body("body")?)?)))
}

/// Lists every fault in a body of a presence_kind, as a JSON array of {code, field, pointer,
/// line, column, offset, message}. Faults are the result, not a failure; a valid body gives [].
#[unsafe(no_mangle)]
pub extern "C" fn presence_diagnose(
    text: presence_str,
    kind: i32,
    dialect: i32,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call(error, || {
        let (kind, dialect) =
            (BodyKind::from_c(kind, "kind")?, Dialect::from_c(dialect, "dialect")?);
        put(out, || presence_text::json(&diagnose(text.body("text")?, kind, dialect)))
    })
}

/// Reads {harness, agent, repository, checkout} from a folder (none: the current one). `harness`
/// is a presence_harness; `agent` names a roster entry, or is none.
#[unsafe(no_mangle)]
pub extern "C" fn presence_discover(
    cwd: presence_str,
    harness: i32,
    agent: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call(error, || {
        let cwd = cwd.path("cwd")?.unwrap_or_else(|| ".".into());
        let (harness, agent) = (Harness::optional(harness, "harness")?, agent.text("agent")?);
        put(out, || presence_text::json(&discover_as(cwd, harness, agent)?))
    })
}

//! What a person is shown, and what they may do about it.

use std::mem::MaybeUninit;

use presence_host::{__private::invalid_argument, Result, Timestamp};

use crate::{
    error::presence_error,
    guard::{call_on, read},
    names::presence_code,
    table::{presence_table, view_with},
    text::{presence_str, presence_text, required},
};

/// The array of entries that a list shows, most urgent first: the live ones, and the failures that
/// nobody has seen. `flags` is 0 or PRESENCE_REDACT. presence_list_board gives it without JSON.
#[unsafe(no_mangle)]
pub extern "C" fn presence_board(
    table: Option<&presence_table>,
    flags: u32,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| presence_text::json(&view_with(table, flags)?.board()?))
}

pub fn since(millis: i64) -> Result<Option<Timestamp>> {
    Timestamp::from_millis(millis).map(Some).ok_or_else(|| {
        invalid_argument("since_ms", format_args!("is {millis}, not in the years 1970 to 9999"))
    })
}

/// The array of entries that ended at or after `since_ms` (epoch milliseconds; 0 for all), newest
/// first. `flags` is 0 or PRESENCE_REDACT. presence_list_history gives it without JSON.
#[unsafe(no_mangle)]
pub extern "C" fn presence_history(
    table: Option<&presence_table>,
    since_ms: i64,
    flags: u32,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| {
        presence_text::json(&view_with(table, flags)?.history(since(since_ms)?)?)
    })
}

/// Clears the failed or finished attention of the session with this ref, live or ended. Fails with
/// PRESENCE_ERR_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn presence_mark_seen(
    table: Option<&presence_table>,
    session: presence_str,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| table.mark_seen(required(session.text("session")?, "session")?))
}

/// Names the session with this ref: one line, cut at 256 code points. None or a blank name clears
/// it. Fails with PRESENCE_ERR_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn presence_rename(
    table: Option<&presence_table>,
    session: presence_str,
    name: presence_str,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| {
        table.rename(required(session.text("session")?, "session")?, name.label("name")?.as_deref())
    })
}

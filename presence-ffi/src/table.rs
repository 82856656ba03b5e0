//! A table's life, and its calls that take and give JSON text.

use std::mem::MaybeUninit;

use presence_host::{
    __private::{View, required_target, view},
    Options, Presence, Result,
};

use crate::{
    error::presence_error,
    guard::{Guarded, Opaque, call, call_on, free, offer, put, read},
    names::{outcome_or_ok, presence_code},
    options::{check_bits, nonzero, presence_options, read_struct},
    text::{presence_str, presence_text, required},
};

/// A table of sessions. A forked child may go on using it.
pub struct presence_table(Guarded<Presence>);

impl Opaque for presence_table {
    const NAME: &str = "table";
    type Value = Presence;
    fn guarded(&self) -> &Guarded<Presence> {
        &self.0
    }
}

/// # Safety
/// As for [`read_struct`].
unsafe fn create(
    options: *const presence_options,
    make: fn(Options) -> Result<Presence>,
) -> Result<Box<presence_table>> {
    // SAFETY: passed on to the caller.
    let options = unsafe { read_struct(options, "options") }?.convert()?;
    Ok(Box::new(presence_table(Guarded::new(make(options)?))))
}

/// Makes a private table, in memory. Free it with presence_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn presence_new(
    options: *const presence_options,
    out: Option<&mut MaybeUninit<Box<presence_table>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    // SAFETY: the crate's contract.
    call(error, || put(out, || unsafe { create(options, Presence::new) }))
}

/// Opens the table that this user's processes share. Free it with presence_free. It takes a
/// clock or a minter only together with `store`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn presence_open(
    options: *const presence_options,
    out: Option<&mut MaybeUninit<Box<presence_table>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    // SAFETY: the crate's contract.
    call(error, || put(out, || unsafe { create(options, Presence::open) }))
}

/// Wakes every thread that waits on the table; later calls give PRESENCE_ERR_CLOSED. Repeatable.
/// It stops heartbeats but ends no session, so end those first.
#[unsafe(no_mangle)]
pub extern "C" fn presence_close(table: Option<&presence_table>) {
    call_on(table, None, |table| {
        table.close();
        Ok(())
    });
}

/// Frees the handle without closing it: its watchers and sessions go on until they are freed.
#[unsafe(no_mangle)]
pub extern "C" fn presence_free(table: Option<Box<presence_table>>) {
    free(table);
}

/// In presence_report_options.flags: give the record alone, not {record, created, event}.
pub const PRESENCE_RECORD_ONLY: u32 = 2;

/// In presence_report_options.flags, for a program that an agent runs: without a key, report into
/// the session of the agent that runs this process, if it has one, as the guide says. It also
/// records the checkout's commit, for presence_drift.
pub const PRESENCE_JOIN: u32 = 16;

/// What travels beside a report.
#[repr(C)]
pub struct presence_report_options {
    struct_size: usize,
    /// The session's key. Default: the checkout's path.
    key: presence_str,
    /// A process whose exit ends the session. Default: keep the tie that it has.
    pid: u32,
    /// PRESENCE_RECORD_ONLY and PRESENCE_JOIN.
    flags: u32,
}

/// Starts or updates a session. `out` (or NULL) receives {record, created, event}. Fails as
/// presence_validate_report does, with _TOO_MANY_SESSIONS, or with _SESSION_GONE for a dead `pid`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn presence_report(
    table: Option<&presence_table>,
    body: presence_str,
    options: *const presence_report_options,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| {
        // SAFETY: the crate's contract.
        let options = unsafe { read_struct(options, "options") }?;
        let flags = check_bits(options.flags, PRESENCE_RECORD_ONLY | PRESENCE_JOIN, "flags")?;
        let key = options.key.text("key")?;
        let (body, pid) = (body.body("body")?, nonzero(options.pid));
        let reported = match flags & PRESENCE_JOIN {
            0 => table.report_as(body, key, pid)?,
            _ => table.report_joined(body, key, pid)?,
        };
        match (flags & PRESENCE_RECORD_ONLY, out) {
            (PRESENCE_RECORD_ONLY, Some(out)) => {
                out.write(presence_text::record(&reported.record));
                Ok(())
            }
            (_, out) => offer(out, Some(reported)),
        }
    })
}

/// Ends a checkout's unkeyed session. `out` (or NULL) receives the ended record. Fails as
/// presence_validate_end does, or with PRESENCE_ERR_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn presence_end(
    table: Option<&presence_table>,
    body: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| offer(out, Some(table.end(body.body("body")?)?)))
}

/// Ends the session that a report with PRESENCE_JOIN would join; without one, as presence_end.
#[unsafe(no_mangle)]
pub extern "C" fn presence_end_joined(
    table: Option<&presence_table>,
    body: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| offer(out, Some(table.end_joined(body.body("body")?)?)))
}

/// Ends the session with this ref or this key: give exactly one. `out` (or NULL) receives the ended
/// record. Fails with PRESENCE_ERR_NOT_FOUND or, unless `if_revision` is 0, _REVISION_CONFLICT.
#[unsafe(no_mangle)]
pub extern "C" fn presence_end_session(
    table: Option<&presence_table>,
    session: presence_str,
    key: presence_str,
    if_revision: u64,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| {
        let (session, key) = (session.text("session")?, key.text("key")?);
        let target = required_target(session, key)?;
        offer(out, Some(table.end_session(target, nonzero(if_revision))?))
    })
}

/// As presence_end_session, with a presence_outcome and a last `message` (or none). It also corrects
/// a session in history whose outcome nobody has stated, such as one whose process died.
#[unsafe(no_mangle)]
pub extern "C" fn presence_end_session_as(
    table: Option<&presence_table>,
    session: presence_str,
    key: presence_str,
    if_revision: u64,
    outcome: i32,
    message: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| {
        let target = required_target(session.text("session")?, key.text("key")?)?;
        let (outcome, message) = (outcome_or_ok(outcome)?, message.label("message")?);
        let ended = table.end_session_as(target, nonzero(if_revision), outcome, message.as_deref());
        offer(out, Some(ended?))
    })
}

/// In the `flags` of presence_prune: end the sessions that it lists.
pub const PRESENCE_APPLY: u32 = 32;

/// Lists the stale sessions that have been silent for over `stale_for_ms` or whose checkout is
/// gone, unless their process is alive. `flags` is 0 or PRESENCE_APPLY. `out` (or NULL) receives
/// {stale_for_ms, sessions}. Those that it ended before a store error stay ended.
#[unsafe(no_mangle)]
pub extern "C" fn presence_prune(
    table: Option<&presence_table>,
    stale_for_ms: u64,
    flags: u32,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| {
        let apply = check_bits(flags, PRESENCE_APPLY, "flags")? != 0;
        offer(out, Some(table.prune(stale_for_ms, apply)?))
    })
}

/// Ages the table now. `out` (or NULL) receives the array of {event, data} that this caused.
#[unsafe(no_mangle)]
pub extern "C" fn presence_sweep(
    table: Option<&presence_table>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| offer(out, Some(table.sweep()?)))
}

/// The record with this ref. If there is none, the call succeeds and `out->ptr` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn presence_get(
    table: Option<&presence_table>,
    session: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| {
        let record = table.get(required(session.text("session")?, "session")?)?;
        record.as_ref().map_or(Ok(presence_text::default()), presence_text::json)
    })
}

/// In the `flags` of a read: replace local paths with pseudonyms and drop the remote.
pub const PRESENCE_REDACT: u32 = 4;

pub fn view_with(table: &Presence, flags: u32) -> Result<View> {
    Ok(view(table, check_bits(flags, PRESENCE_REDACT, "flags")? != 0))
}

/// The contract's snapshot. `flags` is 0 or PRESENCE_REDACT.
#[unsafe(no_mangle)]
pub extern "C" fn presence_snapshot(
    table: Option<&presence_table>,
    flags: u32,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| presence_text::json(&view_with(table, flags)?.snapshot()?))
}

/// The array of live entries, oldest session first. `flags` is 0 or PRESENCE_REDACT.
/// presence_list_new gives the same without JSON.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entries(
    table: Option<&presence_table>,
    flags: u32,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| presence_text::json(&view_with(table, flags)?.entries()?))
}

/// The contract's health document.
#[unsafe(no_mangle)]
pub extern "C" fn presence_health(
    table: Option<&presence_table>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| presence_text::json(&table.health()?))
}

/// The table's own state as JSON: versions, store, counts, reporters and warnings.
#[unsafe(no_mangle)]
pub extern "C" fn presence_status(
    table: Option<&presence_table>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| presence_text::json(&table.status()?))
}

/// Whether a session's checkout has moved since it reported, as JSON. It reads the checkout and
/// may run git, which blocks for up to 20 seconds. Fails with PRESENCE_ERR_NOT_FOUND.
#[unsafe(no_mangle)]
pub extern "C" fn presence_drift(
    table: Option<&presence_table>,
    session: presence_str,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| {
        presence_text::json(&table.drift(required(session.text("session")?, "session")?)?)
    })
}

/// The journal's end, as plain text (not JSON), for presence_watch and presence_wait.
#[unsafe(no_mangle)]
pub extern "C" fn presence_cursor(
    table: Option<&presence_table>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| Ok(presence_text::new(table.cursor()?.into_bytes())))
}

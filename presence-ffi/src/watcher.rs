//! Following the journal, and waiting for a state.

use std::{ffi::c_int, mem::MaybeUninit, time::Duration};

use presence_host::{
    __private::{Signal, optional_target, signal},
    Code, Error, Result, Until, Watcher,
};

use crate::{
    change::presence_change,
    error::presence_error,
    guard::{Guarded, Opaque, call_on, free, offer, read},
    names::presence_code,
    options::{check_bits, read_struct, timeout},
    table::{presence_table, view_with},
    text::{presence_str, presence_text},
};

/// A position in a table's journal. One inherited through fork is closed.
pub struct presence_watcher(Guarded<Watcher>);

impl Opaque for presence_watcher {
    const NAME: &str = "watcher";
    type Value = Watcher;
    fn guarded(&self) -> &Guarded<Watcher> {
        &self.0
    }
}

/// Follows the changes after `cursor`. With none, or after a gap, the first change is a hello
/// with the whole table. `flags` is 0 or PRESENCE_REDACT. Free it with presence_watcher_free.
#[unsafe(no_mangle)]
pub extern "C" fn presence_watch(
    table: Option<&presence_table>,
    cursor: presence_str,
    flags: u32,
    out: Option<&mut MaybeUninit<Box<presence_watcher>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| {
        let cursor = cursor.text("cursor")?;
        let watcher = view_with(table, flags)?.watch(cursor)?;
        Ok(Box::new(presence_watcher(Guarded::new(watcher))))
    })
}

/// Takes the next change, to free with presence_change_free. It blocks for up to `timeout_ms`
/// (0: not at all; or PRESENCE_FOREVER), and gives PRESENCE_ERR_TIMEOUT if there is none by then.
#[unsafe(no_mangle)]
pub extern "C" fn presence_watcher_next(
    watcher: Option<&presence_watcher>,
    timeout_ms: i64,
    out: Option<&mut MaybeUninit<Box<presence_change>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(watcher, out, error, |watcher| {
        let change = watcher.next_timeout(timeout(timeout_ms).unwrap_or(Duration::MAX))?;
        let none = || Error::new(Code::Timeout, None, format!("no change within {timeout_ms} ms"));
        Ok(Box::new(presence_change::new(change.ok_or_else(none)?)))
    })
}

/// A descriptor for an event loop (not on Windows). It is readable while presence_watcher_next
/// is worth calling: call that with timeout 0 until it fails. It may wake with nothing to take.
/// The watcher owns it until presence_watcher_free: never read or close it. If the process has
/// none to spare, this fails with PRESENCE_ERR_INTERNAL, and may be called again later.
#[unsafe(no_mangle)]
pub extern "C" fn presence_watcher_fd(
    watcher: Option<&presence_watcher>,
    out: Option<&mut MaybeUninit<c_int>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(watcher, out, error, |watcher| descriptor(&signal(watcher), "presence_watcher_next"))
}

/// `next` is the call that can wait without one.
pub fn descriptor(signal: &Signal, next: &str) -> Result<c_int> {
    signal.fd().ok_or_else(|| {
        let message = format!("the system gave no descriptor: call {next} with a timeout");
        Error::new(Code::Internal, None, message)
    })
}

/// Wakes a thread in presence_watcher_next, which gives PRESENCE_ERR_CLOSED from now on.
/// Repeatable.
#[unsafe(no_mangle)]
pub extern "C" fn presence_watcher_close(watcher: Option<&presence_watcher>) {
    call_on(watcher, None, |watcher| {
        watcher.close();
        Ok(())
    });
}

/// Frees a watcher and closes its descriptor, unless it was inherited through fork. Changes taken
/// from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn presence_watcher_free(watcher: Option<Box<presence_watcher>>) {
    free(watcher);
}

/// For presence_wait: working, and not stale.
pub const PRESENCE_UNTIL_WORKING: u32 = 1;
/// For presence_wait: waiting.
pub const PRESENCE_UNTIL_WAITING: u32 = 2;
/// For presence_wait: blocked.
pub const PRESENCE_UNTIL_BLOCKED: u32 = 4;
/// For presence_wait: idle.
pub const PRESENCE_UNTIL_IDLE: u32 = 8;
/// For presence_wait: at least one open need.
pub const PRESENCE_UNTIL_NEEDS_YOU: u32 = 16;
/// For presence_wait: stale.
pub const PRESENCE_UNTIL_STALE: u32 = 32;
/// For presence_wait: a proper end, not a death or an expiry.
pub const PRESENCE_UNTIL_DONE: u32 = 64;
/// For presence_wait: ended as ok. History answers this too.
pub const PRESENCE_UNTIL_SUCCEEDED: u32 = 128;
/// For presence_wait: ended as failed or lost. History answers this too.
pub const PRESENCE_UNTIL_FAILED: u32 = 256;

const UNTIL: [(u32, Until); Until::ALL.len()] = [
    (PRESENCE_UNTIL_WORKING, Until::Working),
    (PRESENCE_UNTIL_WAITING, Until::Waiting),
    (PRESENCE_UNTIL_BLOCKED, Until::Blocked),
    (PRESENCE_UNTIL_IDLE, Until::Idle),
    (PRESENCE_UNTIL_NEEDS_YOU, Until::NeedsYou),
    (PRESENCE_UNTIL_STALE, Until::Stale),
    (PRESENCE_UNTIL_DONE, Until::Done),
    (PRESENCE_UNTIL_SUCCEEDED, Until::Succeeded),
    (PRESENCE_UNTIL_FAILED, Until::Failed),
];

/// Whom to wait for: at most one of `session`, `key` and `checkout`. Default: any session.
#[repr(C)]
pub struct presence_wait_options {
    struct_size: usize,
    /// A session's ref.
    session: presence_str,
    /// A session's key.
    key: presence_str,
    /// A folder in a checkout.
    checkout: presence_str,
    /// A cursor: only later changes count.
    after: presence_str,
}

/// Blocks until a session is in one of the PRESENCE_UNTIL_* states or-ed in `until`, for up to
/// `timeout_ms` (0: check once; or PRESENCE_FOREVER). `out` (or NULL) receives its record. Fails
/// with PRESENCE_ERR_TIMEOUT, _STORE_BUSY if a lock kept it from looking, or _SESSION_GONE if the
/// session is unknown or left in another way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn presence_wait(
    table: Option<&presence_table>,
    until: u32,
    options: *const presence_wait_options,
    timeout_ms: i64,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| {
        check_bits(until, UNTIL.iter().map(|(bit, _)| bit).sum(), "until")?;
        let states: Vec<_> =
            UNTIL.iter().filter(|(bit, _)| until & bit != 0).map(|&(_, state)| state).collect();
        // SAFETY: the crate's contract.
        let options = unsafe { read_struct(options, "options") }?;
        let (session, key) = (options.session.text("session")?, options.key.text("key")?);
        let (checkout, after) = (options.checkout.path("checkout")?, options.after.text("after")?);
        let target = optional_target(session, key, checkout.as_deref())?;
        offer(out, Some(table.wait(&states, target, after, timeout(timeout_ms))?))
    })
}

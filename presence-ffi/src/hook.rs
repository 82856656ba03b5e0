//! A harness's hooks, for a host that receives them in its own process.

use std::mem::MaybeUninit;

use presence_host::HookOptions;

use crate::{
    error::presence_error,
    guard::{call_on, offer},
    names::presence_code,
    options::{check_bits, nonzero, read_struct, with},
    table::presence_table,
    text::{presence_str, presence_text, required},
};

/// What a hook's payload may not tell.
#[repr(C)]
pub struct presence_hook_options {
    struct_size: usize,
    /// The event, for a payload that does not name it.
    event: presence_str,
    /// A process whose exit ends the session. Default: the harness, if it is surely an ancestor.
    pid: u32,
    /// None yet: 0.
    flags: u32,
}

/// Applies the JSON that a harness gave its hook, as `presence hook` does. `harness` is one
/// of that command's names, such as "claude-code". `out` (or NULL) receives the record;
/// `out->ptr` is NULL for an event that concerns no session or waits in the store's inbox. Fails
/// with PRESENCE_ERR_INVALID_JSON, _TOO_LARGE, _MISSING_FIELD without a session id, or as
/// presence_report does for its `pid`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn presence_hook(
    table: Option<&presence_table>,
    harness: presence_str,
    payload: presence_str,
    options: *const presence_hook_options,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call_on(table, error, |table| {
        // SAFETY: the crate's contract.
        let given = unsafe { read_struct(options, "options") }?;
        check_bits(given.flags, 0, "flags")?;
        let options = with(HookOptions::new(), given.event.text("event")?, HookOptions::event);
        let options = with(options, nonzero(given.pid), HookOptions::pid);
        let harness = required(harness.text("harness")?, "harness")?;
        offer(out, table.hook(harness, payload.body("payload")?, options)?)
    })
}

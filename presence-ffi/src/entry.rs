//! One entry, with typed getters.

use presence_host::{Entry, Status, Terminal};

use crate::{
    names::{
        Numbered, presence_attention, presence_outcome, presence_process, presence_session_status,
    },
    record::{Arena, millis, presence_record},
    text::presence_str,
};

/// Where an agent is. A process's environment supplied the text, and any of it may be none. The
/// library owns it and may add fields at the end, so use it only through the pointer given.
#[repr(C)]
pub struct presence_terminal {
    /// The terminal's device.
    tty: presence_str,
    /// "tmux", "wezterm", "kitty" or "zellij"; none exactly when `pane` is.
    program: presence_str,
    /// How to reach that program: its socket, or Zellij's session name.
    socket: presence_str,
    /// That program's id of the pane.
    pane: presence_str,
}

/// All that a list needs to show one session.
pub struct presence_entry {
    source: Entry,
    record: presence_record,
    key: presence_str,
    name: presence_str,
    harness: presence_str,
    parent: presence_str,
    machine: presence_str,
    terminal: Option<presence_terminal>,
}

impl presence_entry {
    /// It points into `arena`, which must live as long.
    pub fn new(source: Entry, arena: &mut Arena) -> Self {
        let record = arena.record(&source.record);
        let strings = &mut arena.strings;
        let terminal = |at: &Terminal| presence_terminal {
            tty: strings.maybe(at.tty.as_deref()),
            program: strings.maybe(at.program.map(|program| program.as_str())),
            socket: strings.maybe(at.socket.as_deref()),
            pane: strings.maybe(at.pane.as_deref()),
        };
        Self {
            record,
            terminal: source.terminal.as_ref().map(terminal),
            key: strings.maybe(source.key.as_deref()),
            name: strings.maybe(source.name.as_deref()),
            harness: strings.keep(&source.harness),
            parent: strings.maybe(source.parent.as_deref()),
            machine: strings.maybe(source.machine.as_deref()),
            source,
        }
    }
}

/// The session.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_record(
    entry: Option<&presence_entry>,
) -> Option<&presence_record> {
    Some(&entry?.record)
}

/// The reporter's key; none when the checkout's path is the key.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_key(entry: Option<&presence_entry>) -> presence_str {
    entry.map(|entry| entry.key).unwrap_or_default()
}

/// The process that it is tied to, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_pid(entry: Option<&presence_entry>) -> u32 {
    entry.and_then(|entry| entry.source.pid).unwrap_or_default()
}

/// Whether that process still runs.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_process(entry: Option<&presence_entry>) -> presence_process {
    entry.map(|entry| entry.source.process.into()).unwrap_or_default()
}

/// Starts at 1 and grows with each report and beat.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_revision(entry: Option<&presence_entry>) -> u64 {
    entry.map(|entry| entry.source.revision).unwrap_or_default()
}

/// When its oldest open need first appeared, in epoch milliseconds; -1 without one, or for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_needs_since(entry: Option<&presence_entry>) -> i64 {
    millis(entry.and_then(|entry| entry.source.needs_since))
}

/// The status to show: a stale session is never working.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_display_status(
    entry: Option<&presence_entry>,
) -> presence_session_status {
    entry.map(|entry| entry.source.display_status.into()).unwrap_or_default()
}

/// The name given, else the harness's own title unless redacted; or none.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_name(entry: Option<&presence_entry>) -> presence_str {
    entry.map(|entry| entry.name).unwrap_or_default()
}

/// The harness's real name, such as "gemini", where the record must say "other".
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_harness(entry: Option<&presence_entry>) -> presence_str {
    entry.map(|entry| entry.harness).unwrap_or_default()
}

/// The ref of the session that started it, or none.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_parent(entry: Option<&presence_entry>) -> presence_str {
    entry.map(|entry| entry.parent).unwrap_or_default()
}

/// Where the agent is; NULL when unknown or redacted.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_terminal(
    entry: Option<&presence_entry>,
) -> Option<&presence_terminal> {
    entry?.terminal.as_ref()
}

/// When its status began or it ended, in epoch milliseconds; -1 for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_status_since(entry: Option<&presence_entry>) -> i64 {
    millis(entry.map(|entry| entry.source.status_since))
}

/// Its total time in a presence_session_status: working, waiting, blocked or idle. Else 0.
/// presence_list_new counts only up to the last report or beat; the others count up to now.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_time_ms(entry: Option<&presence_entry>, status: i32) -> u64 {
    match (entry.map(|entry| &entry.source.time_ms), Status::find(status)) {
        (Some(times), Some(Status::Working)) => times.working,
        (Some(times), Some(Status::Waiting)) => times.waiting,
        (Some(times), Some(Status::Blocked)) => times.blocked,
        (Some(times), Some(Status::Idle)) => times.idle,
        _ => 0,
    }
}

/// Why a person should look at it, if at all.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_attention(entry: Option<&presence_entry>) -> presence_attention {
    entry.and_then(|entry| entry.source.attention).map(Into::into).unwrap_or_default()
}

/// How it ended, if it has.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_outcome(entry: Option<&presence_entry>) -> presence_outcome {
    entry.and_then(|entry| entry.source.outcome).map(Into::into).unwrap_or_default()
}

/// The machine that it runs on; none for this one.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_machine(entry: Option<&presence_entry>) -> presence_str {
    entry.map(|entry| entry.machine).unwrap_or_default()
}

//! The header's numbers. They are explicit, and never change or get reused.

use std::{
    ffi::{CStr, c_char},
    ptr,
};

use presence_host::{
    __private::{Named, invalid_argument},
    Attention, BodyKind, Cause, Code, Dialect, DisplayStatus, Event, Harness, Liveness, Outcome,
    Result, Status,
};

/// What a call that can fail returns. Later releases may add codes.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_code {
    #[default]
    PRESENCE_OK = 0,
    PRESENCE_ERR_UNKNOWN_FIELD = 1,
    PRESENCE_ERR_MISSING_FIELD = 2,
    PRESENCE_ERR_INVALID_FIELD = 3,
    PRESENCE_ERR_TOO_MANY_LINES = 4,
    PRESENCE_ERR_INVALID_JSON = 5,
    PRESENCE_ERR_TOO_LARGE = 6,
    PRESENCE_ERR_NOT_FOUND = 7,
    PRESENCE_ERR_TOO_MANY_SESSIONS = 8,
    PRESENCE_ERR_REVISION_CONFLICT = 9,
    PRESENCE_ERR_TIMEOUT = 10,
    PRESENCE_ERR_SESSION_GONE = 11,
    PRESENCE_ERR_STORE_BUSY = 12,
    PRESENCE_ERR_STORE_UNAVAILABLE = 13,
    PRESENCE_ERR_STORE_INCOMPATIBLE = 14,
    PRESENCE_ERR_INVALID_ARGUMENT = 15,
    PRESENCE_ERR_CLOSED = 16,
    PRESENCE_ERR_INTERNAL = 17,
    /// A bug in the library. The handle refuses every later call but its `_free`.
    PRESENCE_ERR_PANIC = 18,
}

/// Which names a table reads and writes.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_dialect {
    /// `needs_you` and `session.needs_you`.
    #[default]
    PRESENCE_DIALECT_V1_18 = 0,
    /// `required_actions` and `session.action_required`.
    PRESENCE_DIALECT_V1_23 = 1,
}

/// The kinds of request body.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_kind {
    #[default]
    PRESENCE_KIND_REPORT = 0,
    PRESENCE_KIND_END = 1,
}

/// What a session is doing.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_session_status {
    /// In an update: keep the status.
    #[default]
    PRESENCE_STATUS_NONE = 0,
    PRESENCE_STATUS_WORKING = 1,
    PRESENCE_STATUS_WAITING = 2,
    PRESENCE_STATUS_BLOCKED = 3,
    PRESENCE_STATUS_IDLE = 4,
    /// Set by ending a session, never by an update.
    PRESENCE_STATUS_DONE = 5,
    /// Only as a display status: the session is stale.
    PRESENCE_STATUS_UNKNOWN = 6,
}

/// The program in which an agent runs.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_harness {
    /// As an argument: tell from the environment.
    #[default]
    PRESENCE_HARNESS_DETECT = 0,
    PRESENCE_HARNESS_CLAUDE_CODE = 1,
    PRESENCE_HARNESS_COPILOT = 2,
    PRESENCE_HARNESS_CODEX = 3,
    PRESENCE_HARNESS_OPENCLAW = 4,
    PRESENCE_HARNESS_CRON = 5,
    PRESENCE_HARNESS_OTHER = 6,
}

/// Why a change was sent.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_event {
    #[default]
    PRESENCE_EVENT_NONE = 0,
    PRESENCE_EVENT_STARTED = 1,
    PRESENCE_EVENT_UPDATED = 2,
    PRESENCE_EVENT_NEEDS_YOU = 3,
    PRESENCE_EVENT_ACTION_REQUIRED = 4,
    PRESENCE_EVENT_STALE = 5,
    PRESENCE_EVENT_RESUMED = 6,
    PRESENCE_EVENT_ENDED = 7,
    PRESENCE_EVENT_EXPIRED = 8,
    PRESENCE_EVENT_HELLO = 9,
}

/// Why a session ended.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_cause {
    #[default]
    PRESENCE_CAUSE_NONE = 0,
    PRESENCE_CAUSE_END = 1,
    PRESENCE_CAUSE_PROCESS_EXIT = 2,
    PRESENCE_CAUSE_PRUNE = 3,
}

/// Whether the process that a session is tied to still runs.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_process {
    #[default]
    PRESENCE_PROCESS_UNKNOWN = 0,
    PRESENCE_PROCESS_ALIVE = 1,
    PRESENCE_PROCESS_DEAD = 2,
}

/// Why a person should look at a session, most urgent first. presence_alerts takes them or-ed.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_attention {
    #[default]
    PRESENCE_ATTENTION_NONE = 0,
    PRESENCE_ATTENTION_NEEDS_YOU = 1,
    /// It ended as failed or lost, and nobody has looked.
    PRESENCE_ATTENTION_FAILED = 2,
    PRESENCE_ATTENTION_BLOCKED = 4,
    /// A turn ended, and nobody has looked.
    PRESENCE_ATTENTION_FINISHED = 8,
}

/// How a session ended.
#[repr(i32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum presence_outcome {
    /// The session is live. As an argument: ok.
    #[default]
    PRESENCE_OUTCOME_NONE = 0,
    PRESENCE_OUTCOME_OK = 1,
    PRESENCE_OUTCOME_FAILED = 2,
    PRESENCE_OUTCOME_CANCELLED = 3,
    /// Its process died, or it expired, while it was not idle.
    PRESENCE_OUTCOME_LOST = 4,
}

/// An enum of the core whose every value has a number in C.
pub trait Numbered: Copy + Sized + 'static {
    const VALUES: &[Self];
    fn number(self) -> i32;

    fn find(number: i32) -> Option<Self> {
        Self::VALUES.iter().copied().find(|value| value.number() == number)
    }

    /// Range-checks an integer from C.
    fn from_c(number: i32, name: &str) -> Result<Self> {
        Self::find(number).ok_or_else(|| {
            invalid_argument(name, format_args!("is {number}, which is not one of its constants"))
        })
    }

    /// The same, where zero means that it was left out.
    fn optional(number: i32, name: &str) -> Result<Option<Self>> {
        (number != 0).then(|| Self::from_c(number, name)).transpose()
    }
}

macro_rules! pairs {
    ($rust:ident => $c:ident { $($value:ident = $constant:ident,)+ }) => {
        // A value added to the core stops the build until it has a number.
        const _: () = assert!([$($rust::$value),+].len() == $rust::ALL.len());

        impl From<$rust> for $c {
            fn from(value: $rust) -> Self {
                match value {
                    $($rust::$value => Self::$constant,)+
                    _ => Self::default(),
                }
            }
        }

        impl Numbered for $rust {
            const VALUES: &[Self] = Self::ALL;
            fn number(self) -> i32 {
                $c::from(self) as i32
            }
        }
    };
}

pairs!(Code => presence_code {
    UnknownField = PRESENCE_ERR_UNKNOWN_FIELD,
    MissingField = PRESENCE_ERR_MISSING_FIELD,
    InvalidField = PRESENCE_ERR_INVALID_FIELD,
    TooManyLines = PRESENCE_ERR_TOO_MANY_LINES,
    InvalidJson = PRESENCE_ERR_INVALID_JSON,
    TooLarge = PRESENCE_ERR_TOO_LARGE,
    NotFound = PRESENCE_ERR_NOT_FOUND,
    TooManySessions = PRESENCE_ERR_TOO_MANY_SESSIONS,
    RevisionConflict = PRESENCE_ERR_REVISION_CONFLICT,
    Timeout = PRESENCE_ERR_TIMEOUT,
    SessionGone = PRESENCE_ERR_SESSION_GONE,
    StoreBusy = PRESENCE_ERR_STORE_BUSY,
    StoreUnavailable = PRESENCE_ERR_STORE_UNAVAILABLE,
    StoreIncompatible = PRESENCE_ERR_STORE_INCOMPATIBLE,
    InvalidArgument = PRESENCE_ERR_INVALID_ARGUMENT,
    Closed = PRESENCE_ERR_CLOSED,
    Internal = PRESENCE_ERR_INTERNAL,
});

pairs!(Dialect => presence_dialect {
    V1_18 = PRESENCE_DIALECT_V1_18,
    V1_23 = PRESENCE_DIALECT_V1_23,
});

pairs!(BodyKind => presence_kind {
    Report = PRESENCE_KIND_REPORT,
    End = PRESENCE_KIND_END,
});

pairs!(Status => presence_session_status {
    Working = PRESENCE_STATUS_WORKING,
    Waiting = PRESENCE_STATUS_WAITING,
    Blocked = PRESENCE_STATUS_BLOCKED,
    Idle = PRESENCE_STATUS_IDLE,
    Done = PRESENCE_STATUS_DONE,
});

pairs!(DisplayStatus => presence_session_status {
    Working = PRESENCE_STATUS_WORKING,
    Waiting = PRESENCE_STATUS_WAITING,
    Blocked = PRESENCE_STATUS_BLOCKED,
    Idle = PRESENCE_STATUS_IDLE,
    Unknown = PRESENCE_STATUS_UNKNOWN,
});

pairs!(Harness => presence_harness {
    ClaudeCode = PRESENCE_HARNESS_CLAUDE_CODE,
    Copilot = PRESENCE_HARNESS_COPILOT,
    Codex = PRESENCE_HARNESS_CODEX,
    Openclaw = PRESENCE_HARNESS_OPENCLAW,
    Cron = PRESENCE_HARNESS_CRON,
    Other = PRESENCE_HARNESS_OTHER,
});

pairs!(Event => presence_event {
    Started = PRESENCE_EVENT_STARTED,
    Updated = PRESENCE_EVENT_UPDATED,
    NeedsYou = PRESENCE_EVENT_NEEDS_YOU,
    ActionRequired = PRESENCE_EVENT_ACTION_REQUIRED,
    Stale = PRESENCE_EVENT_STALE,
    Resumed = PRESENCE_EVENT_RESUMED,
    Ended = PRESENCE_EVENT_ENDED,
    Expired = PRESENCE_EVENT_EXPIRED,
    Hello = PRESENCE_EVENT_HELLO,
});

pairs!(Cause => presence_cause {
    End = PRESENCE_CAUSE_END,
    ProcessExit = PRESENCE_CAUSE_PROCESS_EXIT,
    Prune = PRESENCE_CAUSE_PRUNE,
});

pairs!(Liveness => presence_process {
    Unknown = PRESENCE_PROCESS_UNKNOWN,
    Alive = PRESENCE_PROCESS_ALIVE,
    Dead = PRESENCE_PROCESS_DEAD,
});

pairs!(Attention => presence_attention {
    NeedsYou = PRESENCE_ATTENTION_NEEDS_YOU,
    Failed = PRESENCE_ATTENTION_FAILED,
    Blocked = PRESENCE_ATTENTION_BLOCKED,
    Finished = PRESENCE_ATTENTION_FINISHED,
});

pairs!(Outcome => presence_outcome {
    Ok = PRESENCE_OUTCOME_OK,
    Failed = PRESENCE_OUTCOME_FAILED,
    Cancelled = PRESENCE_OUTCOME_CANCELLED,
    Lost = PRESENCE_OUTCOME_LOST,
});

pub fn outcome_or_ok(number: i32) -> Result<Outcome> {
    Ok(Outcome::optional(number, "outcome")?.unwrap_or(Outcome::Ok))
}

fn name<T: Numbered>(number: i32, name: fn(T) -> &'static CStr) -> *const c_char {
    T::find(number).map_or(ptr::null(), |value| name(value).as_ptr())
}

/// A presence_code as the other languages spell it, such as "too_large"; also "ok" and "panic".
/// Like every `_name`, it gives a static string, or NULL for a number that has no name.
#[unsafe(no_mangle)]
pub extern "C" fn presence_code_name(code: i32) -> *const c_char {
    match code {
        _ if code == presence_code::PRESENCE_OK as i32 => c"ok".as_ptr(),
        _ if code == presence_code::PRESENCE_ERR_PANIC as i32 => c"panic".as_ptr(),
        _ => name(code, Code::c_name),
    }
}

/// A presence_session_status as documents spell it, such as "working".
#[unsafe(no_mangle)]
pub extern "C" fn presence_status_name(status: i32) -> *const c_char {
    match Status::find(status) {
        Some(status) => status.c_name().as_ptr(),
        None => name(status, DisplayStatus::c_name),
    }
}

/// A presence_harness as documents spell it, such as "claude-code".
#[unsafe(no_mangle)]
pub extern "C" fn presence_harness_name(harness: i32) -> *const c_char {
    name(harness, Harness::c_name)
}

/// A presence_event as documents spell it, such as "session.started".
#[unsafe(no_mangle)]
pub extern "C" fn presence_event_name(event: i32) -> *const c_char {
    name(event, Event::c_name)
}

/// A presence_cause as documents spell it, such as "process_exit".
#[unsafe(no_mangle)]
pub extern "C" fn presence_cause_name(cause: i32) -> *const c_char {
    name(cause, Cause::c_name)
}

/// A presence_process as documents spell it, such as "alive".
#[unsafe(no_mangle)]
pub extern "C" fn presence_process_name(process: i32) -> *const c_char {
    name(process, Liveness::c_name)
}

/// A presence_attention as documents spell it, such as "needs_you".
#[unsafe(no_mangle)]
pub extern "C" fn presence_attention_name(attention: i32) -> *const c_char {
    name(attention, Attention::c_name)
}

/// A presence_outcome as documents spell it, such as "failed".
#[unsafe(no_mangle)]
pub extern "C" fn presence_outcome_name(outcome: i32) -> *const c_char {
    name(outcome, Outcome::c_name)
}

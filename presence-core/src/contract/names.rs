//! The closed vocabularies, each with its exact spelling.

use std::{borrow::Cow, ffi::CStr, fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{
    error::invalid_argument,
    text::{one_line, one_of},
};
use crate::Error;

/// An enum whose variants have fixed names.
pub trait Named: Copy + 'static {
    /// The name used in documents.
    fn name(self) -> &'static str;
    /// The same for C.
    fn c_name(self) -> &'static CStr;
}

const fn c_str(name: &str) -> &CStr {
    match CStr::from_bytes_with_nul(name.as_bytes()) {
        Ok(name) => name,
        Err(_) => panic!("a name holds a NUL"),
    }
}

fn quoted(given: &str, problem: &str) -> String {
    format!("{:?} is unknown: it {problem}", one_line(given))
}

macro_rules! names {
    ($(#[$meta:meta])* $type:ident as $argument:literal $(or $refuse:ident)? {
        $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = concat!("`", $name, "` in documents.")] $(#[$variant_meta])* $variant,)+
        }

        impl $type {
            /// Every value, in declaration order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name used in documents.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl Named for $type {
            fn name(self) -> &'static str {
                self.as_str()
            }

            fn c_name(self) -> &'static CStr {
                match self {
                    $(Self::$variant => const { c_str(concat!($name, "\0")) },)+
                }
            }
        }

        impl FromStr for $type {
            type Err = Error;
            fn from_str(text: &str) -> Result<Self, Error> {
                match text {
                    $($name => Ok(Self::$variant),)+
                    _ => {
                        let problem = one_of(&[$($name),+], Some(text));
                        $(let problem = $refuse(text, &problem);)?
                        Err(invalid_argument($argument, problem))
                    }
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                // As a variant, the name is static, so a binding can make its string once.
                serializer.serialize_unit_variant(stringify!($type), *self as u32, self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Cow::<str>::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    };
}

names! {
    /// Which arcane-cli release's names a handle reads and writes.
    #[derive(Default)]
    Dialect as "dialect" {
        /// It says `needs_you` and `session.needs_you`.
        #[default]
        V1_18 = "v1.18",
        /// It says `required_actions` and `session.action_required`.
        V1_23 = "v1.23",
    }
}

impl Dialect {
    /// The key under which reports and records list their needs.
    pub const fn needs_key(self) -> &'static str {
        match self {
            Self::V1_18 => "needs_you",
            Self::V1_23 => "required_actions",
        }
    }

    /// The event that tells of a change to that list.
    pub const fn needs_event(self) -> Event {
        match self {
            Self::V1_18 => Event::NeedsYou,
            Self::V1_23 => Event::ActionRequired,
        }
    }
}

names! {
    /// What a session is doing.
    Status as "status" {
        Working = "working",
        /// It waits for its operator.
        Waiting = "waiting",
        /// Something other than its operator holds it up.
        Blocked = "blocked",
        Idle = "idle",
        /// Ending a session sets it; a report cannot.
        Done = "done",
    }
}

impl Status {
    /// The statuses that a report may carry.
    pub const REPORTABLE: &'static [Self] =
        &[Self::Working, Self::Waiting, Self::Blocked, Self::Idle];
}

names! {
    /// The status that a list should show: a stale session is never `working`.
    DisplayStatus as "display_status" {
        Working = "working",
        Waiting = "waiting",
        Blocked = "blocked",
        Idle = "idle",
        Unknown = "unknown",
    }
}

names! {
    /// The program in which an agent runs.
    Harness as "harness" {
        ClaudeCode = "claude-code",
        Copilot = "copilot",
        Codex = "codex",
        Openclaw = "openclaw",
        Cron = "cron",
        Other = "other",
    }
}

names! {
    /// Which roster an agent came from.
    Origin as "origin" {
        Repo = "repo",
        User = "user",
    }
}

names! {
    /// Where an agent's alias is used.
    AliasContext as "context" {
        Openclaw = "openclaw",
        Slug = "slug",
    }
}

names! {
    /// Who hosts a remote.
    Provider as "provider" {
        Github = "github",
        Ado = "ado",
        Other = "other",
    }
}

names! {
    /// Why a change was sent.
    Event as "event" {
        Started = "session.started",
        Updated = "session.updated",
        /// The needs changed, in the v1.18 dialect.
        NeedsYou = "session.needs_you",
        /// The needs changed, in the v1.23 dialect.
        ActionRequired = "session.action_required",
        Stale = "session.stale",
        Resumed = "session.resumed",
        Ended = "session.ended",
        Expired = "session.expired",
        /// It carries the whole table.
        Hello = "server.hello",
    }
}

names! {
    /// Why a session ended.
    Cause as "cause" {
        End = "end",
        ProcessExit = "process_exit",
        Prune = "prune",
    }
}

names! {
    /// Whether the process that a session is tied to still runs.
    Liveness as "process" {
        Alive = "alive",
        Dead = "dead",
        /// There is no pid, or no way to look.
        Unknown = "unknown",
    }
}

names! {
    /// A state to wait for.
    Until as "until" {
        /// A stale session does not count.
        Working = "working",
        Waiting = "waiting",
        Blocked = "blocked",
        Idle = "idle",
        /// At least one need is open. The name is the same in both dialects.
        NeedsYou = "needs_you",
        Stale = "stale",
        /// The session was ended; a death or an expiry does not count.
        Done = "done",
        /// The session ended with the outcome `ok`.
        Succeeded = "succeeded",
        /// The session ended as `failed` or `lost`.
        Failed = "failed",
    }
}

names! {
    /// Why a session wants a look, and so the kind of an alert. The most urgent is least.
    #[derive(PartialOrd, Ord)]
    Attention as "kind" or quoted {
        /// It has an open need, or is `waiting`.
        NeedsYou = "needs_you",
        /// It ended as `failed` or `lost`, and nobody has looked.
        Failed = "failed",
        Blocked = "blocked",
        /// Its turn ended, and nobody has looked.
        Finished = "finished",
    }
}

names! {
    /// How a session ended.
    Outcome as "outcome" or quoted {
        Ok = "ok",
        Failed = "failed",
        Cancelled = "cancelled",
        /// Its process died, or it expired, while it was not idle.
        Lost = "lost",
    }
}

impl Outcome {
    /// Whether it is `failed` or `lost`.
    pub const fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Lost)
    }
}

names! {
    /// A program whose panes can be gone to.
    TerminalProgram as "program" {
        Tmux = "tmux",
        Wezterm = "wezterm",
        Kitty = "kitty",
        Zellij = "zellij",
    }
}

names! {
    /// Why a session counts as abandoned.
    PruneReason as "reason" {
        /// It has been silent for longer than the caller allows.
        Silent = "silent",
        /// Its checkout's folder no longer exists.
        CheckoutGone = "checkout_gone",
    }
}

names! {
    /// What pruning did with a session.
    PruneOutcome as "outcome" {
        /// It was only listed.
        Previewed = "previewed",
        Ended = "ended",
        /// It reported after it was chosen, so it stays.
        ReportedSince = "reported_since",
        /// Something else had ended it.
        AlreadyGone = "already_gone",
    }
}

names! {
    /// The two kinds of request body.
    BodyKind as "kind" {
        Report = "report",
        End = "end",
    }
}

names! {
    /// The stable code of an [`Error`].
    Code as "code" {
        UnknownField = "unknown_field",
        MissingField = "missing_field",
        InvalidField = "invalid_field",
        TooManyLines = "too_many_lines",
        InvalidJson = "invalid_json",
        TooLarge = "too_large",
        NotFound = "not_found",
        TooManySessions = "too_many_sessions",
        RevisionConflict = "revision_conflict",
        Timeout = "timeout",
        SessionGone = "session_gone",
        StoreBusy = "store_busy",
        StoreUnavailable = "store_unavailable",
        StoreIncompatible = "store_incompatible",
        InvalidArgument = "invalid_argument",
        Closed = "closed",
        Internal = "internal",
    }
}

names! {
    /// What a ref names.
    RefKind as "type" {
        Agent = "agent",
        Template = "template",
        Session = "session",
    }
}

//! What the way a job ended says of its outcome.

use std::io::{self, ErrorKind};

use presence_host::Outcome;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    low_level::signal_name,
};

use crate::sys::job::{Ending, Exit};

pub struct Verdict {
    pub outcome: Outcome,
    pub message: Option<String>,
}

impl Verdict {
    pub fn of(Ending { exit, received }: &Ending) -> Self {
        let was_asked = |signal| matches!(signal, SIGINT | SIGTERM) && received.contains(&signal);
        let (is_cancelled, message) = match *exit {
            Exit::Code(0) => return Self { outcome: Outcome::Ok, message: None },
            // Windows' statuses for a crash are known in this form.
            Exit::Code(code @ ..-0xffff) => (false, format!("exit status {code:#X}")),
            // This is how a program that has tidied up says which signal ended it.
            Exit::Code(code) => (was_asked(code.wrapping_sub(128)), format!("exit status {code}")),
            Exit::Signal(signal) => {
                let name = signal_name(signal).map_or(format!("signal {signal}"), str::to_owned);
                // A program that reads keys itself raises its own SIGINT. A SIGTERM that passed us
                // by may be a watchdog's, which a person should hear of.
                (signal == SIGINT || was_asked(signal), format!("killed by {name}"))
            }
        };
        let outcome = if is_cancelled { Outcome::Cancelled } else { Outcome::Failed };
        Self { outcome, message: Some(message) }
    }

    pub fn unstarted(why: &str) -> Self {
        Self { outcome: Outcome::Failed, message: Some(format!("could not start: {why}")) }
    }
}

/// A shell's exit code for a program that does not start, and the reason.
pub fn refusal(error: &io::Error) -> (i32, String) {
    match error.kind() {
        ErrorKind::NotFound => (127, "no such program".into()),
        ErrorKind::PermissionDenied => (126, "permission denied".into()),
        _ => (126, error.to_string()),
    }
}

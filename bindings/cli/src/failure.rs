//! How a subcommand stops early, and with which exit code.

use std::{env, fmt::Display};

use presence_harness::__private::sandbox_advice;
use presence_host::{Code, Error};

/// How a subcommand ends.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a subcommand stops early: an exit code, and what to say on stderr.
#[derive(Debug)]
pub struct Failure {
    pub code: u8,
    pub message: Option<String>,
}

impl Failure {
    /// Exit code 1: refused or failed.
    pub fn new(message: impl Display) -> Self {
        Self { code: 1, message: Some(message.to_string()) }
    }

    /// Exit code 2: the command line is wrong.
    pub fn usage(message: impl Display) -> Self {
        Self { code: 2, ..Self::new(message) }
    }

    /// Exit code 1, when the output has already said why.
    pub fn reported() -> Self {
        Self { code: 1, message: None }
    }

    /// Exit code 0, when nobody reads the output any more.
    pub fn unheard() -> Self {
        Self { code: 0, message: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error.code() {
            Code::InvalidArgument => 2,
            Code::SessionGone => 3,
            Code::Timeout => 124,
            _ => 1,
        };
        let advice = sandbox_advice(|name| env::var_os(name).is_some());
        match advice.filter(|_| error.code() == Code::StoreUnavailable) {
            Some(advice) => Self::new(format_args!("{error}; {advice}")),
            None => Self { code, ..Self::new(error) },
        }
    }
}

//! The `presence` command.

mod body_file;
mod commands;
mod dialects;
mod failure;
mod http;
mod install;
mod job;
mod jump;
mod mcp;
mod mirroring;
mod runtime;
mod sys;
mod term;
mod web;

use std::{env, process::ExitCode};

use clap::Parser;

use crate::commands::{Cli, hook};

fn main() -> ExitCode {
    // A hook runs on every tool call and must exit 0 whatever its arguments, so it skips clap.
    if let Some(args) = hook::arguments(env::args_os().skip(1).collect()) {
        hook::main(args);
        return ExitCode::SUCCESS;
    }
    sys::keep_resolver_safe();
    let Err(failure) = Cli::parse().run() else { return ExitCode::SUCCESS };
    if let Some(message) = failure.message {
        term::output::warn(message);
    }
    failure.code.into()
}

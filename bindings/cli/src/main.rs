//! The `presence` command.

mod common;
mod hook;
mod join;

use std::{env, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::common::Outcome;

/// Which of your coding agents needs you?
#[derive(Parser)]
#[command(name = "presence", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Turn a harness's hook payload into a report
    // Here for `presence help hook` and completions; `main` dispatches it without clap.
    Hook,
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Hook => Ok(()),
        }
    }
}

fn main() -> ExitCode {
    // A hook runs on every tool call and must exit 0 whatever its arguments, so it skips clap.
    let mut args = env::args_os().skip(1);
    if args.next().is_some_and(|first| first == "hook") {
        hook::main(args.collect());
        return ExitCode::SUCCESS;
    }
    Cli::parse().command.run().map_or_else(common::Failure::exit, |()| ExitCode::SUCCESS)
}

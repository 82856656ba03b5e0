//! The `presence` command.

mod board;
mod common;
mod completions;
mod describe;
mod drift;
mod end;
mod hook;
mod hooks;
mod input;
mod join;
#[cfg(test)]
mod listing;
mod ls;
mod manifest;
mod mcp;
mod prune;
mod report;
mod runtime;
mod screen;
mod serve;
mod status;
mod top;
mod validate;
mod view;
mod wait;
mod watch;

use std::{env, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::common::{Outcome, StoreArg};

const EXAMPLES: &str = "\
Examples:
  presence hooks install
  presence ls
  presence watch --needs-you
  presence help report

Exit codes: 0 done, 1 refused or failed, 2 usage, 3 session gone, 124 timed out.";

/// Which of your coding agents needs you?
#[derive(Parser)]
#[command(name = "presence", version, max_term_width = 100, after_help = EXAMPLES)]
// Every subcommand takes `--store`, before or after its name.
#[command(mut_arg("store", |store| store.global(true)))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    store: StoreArg,
}

#[derive(Subcommand)]
enum Command {
    /// List the sessions, those that need you first
    Ls(ls::Args),
    /// Show that list as a live board
    Top(top::Args),
    /// Print each change, or alert on each new need
    Watch(watch::Args),
    /// Wait until a session reaches a state
    Wait(wait::Args),
    /// Say what an agent is doing
    Report(report::Args),
    /// End a session
    End(end::Args),
    /// Explain the table: its store, reporters, hooks and warnings
    Status(status::Args),
    /// Compare what sessions reported with their checkouts
    Drift(drift::Args),
    /// End abandoned sessions
    Prune(prune::Args),
    /// Show every fault in files of JSON bodies
    Validate(validate::Args),
    /// Turn a harness's hook payload into a report
    // Here for `presence help hook` and completions; `main` dispatches it without clap.
    Hook(hook::Args),
    /// Add our hooks to the harnesses' settings, or take them out
    Hooks(hooks::Args),
    /// Serve the table over HTTP on 127.0.0.1, with arcane-cli's /v0/ routes
    Serve(serve::Args),
    /// Serve the table to an agent over MCP on stdio
    Mcp(mcp::Args),
    /// Print every operation's names, schemas and example as JSON
    Manifest(manifest::Args),
    /// Print a shell's completions
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Ls(args) => ls::run(args),
            Self::Top(args) => top::run(args),
            Self::Watch(args) => watch::run(args),
            Self::Wait(args) => wait::run(args),
            Self::Report(args) => report::run(args),
            Self::End(args) => end::run(args),
            Self::Status(args) => status::run(args),
            Self::Drift(args) => drift::run(args),
            Self::Prune(args) => prune::run(args),
            Self::Validate(args) => validate::run(args),
            Self::Hook(_) => Ok(()),
            Self::Hooks(args) => hooks::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Mcp(args) => mcp::run(args),
            Self::Manifest(args) => manifest::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}

fn main() -> ExitCode {
    // A hook runs on every tool call and must exit 0 whatever its arguments, so it skips clap.
    if let Some(args) = hook::arguments(env::args_os().skip(1).collect()) {
        hook::main(args);
        return ExitCode::SUCCESS;
    }
    Cli::parse().command.run().map_or_else(common::Failure::exit, |()| ExitCode::SUCCESS)
}

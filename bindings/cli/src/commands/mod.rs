//! One module for each subcommand, with its flags and its printing.

mod completions;
mod devices;
mod drift;
mod end;
mod filter;
mod flags;
mod fleet;
mod history;
pub mod hook;
mod install;
mod jump;
mod ls;
mod manifest;
mod mcp;
mod prune;
mod reach;
mod rename;
mod report;
mod run;
mod seen;
mod serve;
mod status;
#[cfg(test)]
mod tests;
mod top;
mod validate;
mod wait;
mod watch;

use clap::{CommandFactory, Parser, Subcommand};

use self::flags::StoreArg;
use crate::failure::Outcome;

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
pub struct Cli {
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
    /// Go to an agent's terminal, by default the most urgent
    Jump(jump::Args),
    /// Mark finished or failed sessions as seen
    Seen(seen::Args),
    /// Give a session a name
    Rename(rename::Args),
    /// List the sessions that have ended, and how
    History(history::Args),
    /// Print each change, or alert on needs, blocks, finished turns and failures
    Watch(watch::Args),
    /// Wait until a session reaches a state
    Wait(wait::Args),
    /// Run a program, and list it while it runs
    Run(run::Args),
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
    Hooks(install::Args),
    /// Share one list among many machines, on Valkey or Redis
    Fleet(fleet::Args),
    /// Serve the table over HTTP on 127.0.0.1, with arcane-cli's /v0/ routes or as a page
    Serve(serve::Args),
    /// Pair the browsers and phones that may see the board of `serve --web`
    Devices(devices::Args),
    /// Serve the table to an agent over MCP on stdio
    Mcp(mcp::Args),
    /// Print every operation's names, schemas and example as JSON
    Manifest(manifest::Args),
    /// Print a shell's completions
    Completions(completions::Args),
}

impl Cli {
    pub fn run(self) -> Outcome {
        match self.command {
            Command::Ls(args) => ls::run(args),
            Command::Top(args) => top::run(args),
            Command::Jump(args) => jump::run(args),
            Command::Seen(args) => seen::run(args),
            Command::Rename(args) => rename::run(args),
            Command::History(args) => history::run(args),
            Command::Watch(args) => watch::run(args),
            Command::Wait(args) => wait::run(args),
            Command::Run(args) => run::run(args),
            Command::Report(args) => report::run(args),
            Command::End(args) => end::run(args),
            Command::Status(args) => status::run(args),
            Command::Drift(args) => drift::run(args),
            Command::Prune(args) => prune::run(args),
            Command::Validate(args) => validate::run(args),
            Command::Hook(_) => Ok(()),
            Command::Hooks(args) => install::run(args),
            Command::Fleet(args) => fleet::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Devices(args) => devices::run(args),
            Command::Mcp(args) => mcp::run(args),
            Command::Manifest(args) => manifest::run(args),
            Command::Completions(args) => completions::run(args, Self::command()),
        }
    }
}

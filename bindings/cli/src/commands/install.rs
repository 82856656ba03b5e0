//! `presence hooks install` and `presence hooks uninstall`.

use presence_harness::__private::names;
use serde::Serialize;

use super::flags::{DialectArg, JsonArg, StoreArg};
use crate::{
    failure::{Failure, Outcome},
    install::{
        hook_line::HookLine,
        installation::{Edited, Installation, choose},
    },
    term::output,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  presence hooks install                  # every harness found on this machine
  presence hooks install codex --dry-run
  presence hooks uninstall")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add our hooks to each harness's user settings; safe to repeat
    #[command(after_help = "\
With --store, the hooks report to that table.

Examples:
  presence hooks install
  presence hooks install claude-code codex --dry-run")]
    Install(Selection),
    /// Take our hooks out and restore what was there
    #[command(after_help = "\
Examples:
  presence hooks uninstall
  presence hooks uninstall cursor")]
    Uninstall(Selection),
}

#[derive(clap::Args)]
struct Selection {
    /// The harnesses to edit [default: those found on this machine]
    #[arg(value_name = "HARNESS", value_parser = names())]
    harnesses: Vec<String>,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    store: StoreArg,
}

/// What became of one harness's settings.
#[derive(Serialize)]
struct HookEdit {
    harness: &'static str,
    file: String,
    changed: bool,
    error: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    let installing = matches!(args.action, Action::Install(_));
    let (Action::Install(selection) | Action::Uninstall(selection)) = &args.action;
    let store = selection.store.store.as_ref().map(|_| selection.store.folder()).transpose()?;
    let command = HookLine::new(store.as_deref()).map_err(Failure::new)?;
    let mut chosen = choose(&selection.harnesses, &command)?;
    if chosen.is_empty() && installing {
        let names = names().join(", ");
        return Err(Failure::new(format_args!("found no harness; name one of {names}")));
    }
    // Backwards, so that a folder that two installs share is empty when its maker's turn comes.
    if !installing {
        chosen.reverse();
    }
    let edit = if installing { Installation::install } else { Installation::uninstall };
    let results: Vec<_> =
        chosen.iter().map(|it| summarize(it, edit(it, selection.dry_run))).collect();
    for line in &results {
        line.error.as_ref().inspect(|error| output::warn(error));
    }
    if selection.json.json {
        output::print_json(&serde_json::json!({
            "dry_run": selection.dry_run,
            "harnesses": results,
        }))?;
    } else if chosen.is_empty() {
        output::print_line("Found no harness, so there is nothing to remove.")?;
    } else {
        for (target, line) in chosen.iter().zip(&results).filter(|(_, it)| it.error.is_none()) {
            output::print(describe(target, line, installing, selection.dry_run))?;
        }
    }
    if results.iter().any(|line| line.error.is_some()) { Err(Failure::reported()) } else { Ok(()) }
}

fn summarize(harness: &Installation, edited: Edited) -> HookEdit {
    let file = harness.file.display().to_string();
    let error = edited.as_ref().err().map(|error| format!("cannot edit {file}: {error}"));
    HookEdit { harness: harness.adapter.name, file, changed: edited.unwrap_or(false), error }
}

fn describe(harness: &Installation, line: &HookEdit, installing: bool, dry_run: bool) -> String {
    let what = match (installing, line.changed, dry_run) {
        (true, true, false) => "installed in",
        (true, true, true) => "would install in",
        (true, false, _) => "already installed in",
        (false, true, false) => "removed from",
        (false, true, true) => "would remove from",
        (false, false, _) => "not installed in",
    };
    let settings = &harness.adapter.settings;
    let mut details = match (installing && line.changed, dry_run) {
        (true, true) => harness.commands().into_iter().map(|(_, line)| line).collect(),
        (true, false) => settings.advice.iter().map(ToString::to_string).collect(),
        (false, _) => Vec::new(),
    };
    if installing && let Some(unknown) = harness.unknown(settings.events.iter().copied()) {
        let fix = match harness.version() {
            Some(_) => "after an upgrade",
            None => "once that command works",
        };
        details.push(format!("Some hooks are left out: {unknown}. Install again {fix}."));
    }
    let head = format!("{}: {what} {}\n", line.harness, output::safe(&line.file));
    details.iter().fold(head, |text, detail| format!("{text}  {}\n", output::safe(detail)))
}

//! `presence hooks install` and `presence hooks uninstall`.

use std::path::Path;

use presence_harness::__private::{Form, names};
use serde::Serialize;

use super::flags::{DialectArg, JsonArg, StoreArg};
use crate::{
    failure::{Failure, Outcome},
    install::{
        file::ReadOnly,
        health::{Finding, Health},
        hook_line::HookLine,
        installation::{EditResult, Installation, adapters, choose},
        own_copy::OwnCopy,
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
    /// What would still keep the hooks from running.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Finding>,
    /// What to add by hand to a file that is read-only.
    #[serde(skip_serializing_if = "Option::is_none")]
    paste: Option<serde_json::Value>,
    /// The command lines that the file holds afterwards.
    #[serde(skip)]
    lines: Vec<String>,
    /// What an uninstall leaves to the person.
    #[serde(skip)]
    leftover: Option<&'static str>,
}

/// What became of the copy of the program that hooks run.
#[derive(Serialize)]
struct CopyEdit {
    file: String,
    changed: bool,
}

#[derive(Serialize)]
struct HookEdits<'a> {
    dry_run: bool,
    harnesses: &'a [HookEdit],
    #[serde(skip_serializing_if = "Option::is_none")]
    copy: Option<&'a CopyEdit>,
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
    // The copy goes first, so that no hook ever names a program that is not there.
    let kept = if installing { keep_copy(selection.dry_run)? } else { None };
    let fresh = kept.as_ref().map(|copy| Path::new(&copy.file));
    let edit = if installing { Installation::install } else { Installation::uninstall };
    let results: Vec<_> = chosen
        .iter()
        .map(|it| summarize(it, &edit(it, selection.dry_run), installing, store.as_deref(), fresh))
        .collect();
    for line in &results {
        line.error.as_ref().inspect(|error| output::warn(error));
    }
    let awaited = kept.is_some() && results.iter().any(|line| line.paste.is_some());
    let removed = if selection.dry_run { None } else { settle_copy(&command, awaited) };
    // One that was made for edits that all failed has come and gone.
    let copy = match (kept, removed) {
        (Some(kept), None) => Some((kept, true)),
        (None, Some(removed)) => Some((removed, false)),
        _ => None,
    };
    if selection.json.json {
        let copy = copy.as_ref().map(|(copy, _)| copy);
        output::print_json(&HookEdits { dry_run: selection.dry_run, harnesses: &results, copy })?;
    } else {
        if chosen.is_empty() {
            output::print_line("Found no harness, so there is nothing to remove.")?;
        }
        for line in &results {
            output::print(describe(line, installing, selection.dry_run))?;
        }
        if let Some((copy, is_kept)) = &copy {
            output::print_line(describe_copy(copy, *is_kept, selection.dry_run))?;
        }
    }
    if results.iter().any(|line| line.error.is_some()) { Err(Failure::reported()) } else { Ok(()) }
}

fn keep_copy(dry_run: bool) -> Outcome<Option<CopyEdit>> {
    let failure = |place: &str, error, fix| {
        Failure::new(format_args!(
            "cannot keep a copy of this program{place} for the hooks: {error}{fix}"
        ))
    };
    let Some(copy) = OwnCopy::needed().map_err(|error| failure("", error, ""))? else {
        return Ok(None);
    };
    let file = copy.program.display().to_string();
    let fix = "; make that folder writable, or run a `presence` that is outside any package";
    let changed =
        copy.refresh(dry_run).map_err(|error| failure(&format!(" as {file}"), error, fix))?;
    Ok(Some(CopyEdit { file, changed }))
}

/// The copy, if that removed it. A failure is only a warning, as the hooks are as they should be.
fn settle_copy(command: &HookLine, awaited: bool) -> Option<CopyEdit> {
    let copy = OwnCopy::find()?;
    let harnesses = adapters().filter_map(|adapter| Installation::new(adapter, command).ok());
    let file = copy.program.display().to_string();
    let removed = copy.settle(harnesses.map(|it| it.file), awaited);
    let warn = |error: &_| output::warn(format_args!("cannot tidy up {file}: {error}"));
    removed.inspect_err(warn).ok()?.then_some(CopyEdit { file, changed: true })
}

fn describe_copy(copy: &CopyEdit, is_kept: bool, dry_run: bool) -> String {
    let file = output::safe(&copy.file);
    let what = match (is_kept, copy.changed, dry_run) {
        (false, ..) => return format!("Removed {file}, which no hook runs any more."),
        (true, true, false) => "Copied this program to",
        (true, true, true) => "Would copy this program to",
        (true, false, _) => "This program is already copied to",
    };
    format!(
        "{what} {file}, so that the hooks outlast its package.\nInstall again after an upgrade."
    )
}

fn summarize(
    harness: &Installation,
    result: &EditResult,
    installing: bool,
    store: Option<&Path>,
    fresh: Option<&Path>,
) -> HookEdit {
    let file = harness.file.display().to_string();
    let (edited, error) = (result.as_ref().ok(), result.as_ref().err());
    let health =
        edited.filter(|_| installing).map(|it| Health::of(harness, &it.bytes, store, fresh));
    let settings = edited.and_then(|it| harness.settings(&it.bytes).ok()).unwrap_or_default();
    let is_read_only = installing && error.is_some_and(|error| error.is::<ReadOnly>());
    let mut lines: Vec<_> = harness.hooks(&settings).into_iter().map(|it| it.call.line).collect();
    // A plugin has one line for all its events.
    lines.dedup();
    HookEdit {
        harness: harness.adapter.name,
        changed: edited.is_some_and(|it| it.changed),
        error: error.map(|error| format!("cannot edit {file}: {error}")),
        problems: health.map(|it| it.problems).unwrap_or_default(),
        paste: is_read_only.then(|| harness.paste()).flatten(),
        lines,
        leftover: match &harness.adapter.settings.form {
            Form::Plugin(plugin) => plugin.leftover,
            Form::Hooks(_) => None,
        },
        file,
    }
}

fn describe(line: &HookEdit, installing: bool, dry_run: bool) -> String {
    let file = output::safe(&line.file);
    if let Some(paste) = &line.paste {
        let json = format!("{paste:#}");
        let head = format!(
            "{}: {file} is read-only; merge this into what it is made from:\n",
            line.harness
        );
        return json.lines().fold(head, |text, row| format!("{text}{}\n", output::safe(row)));
    }
    if line.error.is_some() {
        return String::new();
    }
    let what = match (installing, line.changed, dry_run) {
        (true, true, false) => "installed in",
        (true, true, true) => "would install in",
        (true, false, _) => "already installed in",
        (false, true, false) => "removed from",
        (false, true, true) => "would remove from",
        (false, false, _) => "not installed in",
    };
    let mut details =
        if installing && line.changed && dry_run { line.lines.clone() } else { Vec::new() };
    if !installing && !line.lines.is_empty() {
        details.push("The hooks that you wrote yourself stay, and still call presence.".into());
    }
    details.extend(line.leftover.filter(|_| !installing && line.changed).map(String::from));
    let label = |problem: &Finding| if problem.warns { "warning" } else { "note" };
    details.extend(line.problems.iter().map(|it| format!("{}: {}", label(it), it.message)));
    let head = format!("{}: {what} {file}\n", line.harness);
    details.iter().fold(head, |text, detail| format!("{text}  {}\n", output::safe(detail)))
}

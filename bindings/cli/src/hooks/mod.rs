//! `presence hooks`: registers `presence hook` in the harnesses' user settings.

mod command;
mod edit;
mod file;

use std::{
    env,
    error::Error,
    path::{self, Path, PathBuf},
};

use command::Command;
use edit::Editor;
use file::{Receipt, SettingsFile};
use serde::Serialize;

use crate::{
    common::{self, DialectArg, Failure, JsonArg, Outcome, StoreArg},
    hook::{self, adapter, adapter::Adapter},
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
    #[arg(value_name = "HARNESS", value_parser = hook::names())]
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
struct Line {
    harness: &'static str,
    file: String,
    changed: bool,
    error: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    let installing = matches!(args.action, Action::Install(_));
    let (Action::Install(selection) | Action::Uninstall(selection)) = &args.action;
    let command = Command::new(selection.store.store.as_deref()).map_err(Failure::new)?;
    let mut chosen = selection.choose(&command)?;
    if chosen.is_empty() && installing {
        let names = hook::names().join(", ");
        return Err(Failure::new(format_args!("found no harness; name one of {names}")));
    }
    // Backwards, so that a folder that two installs share is empty when its maker's turn comes.
    if !installing {
        chosen.reverse();
    }
    let edit = if installing { Target::install } else { Target::uninstall };
    let results: Vec<_> = chosen.iter().map(|it| it.line(edit(it, selection.dry_run))).collect();
    for line in &results {
        line.error.as_ref().inspect(|error| common::warn(error));
    }
    if selection.json.json {
        common::print_json(&serde_json::json!({
            "dry_run": selection.dry_run,
            "harnesses": results,
        }))?;
    } else if chosen.is_empty() {
        common::print_line("Found no harness, so there is nothing to remove.")?;
    } else {
        for (target, line) in chosen.iter().zip(&results).filter(|(_, it)| it.error.is_none()) {
            common::print(target.describe(line, installing, selection.dry_run))?;
        }
    }
    if results.iter().any(|line| line.error.is_some()) { Err(Failure::reported()) } else { Ok(()) }
}

/// The names of the harnesses whose user settings hold our hooks.
pub fn installed() -> Vec<&'static str> {
    let Ok(command) = Command::new(None) else { return Vec::new() };
    let targets = adapters().filter_map(|adapter| Target::new(adapter, &command).ok());
    targets.filter(Target::is_installed).map(|target| target.adapter.name).collect()
}

fn adapters() -> impl Iterator<Item = &'static Adapter> {
    hook::names().into_iter().filter_map(adapter::find)
}

impl Selection {
    fn choose<'a>(&self, command: &'a Command) -> Outcome<Vec<Target<'a>>> {
        let all = self.harnesses.is_empty();
        let named =
            adapters().filter(|it| all || self.harnesses.iter().any(|name| name == it.name));
        let mut targets = named.map(|it| Target::new(it, command)).collect::<Outcome<Vec<_>>>()?;
        targets.retain(|target| !all || target.is_found());
        Ok(targets)
    }
}

/// One harness on this machine.
struct Target<'a> {
    adapter: &'static Adapter,
    command: &'a Command,
    folder: PathBuf,
    file: PathBuf,
}

/// Whether the file changes, or why it cannot be edited.
type Edited = Result<bool, Box<dyn Error>>;

impl<'a> Target<'a> {
    fn new(adapter: &'static Adapter, command: &'a Command) -> Outcome<Self> {
        let settings = &adapter.settings;
        let below = |variable: &str, path: &str| {
            let base = env::var_os(variable).filter(|value| !value.is_empty())?;
            path::absolute(Path::new(&base).join(path)).ok()
        };
        let home = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        let moved = settings.moved_by.and_then(|(variable, path)| below(variable, path));
        let folder = moved.or_else(|| below(home, settings.folder)).ok_or_else(|| {
            Failure::new(format_args!("cannot find {}'s settings: set {home}", adapter.name))
        })?;
        Ok(Self { adapter, command, file: folder.join(settings.file), folder })
    }

    fn is_found(&self) -> bool {
        self.folder.is_dir() || which::which_global(self.adapter.process.program).is_ok()
    }

    fn with_editor<T>(&self, edit: impl FnOnce(&Editor) -> T) -> T {
        let settings = &self.adapter.settings;
        edit(&Editor {
            allows_comments: settings.allows_comments,
            versioned: settings.versioned,
            entry: settings.entry,
            is_ours: &|line| self.command.wrote(self.adapter, line),
        })
    }

    fn is_installed(&self) -> bool {
        let holds_ours = |file: SettingsFile| self.with_editor(|it| it.is_installed(file.bytes()));
        SettingsFile::read(&self.file).is_ok_and(|file| holds_ours(file) == Ok(true))
    }

    fn install(&self, dry_run: bool) -> Edited {
        let file = SettingsFile::read(&self.file)?;
        let events = self.adapter.settings.events.iter();
        let commands: Vec<_> =
            events.map(|it| (*it, self.command.line(self.adapter, it))).collect();
        // A receipt is void once its hooks have been removed by hand.
        let mut receipt = if self.is_installed() { file.receipt() } else { Receipt::default() };
        let bytes =
            self.with_editor(|it| it.install(file.bytes(), &commands, &mut receipt.undo))?;
        let changes = bytes != file.bytes();
        if changes {
            file.check_writable()?;
        }
        if changes && !dry_run {
            file.install(&bytes, receipt)?;
        }
        Ok(changes)
    }

    fn uninstall(&self, dry_run: bool) -> Edited {
        let file = SettingsFile::read(&self.file)?;
        let receipt = file.receipt();
        let bytes = self.with_editor(|it| it.uninstall(file.bytes(), &receipt.undo))?;
        if bytes == file.bytes() {
            return Ok(false);
        }
        file.check_writable()?;
        if !dry_run {
            file.uninstall(&bytes, &receipt)?;
        }
        Ok(true)
    }

    fn line(&self, edited: Edited) -> Line {
        let file = self.file.display().to_string();
        let error = edited.as_ref().err().map(|error| format!("cannot edit {file}: {error}"));
        Line { harness: self.adapter.name, file, changed: edited.unwrap_or(false), error }
    }

    fn describe(&self, line: &Line, installing: bool, dry_run: bool) -> String {
        let what = match (installing, line.changed, dry_run) {
            (true, true, false) => "installed in",
            (true, true, true) => "would install in",
            (true, false, _) => "already installed in",
            (false, true, false) => "removed from",
            (false, true, true) => "would remove from",
            (false, false, _) => "not installed in",
        };
        let settings = &self.adapter.settings;
        let details = match (installing && line.changed, dry_run) {
            (true, true) => {
                settings.events.iter().map(|event| self.command.line(self.adapter, event)).collect()
            }
            (true, false) => settings.advice.iter().map(ToString::to_string).collect(),
            (false, _) => Vec::new(),
        };
        let head = format!("{}: {what} {}\n", line.harness, common::safe(&line.file));
        details.iter().fold(head, |text, detail| format!("{text}  {}\n", common::safe(detail)))
    }
}

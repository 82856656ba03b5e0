//! `presence hooks`: registers `presence hook` in the harnesses' user settings.

mod command;
mod edit;
mod file;
mod probe;

use std::{
    cell::OnceCell,
    env,
    error::Error,
    path::{self, Path, PathBuf},
};

use command::Command;
use edit::Editor;
use file::{Receipt, SettingsFile};
use presence_host::Warning;
use serde::Serialize;

use crate::{
    common::{self, DialectArg, Failure, JsonArg, Outcome, StoreArg},
    hook::{
        self, adapter,
        adapter::{Adapter, Version},
    },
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
    survey(|target| target.is_installed().then_some(target.adapter.name))
}

/// A warning for each settings file that its harness may be ignoring because of our hooks.
pub fn warnings() -> Vec<Warning> {
    survey(|target| Some(Warning::new("settings_refused", target.refusal()?)))
}

fn survey<T>(look: impl Fn(&Target) -> Option<T>) -> Vec<T> {
    let Ok(command) = Command::new(None) else { return Vec::new() };
    adapters().filter_map(|adapter| look(&Target::new(adapter, &command).ok()?)).collect()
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
    home: Option<PathBuf>,
    /// Learnt when first needed, as that runs the harness.
    version: OnceCell<Option<Version>>,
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
        let (file, home) = (folder.join(settings.file), below(home, ""));
        Ok(Self { adapter, command, file, folder, home, version: OnceCell::new() })
    }

    fn version(&self) -> Option<Version> {
        *self.version.get_or_init(|| probe::oldest_version(self.adapter, self.home.as_deref()))
    }

    fn accepts(&self, event: &str) -> bool {
        self.adapter.settings.accepts(event, self.version())
    }

    /// Each event that the harness accepts, with its command line.
    fn commands(&self) -> Vec<(&'static str, String)> {
        let events = self.adapter.settings.events.iter().filter(|event| self.accepts(event));
        events.map(|&event| (event, self.command.line(self.adapter, event))).collect()
    }

    /// Says which of these events the harness does not know, if any.
    fn unknown<'e>(&self, events: impl Iterator<Item = &'e str>) -> Option<String> {
        let unknown: Vec<_> = events.filter(|event| !self.accepts(event)).collect();
        let (name, program) = (self.adapter.name, self.adapter.process.program);
        (!unknown.is_empty()).then(|| match self.version() {
            Some(version) => format!("{name} {version} does not know {}", unknown.join(", ")),
            None => format!(
                "`{program} --version` gave no version, and an older {name} does not know {}",
                unknown.join(", ")
            ),
        })
    }

    /// Why the harness may be ignoring its settings, and the fix.
    fn refusal(&self) -> Option<String> {
        let unknown = self.unknown(self.installed_events().iter().map(String::as_str))?;
        Some(format!(
            "{unknown}, so our hooks make it ignore all of {}, your permission rules included; \
             run `presence hooks install {}` to repair the file",
            self.file.display(),
            self.adapter.name
        ))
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
        !self.installed_events().is_empty()
    }

    fn installed_events(&self) -> Vec<String> {
        let events = |file: SettingsFile| self.with_editor(|it| it.events(file.bytes())).ok();
        SettingsFile::read(&self.file).ok().and_then(events).unwrap_or_default()
    }

    fn install(&self, dry_run: bool) -> Edited {
        let file = SettingsFile::read(&self.file)?;
        let commands = self.commands();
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
        let mut details = match (installing && line.changed, dry_run) {
            (true, true) => self.commands().into_iter().map(|(_, line)| line).collect(),
            (true, false) => settings.advice.iter().map(ToString::to_string).collect(),
            (false, _) => Vec::new(),
        };
        if installing && let Some(unknown) = self.unknown(settings.events.iter().copied()) {
            let fix = match self.version() {
                Some(_) => "after an upgrade",
                None => "once that command works",
            };
            details.push(format!("Some hooks are left out: {unknown}. Install again {fix}."));
        }
        let head = format!("{}: {what} {}\n", line.harness, common::safe(&line.file));
        details.iter().fold(head, |text, detail| format!("{text}  {}\n", common::safe(detail)))
    }
}

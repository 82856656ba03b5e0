//! One harness on this machine: where its settings are, and what of ours they hold or should.

use std::{
    cell::OnceCell,
    env,
    error::Error,
    path::{self, Path, PathBuf},
};

use presence_harness::__private::{Adapter, Version, find, names};
use presence_host::{
    __private::{HOME_VARIABLE, home, warning},
    Warning,
};

use super::{
    file::{Receipt, SettingsFile},
    hook_line::HookLine,
    jsonc::Editor,
    probe,
};
use crate::failure::{Failure, Outcome};

/// The names of the harnesses whose user settings hold our hooks.
pub fn installed() -> Vec<&'static str> {
    survey(|it| it.is_installed().then_some(it.adapter.name))
}

/// A warning for each settings file that its harness may be ignoring because of our hooks.
pub fn warnings() -> Vec<Warning> {
    survey(|it| Some(warning("settings_refused", it.refusal()?)))
}

fn survey<T>(look: impl Fn(&Installation) -> Option<T>) -> Vec<T> {
    let Ok(command) = HookLine::new(None) else { return Vec::new() };
    adapters().filter_map(|adapter| look(&Installation::new(adapter, &command).ok()?)).collect()
}

fn adapters() -> impl Iterator<Item = &'static Adapter> {
    names().into_iter().flat_map(find)
}

/// The harnesses with these names, or without any, those that are found on this machine.
pub fn choose<'a>(named: &[String], command: &'a HookLine) -> Outcome<Vec<Installation<'a>>> {
    let all = named.is_empty();
    let named = adapters().filter(|it| all || named.iter().any(|name| name == it.name));
    let mut chosen = named.map(|it| Installation::new(it, command)).collect::<Outcome<Vec<_>>>()?;
    chosen.retain(|it| !all || it.is_found());
    Ok(chosen)
}

pub struct Installation<'a> {
    pub adapter: &'static Adapter,
    command: &'a HookLine,
    folder: PathBuf,
    pub file: PathBuf,
    /// Learnt when first needed, as that runs the harness.
    version: OnceCell<Option<Version>>,
}

/// Whether the file changes, or why it cannot be edited.
pub type Edited = Result<bool, Box<dyn Error>>;

impl<'a> Installation<'a> {
    fn new(adapter: &'static Adapter, command: &'a HookLine) -> Outcome<Self> {
        let settings = &adapter.settings;
        let moved = settings.moved_by.and_then(|(variable, below)| {
            let base = env::var_os(variable).filter(|value| !value.is_empty())?;
            path::absolute(Path::new(&base).join(below)).ok()
        });
        let folder = moved.or_else(|| Some(home()?.join(settings.folder))).ok_or_else(|| {
            let name = adapter.name;
            Failure::new(format_args!(
                "cannot find {name}'s settings: set {HOME_VARIABLE} to an absolute path"
            ))
        })?;
        let file = folder.join(settings.file);
        Ok(Self { adapter, command, file, folder, version: OnceCell::new() })
    }

    pub fn version(&self) -> Option<Version> {
        *self.version.get_or_init(|| probe::oldest_version(self.adapter))
    }

    fn accepts(&self, event: &str) -> bool {
        self.adapter.settings.accepts(event, self.version())
    }

    /// Each event that the harness accepts, with its command line.
    pub fn commands(&self) -> Vec<(&'static str, String)> {
        let events = self.adapter.settings.events.iter().filter(|event| self.accepts(event));
        events.map(|&event| (event, self.command.line(self.adapter, event))).collect()
    }

    /// Says which of these events the harness does not know, if any.
    pub fn unknown<'e>(&self, events: impl Iterator<Item = &'e str>) -> Option<String> {
        let unknown: Vec<_> = events.filter(|event| !self.accepts(event)).collect();
        let (name, program) = (self.adapter.name, self.adapter.program.name);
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
        self.folder.is_dir() || which::which_global(self.adapter.program.name).is_ok()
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

    pub fn install(&self, dry_run: bool) -> Edited {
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

    pub fn uninstall(&self, dry_run: bool) -> Edited {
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
}

//! One harness on this machine: where its settings are, and what of ours they hold or should.

use std::{
    cell::OnceCell,
    env,
    error::Error,
    path::{self, PathBuf},
};

use presence_harness::__private::{Adapter, Form, Handler, Hooks, Version, Wiring, find, names};
use presence_host::__private::{HOME_VARIABLE, home};
use serde_json::Value;

use super::{
    call::{Author, Call},
    document,
    file::{Receipt, SettingsFile},
    hook_line::HookLine,
    jsonc::{self, Editor, Undo, Wanted},
    plugin, probe, program,
    shell::Shell,
};
use crate::{
    failure::{Failure, Outcome},
    sys::IS_WINDOWS,
};

/// The names of the harnesses whose user settings hold our hooks. Unlike a survey, it runs nothing.
pub fn installed() -> Vec<&'static str> {
    let Ok(command) = HookLine::new(None) else { return Vec::new() };
    let has_hooks = |adapter| {
        let harness = Installation::new(adapter, &command).ok()?;
        let settings = harness.settings(SettingsFile::read(&harness.file).ok()?.bytes()).ok()?;
        (!harness.hooks(&settings).is_empty()).then_some(adapter.name)
    };
    adapters().filter_map(has_hooks).collect()
}

pub fn adapters() -> impl Iterator<Item = &'static Adapter> {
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
    shell: Shell,
    pub folder: PathBuf,
    pub file: PathBuf,
    /// Learnt when first needed, as that runs the harness.
    version: OnceCell<Option<Version>>,
}

/// What that file holds.
#[derive(Default)]
pub enum Content {
    #[default]
    Empty,
    Json(Value),
    Plugin(Wiring),
}

/// A hook in the settings that calls us, whoever wrote it.
pub struct Hook<'a> {
    pub handler: Handler<'a>,
    pub call: Call,
    /// Whether a matcher that we did not ask for keeps some of its events from it.
    pub is_narrowed: bool,
    /// Whether it is written for a shell that will not be the one to run it.
    pub is_foreign: bool,
}

impl Hook<'_> {
    pub fn does_the_work_of(&self, other: &Hook) -> bool {
        self.handler.event == other.handler.event
            && !self.is_foreign
            && (!self.is_narrowed || self.handler.matcher == other.handler.matcher)
            && self.call.store() == other.call.store()
    }
}

/// The settings after an edit, or as they would be.
pub struct Edited {
    pub changed: bool,
    pub bytes: Vec<u8>,
}

pub type EditResult = Result<Edited, Box<dyn Error>>;

impl<'a> Installation<'a> {
    pub fn new(adapter: &'static Adapter, command: &'a HookLine) -> Outcome<Self> {
        let settings = &adapter.settings;
        let folder = settings.folder_in(|name| env::var_os(name), home());
        let folder = folder.and_then(|folder| path::absolute(folder).ok()).ok_or_else(|| {
            let name = adapter.name;
            Failure::new(format_args!(
                "cannot find {name}'s settings: set {HOME_VARIABLE} to an absolute path"
            ))
        })?;
        let file = settings.file.split('/').fold(folder.clone(), |path, name| path.join(name));
        Ok(Self {
            adapter,
            command,
            shell: Shell::of(adapter),
            file,
            folder,
            version: OnceCell::new(),
        })
    }

    pub fn version(&self) -> Option<Version> {
        *self.version.get_or_init(|| probe::oldest_version(self.adapter))
    }

    fn accepts(&self, event: &str) -> bool {
        self.adapter.settings.accepts(event, self.version())
    }

    /// The events that we want and that the harness accepts.
    pub fn events(&self) -> impl Iterator<Item = &'static str> {
        self.adapter.settings.events.iter().copied().filter(|event| self.accepts(event))
    }

    pub fn settings(&self, bytes: &[u8]) -> Result<Content, String> {
        match &self.adapter.settings.form {
            Form::Hooks(form) => jsonc::value(bytes, form.allows_comments).map(Content::Json),
            Form::Plugin(_) => Ok(plugin::wiring(bytes)?.map_or(Content::Empty, Content::Plugin)),
        }
    }

    pub fn hooks<'s>(&self, settings: &'s Content) -> Vec<Hook<'s>> {
        match settings {
            Content::Empty => Vec::new(),
            Content::Json(settings) => self.listed(settings),
            Content::Plugin(wiring) => {
                let hook = |event: &'s String| Hook {
                    handler: Handler { event, place: (0, 0), matcher: None, members: &Value::Null },
                    call: Call::wired(wiring),
                    is_narrowed: false,
                    is_foreign: false,
                };
                wiring.events.iter().map(hook).collect()
            }
        }
    }

    fn listed<'s>(&self, settings: &'s Value) -> Vec<Hook<'s>> {
        let hook = |handler: Handler<'s>| {
            let wanted = self.adapter.settings.matcher(handler.event);
            let is_narrow = |it| !["", "*", ".*"].contains(&it) && Some(it) != wanted;
            let call = self.call(&document::line(&handler, self.shell)?)?;
            let asks_for_powershell = IS_WINDOWS && handler.members["shell"] == "powershell";
            let is_foreign =
                call.shell != if asks_for_powershell { Shell::PowerShell } else { self.shell };
            Some(Hook {
                handler,
                call,
                is_foreign,
                is_narrowed: handler.matcher.is_some_and(is_narrow),
            })
        };
        document::handlers(settings).into_iter().filter_map(hook).collect()
    }

    fn call(&self, line: &str) -> Option<Call> {
        Call::read(line, self.shell, self.adapter, self.command)
    }

    /// The hooks of ours that the file must hold, given those that it has.
    fn wanted(&self, hooks: &[Hook]) -> Vec<Wanted<'static>> {
        let settings = &self.adapter.settings;
        let wanted = |event| {
            let command = self.line(event, hooks)?;
            Some(Wanted {
                event,
                command,
                name: settings.hooks()?.hook_name,
                matcher: settings.matcher(event),
            })
        };
        self.events().filter_map(wanted).collect()
    }

    /// Our line for an event; none where a hook of the person's own does the work.
    fn line(&self, event: &str, hooks: &[Hook]) -> Option<String> {
        let asked = self.command.store();
        let fits = |it: &&Hook| {
            it.handler.event == event
                && !it.is_foreign
                && asked.is_none_or(|_| it.call.store().as_deref() == asked)
        };
        let by = |author| hooks.iter().filter(fits).filter(move |hook| hook.call.author == author);
        let ours = by(Author::Both).chain(by(Author::Installer)).next();
        if by(Author::Person)
            .any(|own| ours.map_or(!own.is_narrowed, |it| own.does_the_work_of(it)))
        {
            return None;
        }
        let adjusted = by(Author::Both).find_map(|hook| self.mended(&hook.call, event));
        Some(adjusted.unwrap_or_else(|| self.command.line(self.shell, self.adapter, event)))
    }

    /// A line that the person has adjusted, with a program that runs; none if it cannot be saved.
    fn mended(&self, call: &Call, event: &str) -> Option<String> {
        if call.shell != self.shell || call.event.as_deref().is_some_and(|named| named != event) {
            return None;
        }
        match call.program().and_then(|path| program::fault(&path)) {
            Some(_) => self.command.put_into(self.shell, &call.line, &call.word),
            None => Some(call.line.clone()),
        }
    }

    /// Our hooks as a file of their own, for a person to merge into settings that we cannot write.
    pub fn paste(&self) -> Option<Value> {
        let (form, wanted) = (self.adapter.settings.hooks()?, self.wanted(&[]));
        let bytes = self.with_editor(form, |it| it.install(b"", &wanted, &mut Undo::default()));
        jsonc::value(&bytes.ok()?, false).ok()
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

    pub fn is_found(&self) -> bool {
        self.folder.is_dir() || which::which_global(self.adapter.program.name).is_ok()
    }

    fn with_editor<T>(&self, form: &Hooks, edit: impl FnOnce(&Editor) -> T) -> T {
        edit(&Editor {
            allows_comments: form.allows_comments,
            versioned: form.versioned,
            entry: self.shell.entry(form),
            keys: &self.shell.keys(),
            is_ours: &|line| self.call(line).is_some_and(|call| call.author != Author::Person),
            is_foreign: &|line| self.call(line).is_some_and(|call| call.shell != self.shell),
        })
    }

    pub fn install(&self, dry_run: bool) -> EditResult {
        let form = match &self.adapter.settings.form {
            Form::Hooks(form) => form,
            Form::Plugin(it) => {
                return plugin::install(
                    it,
                    &self.file,
                    &self.command.wiring(self.adapter),
                    dry_run,
                );
            }
        };
        let file = SettingsFile::read(&self.file)?;
        let settings = self.settings(file.bytes())?;
        let wanted = self.wanted(&self.hooks(&settings));
        // A receipt is void once its hooks have been removed by hand.
        let is_installed = !self.with_editor(form, |it| it.events(file.bytes()))?.is_empty();
        let mut receipt = if is_installed { file.receipt() } else { Receipt::default() };
        let bytes =
            self.with_editor(form, |it| it.install(file.bytes(), &wanted, &mut receipt.undo))?;
        let changed = bytes != file.bytes();
        if changed {
            file.check_writable(&receipt)?;
        }
        if changed && !dry_run {
            file.install(&bytes, receipt)?;
        }
        Ok(Edited { changed, bytes })
    }

    pub fn uninstall(&self, dry_run: bool) -> EditResult {
        let form = match &self.adapter.settings.form {
            Form::Hooks(form) => form,
            Form::Plugin(it) => return plugin::uninstall(it, &self.file, dry_run),
        };
        let file = SettingsFile::read(&self.file)?;
        let receipt = file.receipt();
        let bytes = self.with_editor(form, |it| it.uninstall(file.bytes(), &receipt.undo))?;
        let changed = bytes != file.bytes();
        if changed {
            file.check_writable(&Receipt::default())?;
        }
        if changed && !dry_run {
            file.uninstall(&bytes, &receipt)?;
        }
        Ok(Edited { changed, bytes })
    }
}

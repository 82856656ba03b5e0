//! Where a harness learns of our hook, and in what form.

use std::{ffi::OsString, path::PathBuf};

use crate::{
    plugin::Plugin,
    switches::{Problem, Setup},
    version::{Strictness, Version},
};

/// Where and how its hooks are registered.
pub struct Settings {
    /// Its folder in the home folder.
    pub folder: &'static str,
    /// The environment variable that moves the folder, and the folder's path below its value.
    pub moved_by: Option<(&'static str, &'static str)>,
    /// The file in that folder.
    pub file: &'static str,
    /// The events to register.
    pub events: &'static [&'static str],
    /// What that file is.
    pub form: Form,
    /// What in its settings and environment keeps it from running our hooks.
    pub problems: fn(&Setup) -> Vec<Problem>,
}

/// How a harness is made to run the hook.
pub enum Form {
    /// By command lines in its JSON settings.
    Hooks(Hooks),
    /// By a file of ours that it loads.
    Plugin(Plugin),
}

/// How command lines stand in a harness's settings.
pub struct Hooks {
    /// Whether the file may hold comments.
    pub allows_comments: bool,
    /// Whether the file needs `"version": 1`.
    pub versioned: bool,
    /// One item of an event's list, as compact JSON in which `COMMAND` stands for a string.
    pub entry: &'static str,
    /// The same for a line in PowerShell, if that differs.
    pub powershell_entry: Option<&'static str>,
    /// What runs its hooks on Windows.
    pub windows_shell: WindowsShell,
    /// None if an event that it does not know does no harm.
    pub strictness: Option<Strictness>,
    /// The name that it shows for a hook, in place of the command line.
    pub hook_name: Option<&'static str>,
    /// The events that are wanted for one tool only, each with its matcher.
    pub matchers: &'static [(&'static str, &'static str)],
}

/// How a harness runs a hook's line on Windows.
#[derive(Clone, Copy)]
pub enum WindowsShell {
    /// As PowerShell's `-Command`, with the payload on stdin.
    PowerShell,
    /// In PowerShell, as the end of a pipeline that carries the payload.
    Pipeline,
    /// In Git Bash, unless there is none: then in PowerShell.
    GitBash {
        /// The environment variable that names a Git Bash.
        variable: &'static str,
    },
}

impl Settings {
    /// The harness's folder, by the environment's variables and the home folder.
    pub fn folder_in(
        &self,
        variable: impl Fn(&str) -> Option<OsString>,
        home: Option<PathBuf>,
    ) -> Option<PathBuf> {
        let moved = self.moved_by.and_then(|(name, below)| {
            Some(PathBuf::from(variable(name).filter(|value| !value.is_empty())?).join(below))
        });
        moved.or_else(|| Some(home?.join(self.folder)))
    }

    /// How its command lines are written, unless it takes a plugin.
    pub fn hooks(&self) -> Option<&Hooks> {
        match &self.form {
            Form::Hooks(hooks) => Some(hooks),
            Form::Plugin(_) => None,
        }
    }

    /// The matcher that `event` must have, if any.
    pub fn matcher(&self, event: &str) -> Option<&'static str> {
        self.hooks()?.matchers.iter().find(|(name, _)| *name == event).map(|(_, it)| *it)
    }

    /// Whether the file may name `event` for this version of the harness, or for an unknown one.
    pub fn accepts(&self, event: &str, version: Option<Version>) -> bool {
        let strictness = self.hooks().and_then(|hooks| hooks.strictness.as_ref());
        strictness.is_none_or(|strictness| strictness.accepts(event, version))
    }
}

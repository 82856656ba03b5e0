//! What keeps a harness from running the hooks in its settings: its switches, and its trust.

pub(crate) mod claude_code;
pub(crate) mod codex;
pub(crate) mod copilot;
pub(crate) mod gemini;
pub(crate) mod openclaw;
pub(crate) mod qwen;

use std::path::{Path, PathBuf};

use serde_json::Value;

/// What the caller can look at.
pub trait Machine {
    /// An environment variable that is not empty.
    fn variable(&self, name: &str) -> Option<String>;
    /// A JSON or TOML file; null if it is missing or malformed.
    fn document(&self, path: &Path) -> Value;
    /// What a folder holds, in order of name.
    fn files_in(&self, folder: &Path) -> Vec<PathBuf>;
    /// The path with its links resolved, or as it is if it leads nowhere.
    fn real(&self, path: &Path) -> PathBuf;
}

/// One harness, as a person would start it now.
pub struct Setup<'a> {
    /// Its machine.
    pub machine: &'a dyn Machine,
    /// Its own folder.
    pub folder: &'a Path,
    /// The file that holds our hooks.
    pub file: &'a Path,
    /// Where it would be started.
    pub cwd: &'a Path,
    /// The top of the checkout there.
    pub checkout: &'a Path,
    /// Our hooks.
    pub hooks: &'a [Handler<'a>],
}

/// One hook in a settings file.
#[derive(Clone, Copy)]
pub struct Handler<'a> {
    /// The event that it is listed under.
    pub event: &'a str,
    /// Its group's index in that list, and its own in the group.
    pub place: (usize, usize),
    /// The matcher that applies to it.
    pub matcher: Option<&'a str>,
    /// Its object.
    pub members: &'a Value,
}

/// How much of the hooks' work a problem costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// None yet, or only what the person has chosen.
    Nothing,
    /// Some events, folders or versions.
    Part,
    /// All of it.
    All,
}

/// Something in the way of the hooks.
#[derive(Debug)]
pub struct Problem {
    /// Its kind.
    pub code: &'static str,
    /// What it costs.
    pub cost: Cost,
    /// What is wrong, and the fix.
    pub message: String,
}

impl Problem {
    /// `setting` in `file` stops every hook, or those of one project.
    fn switch(cost: Cost, setting: &str, file: &Path) -> Self {
        let place = if cost == Cost::All { "" } else { " in this project" };
        let message = format!(
            "{setting} in {} switches the hooks off{place}; remove that setting",
            file.display()
        );
        Self { code: "hooks_disabled", cost, message }
    }

    /// The same in a file that is the organisation's.
    fn policy(setting: &str, file: &Path) -> Self {
        let message = format!(
            "{setting} in {} switches the hooks off; ask this machine's administrator",
            file.display()
        );
        Self { code: "hooks_disabled", cost: Cost::All, message }
    }

    fn variable(name: &str, value: &str) -> Self {
        let message = format!("{name}={value} in the environment switches the hooks off; unset it");
        Self { code: "hooks_disabled", cost: Cost::All, message }
    }
}

impl Setup<'_> {
    /// A problem for each of these files that has `disableAllHooks` set, the person's own first.
    /// In the home folder a project's file is their own, and counts once.
    fn disabled_in(&self, projects: impl IntoIterator<Item = PathBuf>) -> Vec<Problem> {
        let own = self.machine.real(self.file);
        let projects = projects.into_iter().filter(|file| self.machine.real(file) != own);
        let files = [(self.file.to_owned(), Cost::All)].into_iter();
        files
            .chain(projects.map(|file| (file, Cost::Part)))
            .filter(|(file, _)| self.machine.document(file)["disableAllHooks"] == true)
            .map(|(file, cost)| Problem::switch(cost, DISABLE_ALL, &file))
            .collect()
    }

    /// A problem for each of these variables that is on.
    fn switched_on(&self, names: [&str; 2]) -> impl Iterator<Item = Problem> {
        let is_on = |value: &String| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
        names.into_iter().filter_map(move |name| {
            Some(Problem::variable(name, &self.machine.variable(name).filter(is_on)?))
        })
    }

    /// The events of the hooks that are `affected`, and what that costs; none if none is.
    fn affected(&self, affected: impl Fn(&Handler) -> bool) -> Option<(Cost, String)> {
        let events: Vec<_> =
            self.hooks.iter().filter(|hook| affected(hook)).map(|hook| hook.event).collect();
        match events.len() {
            0 => None,
            all if all == self.hooks.len() => Some((Cost::All, "the hooks".into())),
            _ => Some((Cost::Part, format!("the hooks for {}", events.join(", ")))),
        }
    }
}

const DISABLE_ALL: &str = r#""disableAllHooks": true"#;

fn lists(list: &Value, word: &str) -> bool {
    list.as_array().is_some_and(|items| items.iter().any(|item| item == word))
}

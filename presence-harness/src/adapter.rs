//! All that must be known about a harness.

use presence_core::Harness;

use crate::{
    payload::Payload,
    step::Step,
    switches::{Problem, Setup},
    version::{Strictness, Version},
};

/// One harness.
pub struct Adapter {
    /// Its name on the command line and in keys.
    pub name: &'static str,
    /// Its name in records.
    pub harness: Harness,
    /// Whether a payload that reached the named harness's hook can only be this one's.
    pub(crate) sent: fn(&Payload, &str) -> bool,
    /// The members that may hold the session's id.
    pub(crate) session_keys: &'static [&'static str],
    /// What the named event means; none to ignore it.
    pub(crate) step: fn(&str, &Payload) -> Option<Step>,
    /// What it wants on stdout.
    pub reply: &'static str,
    /// Its process.
    pub program: Program,
    /// Its settings file.
    pub settings: Settings,
}

/// How to know the harness among a hook's ancestors.
pub struct Program {
    /// The name of its executable or script.
    pub name: &'static str,
    /// Arguments that make it a server for many sessions.
    pub server_arguments: &'static [&'static str],
    /// The environment variable in which it gives its pid.
    pub pid_variable: Option<&'static str>,
}

/// Where and how its hooks are registered.
pub struct Settings {
    /// Its folder in the home folder.
    pub folder: &'static str,
    /// The environment variable that moves the folder, and the folder's path below its value.
    pub moved_by: Option<(&'static str, &'static str)>,
    /// The file in that folder.
    pub file: &'static str,
    /// Whether the file may hold comments.
    pub allows_comments: bool,
    /// Whether the file needs `"version": 1`.
    pub versioned: bool,
    /// One item of an event's list, as compact JSON in which `COMMAND` stands for a string.
    pub entry: &'static str,
    /// The events to register.
    pub events: &'static [&'static str],
    /// None if an event that it does not know does no harm.
    pub strictness: Option<Strictness>,
    /// The name that it shows for a hook, in place of the command line.
    pub hook_name: Option<&'static str>,
    /// The events that are wanted for one tool only, each with its matcher.
    pub matchers: &'static [(&'static str, &'static str)],
    /// What in its settings and environment keeps it from running our hooks.
    pub problems: fn(&Setup) -> Vec<Problem>,
}

impl Settings {
    /// The matcher that `event` must have, if any.
    pub fn matcher(&self, event: &str) -> Option<&'static str> {
        self.matchers.iter().find(|(name, _)| *name == event).map(|(_, matcher)| *matcher)
    }

    /// Whether the file may name `event` for this version of the harness, or for an unknown one.
    pub fn accepts(&self, event: &str, version: Option<Version>) -> bool {
        self.strictness.as_ref().is_none_or(|strictness| strictness.accepts(event, version))
    }
}

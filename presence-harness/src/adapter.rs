//! All that must be known about a harness.

use presence_core::Harness;

use crate::{
    payload::Payload,
    step::Step,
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
    /// What the person must still do after an install.
    pub advice: Option<&'static str>,
}

impl Settings {
    /// Whether the file may name `event` for this version of the harness, or for an unknown one.
    pub fn accepts(&self, event: &str, version: Option<Version>) -> bool {
        self.strictness.as_ref().is_none_or(|strictness| strictness.accepts(event, version))
    }
}

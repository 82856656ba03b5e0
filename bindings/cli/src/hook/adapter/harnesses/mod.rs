//! One file for each harness: its payloads and its settings.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini;

use presence_host::Harness;

use super::{
    Payload, Step,
    event::{ANSWER, Call, need},
    version::{Strictness, Version},
};

/// In the order in which they are asked whether they sent a payload: the plainest shape is last.
pub static ADAPTERS: &[&Adapter] = &[
    &cursor::ADAPTER,
    &gemini::ADAPTER,
    &copilot::ADAPTER,
    &codex::ADAPTER,
    &claude_code::ADAPTER,
];

pub fn find(name: &str) -> Option<&'static Adapter> {
    ADAPTERS.iter().copied().find(|adapter| adapter.name == name)
}

pub struct Adapter {
    /// Its name on the command line and in keys.
    pub name: &'static str,
    /// Its name in records.
    pub harness: Harness,
    /// Whether a payload that reached the named harness's hook can only be this one's.
    pub sent: fn(&Payload, &str) -> bool,
    /// The members that may hold the session's id.
    pub session_keys: &'static [&'static str],
    /// What the named event means; none to ignore it.
    pub step: fn(&str, &Payload) -> Option<Step>,
    /// What it wants on stdout.
    pub reply: &'static str,
    pub process: Process,
    pub settings: Settings,
}

/// How to know the harness among a hook's ancestors.
pub struct Process {
    /// The name of its executable or script.
    pub program: &'static str,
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
    pub allows_comments: bool,
    /// Whether the file needs `"version": 1`.
    pub versioned: bool,
    /// One item of an event's list, as compact JSON in which `COMMAND` stands for a string.
    pub entry: &'static str,
    pub events: &'static [&'static str],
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

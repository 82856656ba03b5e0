//! All that must be known about a harness.

use std::path::{Path, PathBuf};

use presence_core::Harness;

use crate::{
    payload::Payload,
    reading::{
        tail::{Question, Tail},
        verdict::Reading,
    },
    settings::Settings,
    step::{Step, Told},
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
    /// Adds what else this harness's payload tells. False if the hook is to be ignored after all.
    pub(crate) refine: fn(&mut Told, &Payload) -> bool,
    /// Its own files, if we read any.
    pub(crate) evidence: Option<Evidence>,
    /// Whether a hook tells of each turn's end, Esc included, so that a silent turn still goes on.
    pub(crate) tells_every_stop: bool,
    /// Where its own title for a session may be, best first.
    pub(crate) titles: &'static [Title],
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
    /// The folder that its scripts are installed in.
    pub(crate) package: Option<&'static str>,
    /// Arguments that make it a server for many sessions.
    pub server_arguments: &'static [&'static str],
    /// The environment variable in which it gives its pid.
    pub pid_variable: Option<&'static str>,
    /// Whether a process with this command line and these variables has nobody to ask.
    pub(crate) is_unattended: fn(&[String], &Variables<'_>) -> bool,
    /// The server that its terminal programs share, if it has one.
    pub(crate) shared_server: Option<SharedServer>,
}

pub(crate) type Variables<'a> = dyn Fn(&str) -> Option<String> + 'a;

/// A server that ends a session only long after its last client has left.
pub(crate) struct SharedServer {
    /// The arguments that tell it from a server that some other program runs for itself.
    pub arguments: &'static [&'static str],
    /// Arguments with which the harness's program is no client.
    pub apart: &'static [&'static str],
    /// Arguments with which a client may work in another folder than its own.
    pub elsewhere: &'static [&'static str],
}

/// Where a harness keeps what its hooks leave out, and how to read it.
pub(crate) struct Evidence {
    /// The file for a hook's session or subagent, given its process.
    pub file: fn(&Leads<'_>, Option<u32>) -> Option<PathBuf>,
    pub read: fn(&Tail<'_>, &Question<'_>) -> Reading,
    /// Whether the file is no log but one status, which speaks for subagents too.
    pub is_status: bool,
    /// Whether it is a log of the agent and its subagents that shows each dialog open and close.
    pub lists_dialogs: bool,
    /// How a command that has been approved shows.
    pub approval: Option<Approval>,
    /// How a file shows which process runs a session, whatever its program is called.
    pub claim: Option<Claim>,
}

/// A file that may hold a session's title.
pub(crate) struct Title {
    /// Its path, from the session's [`Evidence::file`] and perhaps its transcript.
    pub file: fn(&Path, Option<&Path>) -> Option<PathBuf>,
    /// How many of its last bytes are read.
    pub most: u64,
    /// The title in them of the session with this id.
    pub read: fn(&[u8], &str) -> Option<String>,
}

/// Where a session's file may be.
pub(crate) struct Leads<'a> {
    pub session: &'a str,
    pub transcript: Option<&'a Path>,
    /// The harness's folder in the home folder.
    pub folder: Option<PathBuf>,
}

pub(crate) enum Approval {
    /// A process has its call's id in this variable.
    Variable(&'static str),
    /// A child of the harness has the `mark` in a script, and there the command is `between` these.
    Child { mark: &'static str, between: (&'static str, &'static str) },
}

pub(crate) enum Claim {
    /// That process has such a file, with its pid in the name.
    Named(fn(&Leads<'_>, u32) -> Option<PathBuf>),
    /// That process holds a lock on this file.
    Locked(fn(&Leads<'_>) -> Option<PathBuf>),
}

/// Whether one of these is among a command line's arguments, with or without `=VALUE`.
pub(crate) fn has_any(words: &[String], arguments: &[&str]) -> bool {
    words.iter().skip(1).any(|word| arguments.contains(&word.split('=').next().unwrap_or_default()))
}

//! Which process a session lives in. A wrong pid ends a live session, so doubt means none.

use presence_core::__private::store::Tie;

use crate::{
    adapter::{Adapter, Claim, Leads, Program, has_any},
    world::{Command, World},
};

/// What may stand between a harness and its hook.
const WRAPPERS: &[&str] =
    &["sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "nu", "pwsh", "env", "timeout"];
/// Programs whose script says what they are.
const INTERPRETERS: &[&str] = &["node", "nodejs", "bun"];
/// What packagers add to a program's name. `claude-notify` is somebody's hook, and no harness.
const AFFIXES: &[&str] = &[
    "aarch64",
    "amd64",
    "arm64",
    "bin",
    "cjs",
    "cli",
    "code",
    "exe",
    "gnu",
    "js",
    "linux",
    "mjs",
    "musl",
    "orig",
    "real",
    "unknown",
    "unwrapped",
    "wrapped",
    "x64",
    "x86",
];
const MAX_LAUNCHERS: usize = 3;
/// How far above a hook a harness with a strange name is looked for.
const MAX_CLAIMANTS: usize = 8;

/// The process that runs a session.
pub(crate) struct Owner {
    pub tie: Tie,
    pub command: Command,
    pub is_server: bool,
    /// The scripts that started it, nearest first.
    pub launchers: Vec<Launcher>,
}

pub(crate) struct Launcher {
    pub tie: Tie,
    /// Whether it stays for as long as the harness is in use, as npm's do.
    pub waits: bool,
}

/// The harness's process: the `given` one, else one that is surely among the hook's ancestors or
/// that a file of the harness names.
pub(crate) fn find_owner(
    adapter: &Adapter,
    leads: &Leads<'_>,
    given: Option<Tie>,
    world: &impl World,
) -> Option<Owner> {
    let program = &adapter.program;
    let (pid, command) = match given {
        Some(tie) => (tie.pid, None),
        None => {
            by_name(program, world).or_else(|| Some((by_claim(adapter, leads, world)?, None)))?
        }
    };
    let process = world.process(pid)?;
    let command = command.or_else(|| world.command(pid)).unwrap_or_default();
    let is_server = command.has_any(program.server_arguments);
    let (mut launchers, mut above) = (Vec::new(), process.parent);
    while !is_server
        && launchers.len() < MAX_LAUNCHERS
        && let Some(command) = world.command(above).filter(|it| it.launches(program))
        && let Some(launcher) = world.process(above)
    {
        launchers.push(Launcher { tie: launcher.tie, waits: command.is_one_of(INTERPRETERS) });
        above = launcher.parent;
    }
    Some(Owner { tie: process.tie, command, is_server, launchers })
}

fn by_name(program: &Program, world: &impl World) -> Option<(u32, Option<Command>)> {
    let declared = program.pid_variable.and_then(|name| world.variable(name)?.parse().ok());
    let declared = declared.filter(|&declared| world.lineage().any(|pid| pid == declared));
    for pid in world.lineage().take_while(|&pid| Some(pid) != declared) {
        let Some(command) = world.command(pid) else { break };
        // A nested harness inherits the variable of the outer one, so a nearer one wins.
        if command.is(program) {
            return Some((pid, Some(command)));
        }
        if declared.is_none() && !command.is_one_of(WRAPPERS) {
            break;
        }
    }
    Some((declared?, None))
}

fn by_claim(adapter: &Adapter, leads: &Leads<'_>, world: &impl World) -> Option<u32> {
    match adapter.evidence.as_ref()?.claim.as_ref()? {
        Claim::Locked(file) => world.lock_holder(&file(leads)?),
        Claim::Named(file) => (world.lineage().take(MAX_CLAIMANTS))
            .map_while(|pid| Some((pid, file(leads, pid)?)))
            .find_map(|(pid, file)| world.exists(&file).then_some(pid)),
    }
}

impl Program {
    /// Whether a file has this program's name, or what a packager made of it.
    pub fn is_called(&self, file: &str) -> bool {
        let name = base_name(file).trim_start_matches('.');
        let Some(rest) = name.strip_prefix(self.name) else { return false };
        let is_version =
            |part: &str| part.trim_start_matches('v').bytes().all(|it| it.is_ascii_digit());
        rest.split(['-', '_', '.']).all(|part| is_version(part) || AFFIXES.contains(&part))
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

impl Command {
    /// Whether one of these is among its arguments, with or without `=VALUE`.
    pub(crate) fn has_any(&self, arguments: &[&str]) -> bool {
        has_any(&self.words, arguments)
    }

    /// Its program, and then its script if it has one.
    fn files(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str).filter(|word| !word.starts_with('-'))
    }

    fn is_one_of(&self, programs: &[&str]) -> bool {
        let first = base_name(self.files().next().unwrap_or_default());
        programs.contains(&first) || programs.contains(&self.name.as_str())
    }

    pub(crate) fn is(&self, program: &Program) -> bool {
        program.is_called(&self.name)
            || self.files().next().is_some_and(|first| program.is_called(first))
            || self.is_one_of(INTERPRETERS) && self.runs_script_of(program)
    }

    fn launches(&self, program: &Program) -> bool {
        (self.is_one_of(INTERPRETERS) || self.is_one_of(WRAPPERS)) && self.runs_script_of(program)
    }

    fn runs_script_of(&self, program: &Program) -> bool {
        let Some(script) = self.files().nth(1) else { return false };
        // After a shell's `-c` it is a whole command line.
        let is_line = self.has_any(&["-c"]) && self.is_one_of(WRAPPERS);
        let script = if is_line { script.split(' ').next().unwrap_or_default() } else { script };
        program.is_called(script) || program.package.is_some_and(|folder| script.contains(folder))
    }
}

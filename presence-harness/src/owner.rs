//! Which process a session lives in. A wrong pid ends a live session, so doubt means none.

use presence_core::__private::store::Tie;

use crate::{
    adapter::{Adapter, Claim, Leads, Program, has_any},
    world::{Command, World},
};

/// What may stand between a harness and its hook.
const WRAPPERS: &[&str] = &[
    "sh",
    "bash",
    "dash",
    "ash",
    "zsh",
    "ksh",
    "fish",
    "nu",
    "pwsh",
    "powershell",
    "cmd",
    "env",
    "timeout",
];
/// Programs whose script says what they are.
const INTERPRETERS: &[&str] = &["node", "nodejs", "bun"];
/// What packagers add to a program's name. `claude-notify` is somebody's hook, and no harness.
const AFFIXES: &[&str] = &[
    "aarch64",
    "amd64",
    "apple",
    "arm64",
    "bin",
    "cjs",
    "cli",
    "code",
    "darwin",
    "exe",
    "gnu",
    "js",
    "linux",
    "mjs",
    "msvc",
    "musl",
    "orig",
    "pc",
    "real",
    "unknown",
    "unwrapped",
    "win32",
    "windows",
    "wrapped",
    "x64",
    "x86",
];
/// What makes a file a program on Windows, in any case.
const EXTENSIONS: [&str; 4] = [".exe", ".cmd", ".bat", ".ps1"];
/// After one of these, a Windows shell has its script or a whole command line.
const SCRIPT_FLAGS: [&str; 4] = ["/c", "-c", "-command", "-file"];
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

/// A program's name, without its folder and Windows' extension.
fn base_name(path: &str) -> &str {
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default();
    without_extension(file).unwrap_or(file)
}

fn without_extension(file: &str) -> Option<&str> {
    let (stem, extension) = file.split_at_checked(file.len().checked_sub(4)?)?;
    EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(extension)).then_some(stem)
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
        programs
            .iter()
            .any(|it| [first, &self.name].iter().any(|name| name.eq_ignore_ascii_case(it)))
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
        let Some(script) = self.script() else { return false };
        let is_in = |folder| script.replace('\\', "/").contains(folder);
        program.is_called(script) || program.package.is_some_and(is_in)
    }

    fn script(&self) -> Option<&str> {
        let is_flag = |word: &String| SCRIPT_FLAGS.iter().any(|it| it.eq_ignore_ascii_case(word));
        if self.is_one_of(&["cmd", "powershell", "pwsh"])
            && let Some(flag) = self.words.iter().position(is_flag)
        {
            // cmd has its own rules for quotes, so a path with spaces may have fallen apart.
            let mut pieces = self.words[flag + 1..].iter().flat_map(|word| word.split(' '));
            let first = pieces.find(|piece| !["", "&"].contains(piece))?;
            let is_path = first.contains(['/', '\\']);
            let rest = pieces.take_while(|_| is_path);
            let mut pieces = [first].into_iter().chain(rest).map(|it| it.trim_matches(['"', '\'']));
            return pieces.find(|piece| without_extension(piece).is_some()).or(Some(first));
        }
        let script = self.files().nth(1)?;
        // After a shell's `-c` it is a whole command line.
        let is_line = self.has_any(&["-c"]) && self.is_one_of(WRAPPERS);
        if is_line { script.split(' ').next() } else { Some(script) }
    }
}

#[cfg(test)]
mod tests {
    use crate::{harnesses::find, world::Command};

    fn command(name: &str, words: &[&str]) -> Command {
        Command { name: name.into(), words: words.iter().map(|&word| word.into()).collect() }
    }

    #[test]
    fn a_harness_is_known_under_its_windows_and_macos_names() {
        let node = r"C:\Program Files\nodejs\node.exe";
        let script = r"C:\npm\node_modules\@google\gemini-cli\dist\index.js";
        for (harness, name, words, is_it) in [
            ("claude-code", "claude", &[r"C:\Users\Jo Doe\.local\bin\claude.EXE"][..], true),
            ("claude-code", "2.1.0", &["/Users/jo/.local/bin/claude"], true),
            ("claude-code", "claude-notify", &[r"C:\claude\claude-notify.exe"], false),
            ("codex", "codex-x86_64-pc-windows-msvc", &[], true),
            ("codex", "codex-aarch64-ap", &["/opt/codex-aarch64-apple-darwin"], true),
            ("codex", "codex-windows-sandbox-setup", &[], false),
            ("gemini", "node", &[node, "--no-warnings", script], true),
            ("gemini", "Node", &["NODE.EXE", script], true),
            ("gemini", "node", &[node, r"C:\gemini\server.js"], false),
            ("gemini", "notepad", &["notepad.exe", script], false),
        ] {
            let program = &find(harness).unwrap().program;
            assert_eq!(command(name, words).is(program), is_it, "{name} {words:?}");
        }
    }

    #[test]
    fn a_windows_shell_launches_the_program_that_its_line_starts_with() {
        for (name, arguments, launches) in [
            ("cmd", &["/d", "/s", "/c", "codex exec"][..], true),
            ("CMD", &["/C", r"C:\npm\codex.CMD", "exec"], true),
            ("cmd", &["/e:ON", "/c", r"C:\Users\Jo", r"Doe\codex.cmd exec"], true),
            ("cmd", &["/c", r"C:\bin\log.cmd codex.cmd"], false),
            ("cmd", &["/c", "echo codex.cmd"], false),
            ("cmd", &["/c"], false),
            ("powershell", &["-ExecutionPolicy", "Bypass", "-File", r"C:\a b\codex.ps1"], true),
            ("pwsh", &["-NoProfile", "-Command", r"& 'C:\a b\codex.exe' exec"], true),
            ("pwsh", &["-Command", "build; codex"], false),
            ("bash", &["-c", "codex exec"], true),
        ] {
            let shell = command(name, &[&[&*format!(r"C:\bin\{name}.exe")], arguments].concat());
            assert_eq!(shell.launches(&find("codex").unwrap().program), launches, "{arguments:?}");
        }
    }
}

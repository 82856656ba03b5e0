//! The shells that harnesses run hooks in, and how a line is written for each.

use std::{env, path::PathBuf};

use presence_harness::__private::{Adapter, Hooks, WindowsShell};

use super::powershell;
use crate::sys::IS_WINDOWS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub enum Shell {
    /// Git Bash too.
    Posix,
    PowerShell,
    /// PowerShell, where the line must be fit to follow a `|`.
    Pipeline,
}

impl Shell {
    pub const ALL: [Self; 3] = [Self::Posix, Self::PowerShell, Self::Pipeline];
    /// The one that a person types into.
    pub const TYPED: Self = if IS_WINDOWS { Self::PowerShell } else { Self::Posix };

    /// The one that runs a harness's hooks on this machine.
    pub fn of(adapter: &Adapter) -> Self {
        let Some(hooks) = adapter.settings.hooks().filter(|_| IS_WINDOWS) else {
            return Self::Posix;
        };
        match hooks.windows_shell {
            WindowsShell::GitBash { variable } if has_git_bash(variable) => Self::Posix,
            WindowsShell::GitBash { .. } | WindowsShell::PowerShell => Self::PowerShell,
            WindowsShell::Pipeline => Self::Pipeline,
        }
    }

    /// Codex's trust in a hook is tied to this text, so it must not change between releases.
    pub fn compose(
        self,
        program: &str,
        adapter: &Adapter,
        event: &str,
        store: Option<&str>,
    ) -> String {
        let store = store.map(|folder| format!(" --store {}", self.path(folder)));
        let (program, store) = (self.path(program), store.unwrap_or_default());
        let call = if self == Self::Posix { "" } else { "& " };
        let (before, after) = self.guard(adapter);
        format!("{before}{call}{program} hook {} {event}{store}{after}", adapter.name)
    }

    /// The command in a line that has our guard around it.
    pub fn unguarded<'a>(self, line: &'a str, adapter: &Adapter) -> Option<&'a str> {
        let (before, after) = self.guard(adapter);
        line.strip_prefix(before)?.strip_suffix(&after)
    }

    /// What stands before and after the command, to keep it quiet and successful once the program
    /// has been deleted.
    fn guard(self, adapter: &Adapter) -> (&'static str, String) {
        let reply = Some(adapter.reply).filter(|it| !it.is_empty()).map(|it| self.quote(it));
        match (self, reply) {
            (Self::Posix, None) => ("", " 2>/dev/null || true".into()),
            (Self::Posix, Some(reply)) => ("", format!(" 2>/dev/null || printf {reply}")),
            // Settings get copied to other systems. A leading `&` would make `sh` exit with 2,
            // which blocks an agent; this it passes over.
            (Self::PowerShell, reply) => {
                ("try { ", format!(" 2>$null }} catch {{{}}}; exit 0", reply.unwrap_or_default()))
            }
            (Self::Pipeline, reply) => {
                let reply = reply.map(|reply| reply + "; ").unwrap_or_default();
                ("", format!(" 2>$null; trap {{ {reply}continue }}; exit 0"))
            }
        }
    }

    /// A path as one word.
    pub fn path(self, path: &str) -> String {
        match self {
            // Backslashes in pairs do not survive the way into Git Bash.
            Self::Posix if is_windows_path(path) => self.quote(&path.replace('\\', "/")),
            // Windows PowerShell would pass the last backslash on as an escape of its own quote.
            Self::PowerShell | Self::Pipeline if path.contains(' ') => {
                self.quote(path.trim_end_matches('\\'))
            }
            _ => self.quote(path),
        }
    }

    pub fn quote(self, word: &str) -> String {
        if word.chars().all(is_plain) {
            return word.to_owned();
        }
        if self != Self::Posix {
            return powershell::quote(word);
        }
        // Some harnesses expand `$NAME` before the shell sees any quotes, and fish reads `\` in them.
        let escape = |c: char| if "'$\\".contains(c) { format!("'\\{c}'") } else { c.to_string() };
        format!("'{}'", word.chars().map(escape).collect::<String>())
    }

    /// A line's words; none if a quote is left open.
    pub fn split(self, line: &str) -> Option<Vec<String>> {
        if self == Self::Posix { shlex::split(line) } else { powershell::split(line) }
    }

    /// One item of an event's list, for a line of this shell.
    pub fn entry(self, hooks: &Hooks) -> &'static str {
        hooks.powershell_entry.filter(|_| self != Self::Posix).unwrap_or(hooks.entry)
    }

    /// The members of a hook that may hold its line, the likeliest to be run first.
    pub fn keys(self) -> [&'static str; 3] {
        match self {
            Self::Posix => ["command", "bash", "powershell"],
            Self::PowerShell | Self::Pipeline => ["powershell", "command", "bash"],
        }
    }
}

pub fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "/._-+".contains(c)
}

/// Whether a path is absolute on any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || is_windows_path(path)
}

fn is_windows_path(path: &str) -> bool {
    matches!(path.as_bytes(), [b'\\', b'\\', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..])
}

/// Git's installer puts its `cmd` folder on `PATH`, and bash in `bin` beside that.
fn has_git_bash(variable: &str) -> bool {
    let path = |name| env::var_os(name).map(PathBuf::from);
    let usual = ["ProgramFiles", "ProgramFiles(x86)"].map(|it| Some(path(it)?.join("Git")));
    let gits = which::which_all_global("git").into_iter().flatten();
    let homes = gits.filter_map(|git| Some(git.parent()?.parent()?.to_owned()));
    let bashes = usual.into_iter().flatten().chain(homes).map(|it| it.join("bin/bash.exe"));
    path(variable).into_iter().chain(bashes).any(|bash| bash.is_file())
}

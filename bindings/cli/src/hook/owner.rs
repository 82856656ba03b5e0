//! Which process a session lives in. A wrong pid ends a live session, so doubt means none.

use std::{env, fs};

use presence_host::lineage;

use super::adapter::Adapter;

/// What may stand between a harness and its hook.
const WRAPPERS: &[&str] =
    &["sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "nu", "pwsh", "env", "timeout"];
/// Programs whose script says what they are.
const INTERPRETERS: &[&str] = &["node", "nodejs", "bun"];

/// The pid of the harness process that runs this hook's session and no shared server.
pub fn harness_pid(adapter: &Adapter) -> Option<u32> {
    let harness = &adapter.process;
    let declared = harness.pid_variable.and_then(|name| env::var(name).ok()?.parse().ok());
    let declared = declared.filter(|&declared| lineage().any(|pid| pid == declared));
    for pid in lineage() {
        if Some(pid) == declared {
            break;
        }
        let Some(process) = Process::read(pid) else { break };
        // A nested harness inherits the variable of the outer one, so a nearer one wins.
        if process.is(harness.program) {
            let serves = |word: &String| harness.server_arguments.contains(&word.as_str());
            return (!process.words.iter().any(serves)).then_some(pid);
        }
        if declared.is_none() && !WRAPPERS.iter().any(|wrapper| process.is(wrapper)) {
            break;
        }
    }
    declared
}

struct Process {
    name: String,
    words: Vec<String>,
}

impl Process {
    /// None where there is no `/proc`.
    fn read(pid: u32) -> Option<Self> {
        let read = |file| {
            let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        let words = read("cmdline")?.split('\0').map(str::to_owned).collect();
        Some(Self { name: read("comm")?, words })
    }

    fn is(&self, program: &str) -> bool {
        let mut names = self.words.iter().filter(|word| !word.starts_with('-')).map(|word| {
            let name = word.rsplit('/').next().unwrap_or_default();
            name.strip_suffix(".js").unwrap_or(name)
        });
        let first = names.next().unwrap_or_default();
        self.name.trim_end() == program
            || first == program
            || INTERPRETERS.contains(&first) && names.next() == Some(program)
    }
}

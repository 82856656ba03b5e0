//! Which process a session lives in. A wrong pid ends a live session, so doubt means none.

use crate::adapter::Program;

/// What may stand between a harness and its hook.
const WRAPPERS: &[&str] =
    &["sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "nu", "pwsh", "env", "timeout"];
/// Programs whose script says what they are.
const INTERPRETERS: &[&str] = &["node", "nodejs", "bun"];

/// The pid of the harness process that runs a hook's session and is no shared server. `lineage`
/// is the hook's ancestors, nearest first, and `declared` the one that the harness's variable names.
pub fn harness_pid(
    harness: &Program,
    declared: Option<u32>,
    lineage: impl Iterator<Item = u32>,
    read: impl Fn(u32) -> Option<Ancestor>,
) -> Option<u32> {
    for pid in lineage.take_while(|&pid| Some(pid) != declared) {
        let Some(process) = read(pid) else { break };
        // A nested harness inherits the variable of the outer one, so a nearer one wins.
        if process.is(harness.name) {
            let serves = |word: &String| harness.server_arguments.contains(&word.as_str());
            return (!process.words.iter().any(serves)).then_some(pid);
        }
        if declared.is_none() && !WRAPPERS.iter().any(|wrapper| process.is(wrapper)) {
            break;
        }
    }
    declared
}

/// A process above the hook's.
pub struct Ancestor {
    /// The name that the system has for it.
    pub name: String,
    /// Its command line.
    pub words: Vec<String>,
}

impl Ancestor {
    fn is(&self, program: &str) -> bool {
        let mut names = self.words.iter().filter(|word| !word.starts_with('-')).map(|word| {
            let name = word.rsplit('/').next().unwrap_or_default();
            name.strip_suffix(".js").unwrap_or(name)
        });
        let first = names.next().unwrap_or_default();
        self.name == program
            || first == program
            || INTERPRETERS.contains(&first) && names.next() == Some(program)
    }
}

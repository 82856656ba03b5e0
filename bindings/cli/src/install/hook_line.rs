//! The shell command that a harness runs.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use presence_harness::__private::{Adapter, Wiring};
use presence_host::__private::real_path;

use super::{
    own_copy,
    shell::{Shell, is_plain},
};

const NAME: &str = "presence";

/// What every installed command has in common.
pub struct HookLine {
    program: String,
    store: Option<String>,
}

impl HookLine {
    /// Runs this program, on the store at this absolute path if one is given.
    pub fn new(store: Option<&Path>) -> io::Result<Self> {
        let text = |path: PathBuf| {
            path.into_os_string().into_string().map_err(|path| {
                io::Error::other(format!("{} is not UTF-8, so JSON cannot hold it", path.display()))
            })
        };
        let actual = real_path(&env::current_exe()?)?;
        // A link on PATH outlasts an upgrade that moves what it points to.
        let mut on_path = which::which_all_global(NAME).into_iter().flatten();
        let link =
            on_path.find(|path| path.is_absolute() && real_path(path).is_ok_and(|it| it == actual));
        let store = store.map(|folder| text(folder.to_owned())).transpose()?;
        let program = own_copy::standing_in_for(&actual).or(link).unwrap_or(actual);
        Ok(Self { program: text(program)?, store })
    }

    pub fn line(&self, shell: Shell, adapter: &Adapter, event: &str) -> String {
        shell.compose(&self.program, adapter, event, self.store.as_deref())
    }

    /// The same for a plugin, which starts the program with no shell.
    pub fn wiring(&self, adapter: &Adapter) -> Wiring {
        Wiring {
            program: self.program.clone(),
            harness: adapter.name.into(),
            store: self.store.clone(),
            events: adapter.settings.events.iter().map(|&event| event.into()).collect(),
        }
    }

    pub fn store(&self) -> Option<&Path> {
        self.store.as_deref().map(Path::new)
    }

    /// Whether a program with this file name may be this one, wherever it was installed.
    pub fn may_be_named(&self, name: &str) -> bool {
        let rest = name.strip_prefix("arcane-").unwrap_or(name).strip_prefix(NAME);
        // A download keeps its version or its machine in its name.
        let is_ours =
            |rest: &str| ["", ".exe", ".EXE"].contains(&rest) || rest.contains(char::is_numeric);
        rest.is_some_and(is_ours) || Path::new(&self.program).file_name() == Some(name.as_ref())
    }

    /// `line` with this program in place of the path `word`, if no quoting is in the way.
    pub fn put_into(&self, shell: Shell, line: &str, word: &str) -> Option<String> {
        let is_bare = shell == Shell::Posix
            && line.contains(&format!("{word} "))
            && shell.split(line)?.iter().any(|it| it == word);
        let (old, new) = match shell.path(word) {
            quoted if quoted != word && line.contains(&quoted) => {
                (quoted, shell.path(&self.program))
            }
            _ if self.program.chars().all(is_plain) => (word.to_owned(), self.program.clone()),
            _ if is_bare => (word.to_owned(), shell.path(&self.program)),
            _ => return None,
        };
        (word.contains(['/', '\\']) && line.contains(&old)).then(|| line.replace(&old, &new))
    }
}

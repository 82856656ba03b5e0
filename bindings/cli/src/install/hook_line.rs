//! The shell command that a harness runs.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use presence_harness::__private::Adapter;

use super::own_copy;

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
        let actual = env::current_exe()?.canonicalize()?;
        // A link on PATH outlasts an upgrade that moves what it points to.
        let mut on_path = which::which_all_global(NAME).into_iter().flatten();
        let link = on_path
            .find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|it| it == actual));
        let store = store.map(|folder| text(folder.to_owned())).transpose()?;
        let program = own_copy::standing_in_for(&actual).or(link).unwrap_or(actual);
        Ok(Self { program: text(program)?, store })
    }

    pub fn line(&self, adapter: &Adapter, event: &str) -> String {
        compose(&self.program, adapter, event, self.store.as_deref())
    }

    pub fn store(&self) -> Option<&Path> {
        self.store.as_deref().map(Path::new)
    }

    /// Whether a program with this file name may be this one, wherever it was installed.
    pub fn may_be_named(&self, name: &str) -> bool {
        let rest = name.strip_prefix("arcane-").unwrap_or(name).strip_prefix(NAME);
        // A download keeps its version or its machine in its name.
        let is_ours = |rest: &str| ["", ".exe"].contains(&rest) || rest.contains(char::is_numeric);
        rest.is_some_and(is_ours) || Path::new(&self.program).file_name() == Some(name.as_ref())
    }

    /// `line` with this program in place of the path `word`, if no quoting is in the way.
    pub fn put_into(&self, line: &str, word: &str) -> Option<String> {
        let is_safe =
            word.contains('/') && line.contains(word) && self.program.chars().all(is_plain);
        is_safe.then(|| line.replace(word, &self.program))
    }
}

/// Codex's trust in a hook is tied to this text, so it must not change between releases.
pub fn compose(program: &str, adapter: &Adapter, event: &str, store: Option<&str>) -> String {
    let store = store.map(|folder| format!(" --store {}", quote(folder))).unwrap_or_default();
    format!("{} hook {} {event}{store}{}", quote(program), adapter.name, guard(adapter))
}

/// Keeps the command quiet and successful after the program has been deleted.
pub fn guard(adapter: &Adapter) -> String {
    match adapter.reply {
        "" => " 2>/dev/null || true".into(),
        reply => format!(" 2>/dev/null || printf {}", quote(reply)),
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "/._-+".contains(c)
}

pub fn quote(word: &str) -> String {
    if word.chars().all(is_plain) {
        return word.to_owned();
    }
    // Some harnesses expand `$NAME` before the shell sees any quotes, and fish reads `\` in them.
    let escape = |c: char| if "'$\\".contains(c) { format!("'\\{c}'") } else { c.to_string() };
    format!("'{}'", word.chars().map(escape).collect::<String>())
}

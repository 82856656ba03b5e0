//! The shell command that a harness runs, and how to know it again.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use presence_harness::__private::Adapter;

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
        Ok(Self { program: text(link.unwrap_or(actual))?, store })
    }

    pub fn line(&self, adapter: &Adapter, event: &str) -> String {
        let store = self.store.as_deref().map(|folder| format!(" --store {}", quote(folder)));
        let (program, store) = (quote(&self.program), store.unwrap_or_default());
        format!("{program} hook {} {event}{store}{}", adapter.name, guard(adapter))
    }

    /// Whether `line` is one that an install wrote, wherever the program was at the time.
    pub fn wrote(&self, adapter: &Adapter, line: &str) -> bool {
        let words = line.strip_suffix(&guard(adapter)).and_then(split).unwrap_or_default();
        let [program, hook, harness, ..] = &words[..] else { return false };
        let name = Path::new(program).file_name();
        let known = name == Some(NAME.as_ref()) || name == Path::new(&self.program).file_name();
        known && hook == "hook" && harness == adapter.name
    }
}

/// Keeps the command quiet and successful after the program has been deleted.
fn guard(adapter: &Adapter) -> String {
    match adapter.reply {
        "" => " 2>/dev/null || true".into(),
        reply => format!(" 2>/dev/null || printf {}", quote(reply)),
    }
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "/._-+".contains(c)
}

fn quote(word: &str) -> String {
    if word.chars().all(is_plain) {
        return word.to_owned();
    }
    // Some harnesses expand `$NAME` before the shell sees any quotes, and fish reads `\` in them.
    let escape = |c: char| if "'$\\".contains(c) { format!("'\\{c}'") } else { c.to_string() };
    format!("'{}'", word.chars().map(escape).collect::<String>())
}

/// The words of a line that [`quote`] could have written.
fn split(line: &str) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        let word = words.last_mut()?;
        match c {
            ' ' => words.push(String::new()),
            '\'' => word.extend(chars.by_ref().take_while(|c| *c != '\'')),
            '\\' => word.push(chars.next()?),
            _ if is_plain(c) => word.push(c),
            _ => return None,
        }
    }
    Some(words)
}

//! Reads a hook's shell line back: whether it calls `presence hook`, how, and who wrote it.

use std::path::PathBuf;

use presence_harness::__private::{Adapter, Wiring};
use presence_host::__private::{home, store_folder};

use super::{
    hook_line::HookLine,
    shell::{Shell, is_absolute},
};

/// Programs that run the rest of their command line.
const WRAPPERS: &[&str] = &[
    "asdf", "bunx", "cmd", "command", "direnv", "env", "exec", "mise", "nice", "nohup", "npx",
    "setsid", "timeout", "uvx",
];
/// Ways to write the home folder.
const HOMES: [&str; 4] = ["~", "$HOME", "${HOME}", "$env:USERPROFILE"];
const SEPARATORS: [char; 2] = ['/', '\\'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// An install, of any release and on any machine.
    Installer,
    /// An install, and then the person: it is still one command with our ending.
    Both,
    /// The person alone. We never change such a line.
    Person,
}

/// One call of `presence hook`.
pub struct Call {
    pub line: String,
    /// The shell that it is written for.
    pub shell: Shell,
    pub author: Author,
    /// The word that names our program.
    pub word: String,
    pub event: Option<String>,
    store: Option<String>,
    /// Whether something stands before that word, which may change where it is looked for.
    is_wrapped: bool,
}

impl Call {
    /// A line is taken to be for the harness's `shell`, unless it has our guard for another.
    pub fn read(line: &str, shell: Shell, adapter: &Adapter, ours: &HookLine) -> Option<Self> {
        let guards = |it: &Shell| it.unguarded(line, adapter).is_some();
        let shell = Shell::ALL.into_iter().find(guards).unwrap_or(shell);
        let guarded = shell.unguarded(line, adapter);
        let words = shell.split(guarded.unwrap_or(line))?;
        let commands: Vec<_> = words.split_inclusive(|word| ends_command(word)).collect();
        let mut call = commands.iter().find_map(|words| Self::find(words, shell, adapter, ours))?;
        let event = call.event.as_deref().unwrap_or_default();
        let is_exact = line == shell.compose(&call.word, adapter, event, call.store.as_deref());
        call.author = match (guarded, commands.len()) {
            _ if is_exact && is_absolute(&call.word) => Author::Installer,
            (Some(_), 1) => Author::Both,
            _ => Author::Person,
        };
        Some(Self { line: line.to_owned(), shell, ..call })
    }

    /// The call that an installed plugin makes.
    pub fn wired(wiring: &Wiring) -> Self {
        let shell = Shell::Posix;
        let store = wiring.store.as_ref().map(|folder| format!(" --store {}", shell.path(folder)));
        let (program, store) = (shell.path(&wiring.program), store.unwrap_or_default());
        Self {
            line: format!("{program} hook {}{store}", wiring.harness),
            shell,
            author: Author::Installer,
            word: wiring.program.clone(),
            event: None,
            store: wiring.store.clone(),
            is_wrapped: false,
        }
    }

    /// The call in one command of a line.
    fn find(words: &[String], shell: Shell, adapter: &Adapter, ours: &HookLine) -> Option<Self> {
        let words: Vec<_> = words.iter().map(|word| word.trim_end_matches(';')).collect();
        if let [.., "-c" | "-lc" | "-Command", script] = words[..] {
            return Self::read(script, shell, adapter, ours)
                .map(|it| Self { is_wrapped: true, ..it });
        }
        let hook = words.windows(2).position(|two| two == ["hook", adapter.name])?;
        let at = match words[..hook] {
            [.., _, "--store", _] => hook - 3,
            [.., _, flag] if flag.starts_with("--store=") => hook - 2,
            _ => hook.checked_sub(1)?,
        };
        let (before, word) = (&words[..at], words[at]);
        let runner = before.iter().find(|word| !word.contains('=')).map(|it| file_name(it));
        let is_run = match runner {
            Some("echo" | "printf" | "Write-Output" | "Write-Host") => false,
            Some(runner) => WRAPPERS.contains(&runner) || word.contains(SEPARATORS),
            None => true,
        };
        let value = |prefix| words.iter().find_map(|word| word.strip_prefix(prefix));
        let flag = words.windows(2).find(|two| two[0] == "--store").map(|two| two[1]);
        let store = flag.or(value("--store=")).or(value("ARCANE_PRESENCE_STORE="));
        let is_name = |word: &&&str| word.starts_with(char::is_alphabetic);
        (is_run && ours.may_be_named(file_name(word))).then(|| Self {
            line: String::new(),
            shell,
            author: Author::Person,
            word: word.to_owned(),
            event: words.get(hook + 2).filter(is_name).map(|&word| word.to_owned()),
            store: store.map(str::to_owned),
            is_wrapped: at > 0,
        })
    }

    /// The program: an absolute path, or a name to find on `PATH`. None if only a shell can tell.
    pub fn program(&self) -> Option<PathBuf> {
        let is_name = !self.word.contains(SEPARATORS) && !self.is_wrapped;
        self.expand(&self.word).filter(|path| path.is_absolute() || is_name)
    }

    /// The store that it names, if it names one that can be told.
    pub fn store(&self) -> Option<PathBuf> {
        store_folder(Some(&self.expand(self.store.as_deref()?)?)).ok()
    }

    fn expand(&self, word: &str) -> Option<PathBuf> {
        if self.author == Author::Installer {
            return Some(word.into());
        }
        let below = HOMES.iter().find_map(|home| word.strip_prefix(home)?.strip_prefix(SEPARATORS));
        if below.unwrap_or(word).contains(['$', '`']) {
            return None;
        }
        below.map_or(Some(word.into()), |below| Some(home()?.join(below)))
    }
}

fn ends_command(word: &str) -> bool {
    ["&&", "||", "|", "&", "then", "else"].contains(&word) || word.ends_with(';')
}

fn file_name(word: &str) -> &str {
    word.rsplit(SEPARATORS).next().unwrap_or(word)
}

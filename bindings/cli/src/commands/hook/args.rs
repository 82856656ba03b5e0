//! The hook's command line. It is read by hand: clap takes time, and exits 2, which blocks an agent.

use std::{ffi::OsString, path::PathBuf};

use presence_harness::__private::{Adapter, find, names};

use crate::commands::flags::StoreArg;

/// The other words of a command line that runs the hook; none for another command, or for help.
pub fn arguments(mut words: Vec<OsString>) -> Option<Vec<OsString>> {
    let at = match words.first()?.as_encoded_bytes() {
        b"--store" => 2,
        first => usize::from(first.starts_with(b"--store=")),
    };
    let wants_help = matches!(words.get(at + 1..)?, [only] if only == "--help" || only == "-h");
    (words.remove(at) == "hook" && !wants_help).then_some(words)
}

#[derive(Default)]
pub struct CommandLine {
    pub adapter: Option<&'static Adapter>,
    pub event: Option<String>,
    /// The JSON that Codex's `notify` passes as the last argument.
    pub payload: Option<Vec<u8>>,
    pub store: StoreArg,
    pub cwd: Option<PathBuf>,
    /// The first thing wrong. The rest is still read, to learn where to note it.
    pub fault: Option<String>,
}

impl CommandLine {
    pub fn parse(words: Vec<OsString>) -> Self {
        let mut args = Self::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if let Err(fault) = args.take(word, &mut words) {
                args.fault.get_or_insert(fault);
            }
        }
        args
    }

    fn take(
        &mut self,
        word: OsString,
        rest: &mut impl Iterator<Item = OsString>,
    ) -> Result<(), String> {
        let text = word.to_string_lossy();
        if text.starts_with('-') {
            let (flag, value) = text.split_once('=').map_or((&*text, None), |(a, b)| (a, Some(b)));
            let slot = match flag {
                "--" => return Ok(()),
                "--store" => &mut self.store.store,
                "--cwd" => &mut self.cwd,
                _ => return Err(format!("unknown flag {}", shown(flag))),
            };
            let value = value.map(OsString::from).or_else(|| rest.next());
            *slot = Some(value.ok_or(format!("{flag} needs a folder"))?.into());
        } else if self.adapter.is_none() {
            self.adapter = find(&text).ok();
            self.adapter.ok_or_else(|| format!("unknown harness {}; {}", shown(&text), usage()))?;
        } else if text.trim_start().starts_with('{') {
            self.payload = Some(word.into_encoded_bytes());
        } else if self.event.is_none() {
            self.event = Some(text.into_owned());
        } else {
            return Err("too many arguments".into());
        }
        Ok(())
    }

    /// The command as far as it was understood, to head a failure's note.
    pub fn summary(&self) -> String {
        let words =
            [Some("hook"), self.adapter.map(|it| it.name), self.event.as_deref().map(shown)];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

pub fn usage() -> String {
    format!("HARNESS must be one of {}", names().join(", "))
}

/// An argument may be a misplaced payload, so only one that looks like a name is repeated.
fn shown(word: &str) -> &str {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if word.len() <= 32 && word.bytes().all(plain) { word } else { "(not shown)" }
}

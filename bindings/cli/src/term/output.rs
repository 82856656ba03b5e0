//! Writing to stdout and stderr, so that users' text stays text.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Write},
};

use presence_host::Error;
use serde::Serialize;

use crate::failure::{Failure, Outcome};

/// Writes `text` to stdout as it is. A closed pipe stops the command quietly, with exit code 0.
pub fn print(text: impl AsRef<[u8]>) -> Outcome {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()).map_err(|error| {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::unheard(),
            _ => Failure::new(format_args!("cannot write the output: {error}")),
        }
    })
}

/// Writes one line to stdout. Pass users' text through [`safe`] first.
pub fn print_line(line: impl Display) -> Outcome {
    print(format!("{line}\n"))
}

/// Writes a document as one line of JSON, with all that could steer a terminal escaped.
pub fn print_json(document: &impl Serialize) -> Outcome {
    let text = serde_json::to_string(document).map_err(Failure::new)?;
    print_line(replace_unsafe(&text, |c| format!("\\u{:04x}", u32::from(c))))
}

/// Writes one line to stderr, made safe.
pub fn warn(message: impl Display) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "presence: {}", safe(&message.to_string()));
}

/// Says why a command that follows the table has gone quiet.
pub fn warn_of_outage(error: &Error) {
    warn(format_args!("waiting for the store: {error}"));
}

/// Text that stays on its line and cannot steer a terminal or reorder what follows it.
pub fn safe(text: &str) -> Cow<'_, str> {
    replace_unsafe(text, |c| if c.is_whitespace() { " " } else { "\u{fffd}" }.to_owned())
}

fn replace_unsafe(text: &str, replacement: impl Fn(char) -> String) -> Cow<'_, str> {
    // Controls, line separators and the marks that change the direction of text.
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { out.push_str(&replacement(c)) } else { out.push(c) }
    }
    out.into()
}

//! `presence validate`.

use std::path::{Path, PathBuf};

use presence_host::{BodyKind, Fault};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::flags::{DialectArg, JsonArg, named};
use crate::{
    body_file::{self, BodyFile, BodyText},
    failure::{Failure, Outcome},
    term::{
        describe,
        output::{print_json, safe, warn},
        screen::{self, BAD, BOLD, DIM, GOOD, Line, PLAIN},
    },
};

/// Once a file has this many, its remaining bodies are not checked.
const MAX_FAULTS: usize = 10_000;
/// How many characters of a long line are shown on each side of a fault.
const CONTEXT: usize = 44;

const EXAMPLES: &str = "\
Examples:
  presence validate report.json
  presence validate --kind end --json - < end.json

A file holds one JSON body or several (JSON Lines), in UTF-8 or UTF-16. Any fault gives exit code 1.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The files to check; - is stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What the bodies are meant to be
    #[arg(long, default_value = "report", value_parser = named(BodyKind::ALL, BodyKind::as_str))]
    kind: BodyKind,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
}

#[derive(Serialize)]
struct Validation {
    valid: bool,
    files: Vec<Checked>,
}

#[derive(Default, Serialize)]
struct Checked {
    file: String,
    valid: bool,
    /// How many bodies were checked.
    bodies: usize,
    faults: Vec<Fault>,
    warnings: Vec<String>,
    /// Why the file, or the rest of it, was not checked.
    error: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    let mut validation = Validation { valid: true, files: Vec::new() };
    // A closed pipe must not turn a fault into exit code 0, so checking goes on without output.
    let mut printed = Ok(());
    for path in &args.files {
        let (checked, lines) = args.check(path);
        validation.valid &= checked.valid;
        if args.json.json {
            validation.files.push(checked);
        } else {
            checked.warnings.iter().for_each(warn);
            printed = printed.and_then(|()| screen::show(&lines));
            checked.error.iter().for_each(warn);
        }
    }
    if args.json.json {
        printed = print_json(&validation);
    }
    if validation.valid { printed } else { Err(Failure::reported()) }
}

impl Args {
    fn check(&self, path: &Path) -> (Checked, Vec<Line>) {
        let mut checked = Checked { file: body_file::name(path), ..Checked::default() };
        let mut lines = Vec::new();
        let input = match BodyFile::read(path) {
            Ok(input) => input,
            Err(error) => return (Checked { error: Some(error), ..checked }, lines),
        };
        for body in input.bodies() {
            if checked.faults.len() >= MAX_FAULTS {
                checked.error =
                    Some(format!("{}: too many faults; the rest is unchecked", input.name));
                break;
            }
            let faults = body.faults(self.kind, self.dialect.dialect);
            if !self.json.json {
                lines.extend(draw(&input, &body, &faults));
            }
            checked.faults.extend(faults);
            checked.bodies += 1;
        }
        checked.valid = checked.faults.is_empty();
        let (style, verdict) = if checked.valid {
            (GOOD, describe::count(checked.bodies, &format!("valid {}", self.kind)))
        } else {
            (BAD, describe::count(checked.faults.len(), "fault"))
        };
        lines.push(Line::plain(format!("{}: ", input.name)).and(style, verdict));
        (Checked { warnings: input.warnings, ..checked }, lines)
    }
}

/// Each fault with its line and a caret.
fn draw(input: &BodyFile, body: &BodyText<'_>, faults: &[Fault]) -> Vec<Line> {
    let last = faults.iter().map(|fault| fault.offset - body.start.offset).max().unwrap_or(0);
    let chars: Vec<char> = body.text.chars().take(last + CONTEXT + 1).collect();
    let mut lines = Vec::new();
    for fault in faults {
        let (before, after) = chars.split_at((fault.offset - body.start.offset).min(chars.len()));
        let before: String = excerpt(before.iter().rev()).into_iter().rev().collect();
        let after: String = excerpt(after.iter()).into_iter().collect();
        let number = format!("{:>4}", fault.line);
        let indent = " ".repeat(safe(&before).width());
        lines.extend([
            Line::new(BOLD, format!("{}: ", input.place(fault)))
                .and(BAD, format!("error[{}]: ", fault.code))
                .and(PLAIN, &fault.message),
            Line::new(DIM, format!("{number} | ")).and(PLAIN, before + &after),
            Line::new(DIM, format!("{} | {indent}", " ".repeat(number.len()))).and(BAD, "^"),
        ]);
    }
    lines
}

/// The characters up to the end of the line, or the nearest of them and `…`.
fn excerpt<'a>(chars: impl Iterator<Item = &'a char>) -> Vec<char> {
    let line = chars.copied().take_while(|c| !matches!(c, '\n' | '\r'));
    line.take(CONTEXT + 1)
        .enumerate()
        .map(|(index, c)| if index == CONTEXT { '…' } else { c })
        .collect()
}

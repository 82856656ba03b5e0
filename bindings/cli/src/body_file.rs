//! Files of JSON bodies, as people save them: any Unicode encoding, one body or several.

use std::{
    fs::File,
    io::{self, Read},
    ops::Range,
    path::Path,
};

use presence_host::{BodyKind, Dialect, Fault, diagnose};
use serde::de::IgnoredAny;

const MAX_BYTES: usize = 8 << 20;
const MAX_BODIES: usize = 10_000;
const BREAKS: [char; 2] = ['\n', '\r'];

pub struct BodyFile {
    pub name: String,
    text: String,
    /// What was read differently from how it may have been meant.
    pub warnings: Vec<String>,
    spans: Vec<Range<usize>>,
}

impl BodyFile {
    /// Reads a file, or stdin for `-`. The error is a message that names the file.
    pub fn read(path: &Path) -> Result<Self, String> {
        let name = name(path);
        let refuse = |problem: String| format!("{name}: {problem}");
        let bytes = read_bounded(path, MAX_BYTES)
            .map_err(|error| refuse(format!("cannot read it: {error}")))?;
        if bytes.len() > MAX_BYTES {
            return Err(refuse(format!("it is too large: the limit is {} MiB", MAX_BYTES >> 20)));
        }
        let (text, damaged) = decode(&bytes);
        let warnings = Vec::from_iter(damaged.map(|encoding| {
            let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            let Position { line, column, .. } = Position::START.after(before);
            format!(
                "{name}:{line}:{column}: warning: bytes that are not {encoding} are read as U+FFFD; \
                 if the file is in Windows-1252 or another old encoding, save it as UTF-8"
            )
        }));
        let spans = split(&text);
        if spans.len() > MAX_BODIES {
            return Err(refuse(format!("it is too large: the limit is {MAX_BODIES} bodies")));
        }
        Ok(Self { name, text, warnings, spans })
    }

    /// At least one, since an empty file is a faulty body.
    pub fn bodies(&self) -> impl ExactSizeIterator<Item = BodyText<'_>> {
        let (mut start, mut counted) = (Position::START, 0);
        self.spans.iter().map(move |span| {
            (start, counted) = (start.after(&self.text[counted..span.start]), span.start);
            BodyText { text: &self.text[span.clone()], start }
        })
    }

    /// Such as `report.json:3:14`.
    pub fn place(&self, fault: &Fault) -> String {
        format!("{}:{}:{}", self.name, fault.line, fault.column)
    }
}

pub fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

pub struct BodyText<'a> {
    pub text: &'a str,
    pub start: Position,
}

impl BodyText<'_> {
    /// Its faults, placed in the whole file.
    pub fn faults(&self, kind: BodyKind, dialect: Dialect) -> Vec<Fault> {
        let mut faults = diagnose(self.text, kind, dialect);
        for fault in &mut faults {
            fault.column += if fault.line == 1 { self.start.column - 1 } else { 0 };
            fault.line += self.start.line - 1;
            fault.offset += self.start.offset;
        }
        faults
    }
}

/// A place in a file, counted as a [`Fault`] counts.
#[derive(Clone, Copy)]
pub struct Position {
    line: usize,
    column: usize,
    pub offset: usize,
}

impl Position {
    const START: Self = Self { line: 1, column: 1, offset: 0 };

    fn after(mut self, text: &str) -> Self {
        for (at, c) in text.char_indices() {
            let ends_line = c == '\n' || (c == '\r' && !text[at + 1..].starts_with('\n'));
            self.line += usize::from(ends_line);
            self.column = if ends_line { 1 } else { self.column + 1 };
            self.offset += 1;
        }
        self
    }
}

/// A small file of plain text, or stdin for `-`. The error is a message that names the file.
pub fn read_text(path: &Path, most: usize) -> Result<String, String> {
    let refuse = |problem: String| format!("{}: {problem}", name(path));
    let bytes = read_bounded(path, most).map_err(|it| refuse(format!("cannot read it: {it}")))?;
    match decode(&bytes) {
        _ if bytes.len() > most => {
            Err(refuse(format!("it is too large: the limit is {} KiB", most >> 10)))
        }
        (_, Some(encoding)) => Err(refuse(format!("it is not {encoding} text"))),
        (text, None) => Ok(text),
    }
}

fn read_bounded(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(most as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text without its byte order mark, and its encoding's name if some bytes break that.
fn decode(bytes: &[u8]) -> (String, Option<&'static str>) {
    // JSON starts with an ASCII character, so without a mark the zero bytes tell the encoding.
    let (encoding, (mut text, intact)) = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [1..=0x7f, 0, 0, 0, ..] => {
            ("UTF-32", utf32(bytes, u32::from_le_bytes))
        }
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..=0x7f, ..] => {
            ("UTF-32", utf32(bytes, u32::from_be_bytes))
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => ("UTF-16", utf16(bytes, u16::from_le_bytes)),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => ("UTF-16", utf16(bytes, u16::from_be_bytes)),
        _ => ("UTF-8", (String::from_utf8_lossy(bytes).into(), str::from_utf8(bytes).is_ok())),
    };
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    (text, (!intact).then_some(encoding))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let (units, rest) = bytes.as_chunks();
    lossy(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok), rest)
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> (String, bool) {
    let (units, rest) = bytes.as_chunks();
    lossy(units.iter().copied().map(unit).map(char::from_u32), rest)
}

fn lossy(chars: impl Iterator<Item = Option<char>>, rest: &[u8]) -> (String, bool) {
    let mut intact = true;
    let chars = chars.chain((!rest.is_empty()).then_some(None)).inspect(|c| intact &= c.is_some());
    (chars.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(), intact)
}

/// Where each body stands. Bodies follow one another, on one line each or on several.
fn split(text: &str) -> Vec<Range<usize>> {
    // Files that were joined with `cat` each bring their byte order mark.
    let is_gap = |c| matches!(c, ' ' | '\t' | '\n' | '\r' | '\u{feff}');
    let skip_gap = |at: usize| text.len() - text[at..].trim_start_matches(is_gap).len();
    let is_boundary = |at: usize| matches!(text.as_bytes().get(skip_gap(at)), None | Some(b'{'));
    let mut spans = Vec::new();
    let mut start = skip_gap(0);
    while (start < text.len() || spans.is_empty()) && spans.len() <= MAX_BODIES {
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        let whole = values.next().is_some_and(|value| value.is_ok());
        let mut end = if whole { start + values.byte_offset() } else { start };
        if !whole || !is_boundary(end) {
            // A broken line of JSON Lines ends with that line; any other fault takes the rest.
            let line_end = text[end..].find(BREAKS).map_or(text.len(), |length| end + length);
            end = if is_boundary(line_end) { line_end } else { text.len() };
        }
        spans.push(start..end);
        start = skip_gap(end);
    }
    spans
}

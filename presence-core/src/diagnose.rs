//! Every fault of a body, placed in its text.

use crate::{
    BodyKind, Code, Dialect, Error, Fault,
    json::{Json, decode},
    limits::MAX_BODY_BYTES,
    validate::{Finding, findings},
};

/// Lists every fault in a body's text; a valid body has none. The first is the one that
/// validation gives. Text that is not JSON has one fault, where reading stopped.
pub fn diagnose(text: impl AsRef<[u8]>, kind: BodyKind, dialect: Dialect) -> Vec<Fault> {
    let whole = |error, at| vec![Finding { error, pointer: String::new(), at }];
    let text = match decode(text.as_ref(), MAX_BODY_BYTES) {
        Ok(text) => text,
        Err(error) => return place(whole(error, 0), ""),
    };
    let found = match Json::parse_text(&text) {
        Ok(json) => findings(json.root(), kind, dialect),
        Err(syntax) => whole(Error::new(Code::InvalidJson, None, syntax.message()), syntax.at),
    };
    place(found, &text)
}

fn place(findings: Vec<Finding>, text: &str) -> Vec<Fault> {
    let locator = Locator::new(text);
    let fault = |Finding { error, pointer, at }| {
        let Place { line, column, offset } = locator.find(at);
        let (field, message) = (error.field().map(str::to_owned), error.message().to_owned());
        Fault { code: error.code(), field, pointer, line, column, offset, message }
    };
    findings.into_iter().map(fault).collect()
}

pub(crate) struct Place {
    pub line: usize,
    pub column: usize,
    pub offset: usize,
}

/// Turns byte offsets into places. LF, CRLF and a lone CR each end a line.
pub(crate) struct Locator<'a> {
    text: &'a str,
    /// Where each line starts, in bytes and in code points.
    lines: Vec<(usize, usize)>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lines = vec![(0, 0)];
        for (offset, (at, c)) in text.char_indices().enumerate() {
            if c == '\n' || (c == '\r' && !text[at + 1..].starts_with('\n')) {
                lines.push((at + 1, offset + 1));
            }
        }
        Self { text, lines }
    }

    pub fn find(&self, at: usize) -> Place {
        let line = self.lines.partition_point(|&(start, _)| start <= at);
        let (start, offset) = self.lines[line - 1];
        let before = self.text[start..at].chars().count();
        Place { line, column: before + 1, offset: offset + before }
    }
}

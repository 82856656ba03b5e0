//! Reads RFC 8259 text without recursion.

use std::borrow::Cow;

use super::{Json, Kind, Node, too_large};
use crate::{Code, Error, Result, body::place::Locator};

/// Marks the outermost container, which has no parent.
const TOP: u32 = u32::MAX;

pub(crate) fn decode(bytes: &[u8], limit: usize) -> Result<Cow<'_, str>> {
    let limit = limit.min(TOP as usize / 4);
    if bytes.len() > limit {
        return Err(too_large(limit));
    }
    // A byte order mark, or the zero bytes beside the first two ASCII characters.
    if let [0xff, 0xfe, ..]
    | [0xfe, 0xff, ..]
    | [0, 0, 0xfe, 0xff, ..]
    | [1..=0x7f, 0, _, 0, ..]
    | [0, _, 0, 1..=0x7f, ..] = bytes
    {
        let message = "the body is UTF-16 or UTF-32 text; it must be UTF-8";
        return Err(Error::new(Code::InvalidJson, None, message));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // The strict check is several times faster than the lossy one.
    Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
}

#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub at: usize,
    problem: &'static str,
}

impl SyntaxError {
    pub fn message(&self) -> String {
        format!("the body is not valid JSON: {}", self.problem)
    }

    pub(super) fn in_text(&self, text: &str) -> Error {
        let place = Locator::new(text).find(self.at);
        let message = format!("{} (line {}, column {})", self.message(), place.line, place.column);
        Error::new(Code::InvalidJson, None, message)
    }
}

type Parsed<T> = Result<T, SyntaxError>;

impl<'a> Json<'a> {
    pub(crate) fn parse_text(text: &'a str) -> Parsed<Self> {
        let mut parser = Parser { text, at: 0, nodes: Vec::with_capacity(64), open: TOP };
        loop {
            if parser.value()? && parser.finish_value()? {
                return Ok(Self { nodes: parser.nodes });
            }
        }
    }
}

/// How many bytes come before a quote, a backslash or a control character, eight at a time.
#[inline]
pub(crate) fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    // Sets the top bit of the first byte under `limit`, and of none before it.
    let under = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| under(word ^ (ONES * u64::from(byte)), 1);
    let (words, tail) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let found = (under(word, 0x20) | equal(word, b'"') | equal(word, b'\\')) & (ONES << 7);
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    let plain = tail.iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\'));
    words.len() * 8 + plain.count()
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    nodes: Vec<Node<'a>>,
    /// The innermost open container. Until it closes, its `span` holds its parent's index.
    open: u32,
}

impl<'a> Parser<'a> {
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(wanted.as_bytes());
        self.at += if found { wanted.len() } else { 0 };
        found
    }

    fn skip_space(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.byte() {
            self.at += 1;
        }
        self.byte()
    }

    /// Names the habit behind a common mistake, else what was `expected`.
    #[cold]
    fn fail<T>(&self, expected: &'static str) -> Parsed<T> {
        let problem = match self.text[self.at..].chars().next() {
            None if self.nodes.is_empty() => "it is empty",
            None => "it ends too early",
            Some('/' | '#') => "comments are not allowed",
            Some('`') => "backticks, as in a Markdown code fence, are not allowed",
            Some('\'') => "strings take double quotes, not single quotes",
            Some('“' | '”' | '‘' | '’' | '„') => {
                "strings take straight double quotes, not curly ones"
            }
            Some('\u{feff}') => "a byte order mark may stand only at the very start",
            Some(c) if c.is_whitespace() => {
                "a no-break or other special space stands between values"
            }
            Some(c) if c.is_control() => "a control character stands between values",
            Some(_) => expected,
        };
        Err(SyntaxError { at: self.at, problem })
    }

    /// Reads a value, or only the start of a container that has contents (false).
    fn value(&mut self) -> Parsed<bool> {
        let first = self.skip_space();
        let at = self.at as u32;
        let kind = match first {
            Some(b'"') => return self.string().map(|()| true),
            Some(bracket @ (b'{' | b'[')) => return self.container(bracket),
            Some(b'-' | b'0'..=b'9') => Kind::Number(self.number()?.into()),
            _ if self.eat("null") => Kind::Null,
            _ if self.eat("true") => Kind::Bool(true),
            _ if self.eat("false") => Kind::Bool(false),
            _ => return self.fail("expected a string, number, object, array, true, false or null"),
        };
        self.nodes.push(Node { kind, at, span: 1 });
        Ok(true)
    }

    fn container(&mut self, bracket: u8) -> Parsed<bool> {
        let (kind, closer) =
            if bracket == b'{' { (Kind::Object, b'}') } else { (Kind::Array, b']') };
        let at = self.at as u32;
        self.at += 1;
        if self.skip_space() == Some(closer) {
            self.at += 1;
            self.nodes.push(Node { kind, at, span: 1 });
            return Ok(true);
        }
        let parent = std::mem::replace(&mut self.open, self.nodes.len() as u32);
        self.nodes.push(Node { kind, at, span: parent });
        if bracket == b'{' {
            self.key()?;
        }
        Ok(false)
    }

    fn key(&mut self) -> Parsed<()> {
        if self.byte() != Some(b'"') {
            return self.fail("expected a key in double quotes");
        }
        self.string()?;
        self.skip_space();
        if self.eat(":") { Ok(()) } else { self.fail("expected a colon after the key") }
    }

    /// Moves on to the next value, closing containers on the way. True at the document's end.
    fn finish_value(&mut self) -> Parsed<bool> {
        while self.open != TOP {
            let index = self.open as usize;
            let in_object = matches!(self.nodes[index].kind, Kind::Object);
            let closer = if in_object { b'}' } else { b']' };
            match self.skip_space() {
                Some(b',') => {
                    let comma = self.at;
                    self.at += 1;
                    if self.skip_space() == Some(closer) {
                        return Err(SyntaxError {
                            at: comma,
                            problem: "trailing commas are not allowed",
                        });
                    }
                    if in_object {
                        self.key()?;
                    }
                    return Ok(false);
                }
                Some(byte) if byte == closer => {
                    self.at += 1;
                    let span = (self.nodes.len() - index) as u32;
                    self.open = std::mem::replace(&mut self.nodes[index].span, span);
                }
                _ if in_object => return self.fail("expected a comma or }"),
                _ => return self.fail("expected a comma or ]"),
            }
        }
        match self.skip_space() {
            None => Ok(true),
            Some(_) => self.fail("more text follows the end of the value"),
        }
    }

    fn number(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            let _ = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        Ok(&self.text[start..self.at])
    }

    fn digits(&mut self) -> Parsed<()> {
        let count = self.text[self.at..].bytes().take_while(u8::is_ascii_digit).count();
        self.at += count;
        if count == 0 { self.fail("expected a digit") } else { Ok(()) }
    }

    /// Adds the node itself: handing the text back through a `Result` took a tenth of a report.
    fn string(&mut self) -> Parsed<()> {
        let quote = self.at;
        self.at += 1;
        let run = self.plain_run();
        let node = |text| Node { kind: Kind::String(text), at: quote as u32, span: 1 };
        if self.eat("\"") {
            self.nodes.push(node(Cow::Borrowed(run)));
        } else {
            let text = self.escaped_string(quote, run)?;
            self.nodes.push(node(Cow::Owned(text)));
        }
        Ok(())
    }

    /// The text up to the next quote, backslash or control character.
    #[inline(always)]
    fn plain_run(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let length = plain_length(rest.as_bytes());
        self.at += length;
        &rest[..length]
    }

    #[cold]
    fn escaped_string(&mut self, quote: usize, start: &str) -> Parsed<String> {
        let mut text = start.to_owned();
        while !self.eat("\"") {
            let (at, problem) = match self.byte() {
                Some(b'\\') => {
                    text.push(self.escape()?);
                    text.push_str(self.plain_run());
                    continue;
                }
                None => (quote, "it ends inside this string"),
                Some(b'\n' | b'\r') => {
                    (self.at, "a line break stands in a string; close it or write \\n")
                }
                Some(_) => {
                    (self.at, "a tab or other control character in a string must be escaped")
                }
            };
            return Err(SyntaxError { at, problem });
        }
        Ok(text)
    }

    fn escape(&mut self) -> Parsed<char> {
        if let Some(unit) = self.code_unit() {
            self.at += 6;
            let units = [unit, self.code_unit().unwrap_or_default()];
            let decoded = char::decode_utf16(units).next().and_then(Result::ok);
            let decoded = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            self.at += 6 * (decoded.len_utf16() - 1);
            return Ok(decoded);
        }
        let decoded = match self.text.as_bytes().get(self.at + 1) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => {
                let problem = "unknown escape; a backslash itself is written \\\\";
                return Err(SyntaxError { at: self.at, problem });
            }
        };
        self.at += 2;
        Ok(decoded)
    }

    /// The value of the `\uXXXX` that stands here, if one does.
    fn code_unit(&self) -> Option<u16> {
        let hex = self.text.get(self.at..self.at + 6)?.strip_prefix("\\u")?;
        hex.chars().try_fold(0, |unit, c| Some(unit * 16 + c.to_digit(16)? as u16))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_plain_run_ends_at_each_special_byte_in_each_place() {
        for (byte, filler) in (0..=255).flat_map(|byte| [b' ', b'#', 0xff].map(|it| (byte, it))) {
            for place in 0..19 {
                let mut bytes = [filler; 19];
                bytes[place] = byte;
                let special = byte < 0x20 || byte == b'"' || byte == b'\\';
                assert_eq!(super::plain_length(&bytes), if special { place } else { 19 });
            }
        }
    }
}

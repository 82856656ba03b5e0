//! The syntax of git's configuration files.

use std::path::Path;

use super::files;

const MAX_BYTES: u64 = 4 << 20;
/// Every entry carries its section's name, so a long one would multiply the file's size.
const MAX_SECTION_BYTES: usize = 4_096;

/// One `key = value` line.
#[derive(Debug, PartialEq, Eq)]
pub struct Assignment {
    /// `section.key` or `section.subsection.key`; only the subsection keeps its case.
    pub name: Vec<u8>,
    /// None for a key without `=`, which means true.
    pub value: Option<Vec<u8>>,
}

impl Assignment {
    /// The subsection, if the name is `prefix`, a subsection and `suffix`.
    pub(super) fn between(&self, prefix: &str, suffix: &str) -> Option<&[u8]> {
        self.name.strip_prefix(prefix.as_bytes())?.strip_suffix(suffix.as_bytes())
    }

    pub(super) fn is_true(&self) -> bool {
        let no = ["", "0", "false", "no", "off"];
        self.value
            .as_ref()
            .is_none_or(|v| !no.iter().any(|no| v.eq_ignore_ascii_case(no.as_bytes())))
    }
}

/// A configuration file's bytes; none if it is missing, huge or not a regular file.
pub(super) fn read(path: &Path) -> Vec<u8> {
    files::read(path, MAX_BYTES).unwrap_or_default()
}

/// The entries of a file, up to its first syntax error.
pub fn entries(bytes: &[u8]) -> impl Iterator<Item = Assignment> {
    let mut parser = ConfigParser { rest: files::without_bom(bytes), section: Vec::new() };
    std::iter::from_fn(move || parser.entry()).fuse()
}

struct ConfigParser<'a> {
    rest: &'a [u8],
    section: Vec<u8>,
}

impl<'a> ConfigParser<'a> {
    /// The next byte. CRLF and the end of the file both read as a newline.
    fn byte(&mut self) -> u8 {
        let (byte, rest) = match self.rest {
            [] => return b'\n',
            [b'\r', b'\n', rest @ ..] => (b'\n', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        self.rest = rest;
        byte
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let end = self.rest.iter().position(|byte| !wanted(*byte)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn skip_comment(&mut self) {
        self.take_while(|byte| byte != b'\n');
    }

    fn entry(&mut self) -> Option<Assignment> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.rest.first()? {
                b'#' | b';' => self.skip_comment(),
                b'[' => self.section = self.header().filter(|s| s.len() <= MAX_SECTION_BYTES)?,
                first if first.is_ascii_alphabetic() => break,
                _ => return None,
            }
        }
        let key = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let mut name = [&self.section[..], b".", key].concat();
        name[self.section.len()..].make_ascii_lowercase();
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
        match self.byte() {
            b'\n' => Some(Assignment { name, value: None }),
            b'=' => Some(Assignment { name, value: Some(self.value()?) }),
            _ => None,
        }
    }

    /// `[section]`, `[section "subsection"]` or the older `[section.subsection]`.
    fn header(&mut self) -> Option<Vec<u8>> {
        self.byte();
        let mut name = self
            .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.'))
            .to_ascii_lowercase();
        if !self.take_while(|byte| matches!(byte, b' ' | b'\t')).is_empty() {
            (self.byte() == b'"').then_some(())?;
            name.push(b'.');
            loop {
                let byte = match self.byte() {
                    b'"' => break,
                    b'\\' => self.byte(),
                    byte => byte,
                };
                name.push((byte != b'\n').then_some(byte)?);
            }
        }
        (self.byte() == b']').then_some(name)
    }

    fn value(&mut self) -> Option<Vec<u8>> {
        let (mut value, mut quoted) = (Vec::new(), false);
        // The length without trailing unquoted spaces.
        let mut end = 0;
        loop {
            match self.byte() {
                b'\n' => break,
                b'#' | b';' if !quoted => {
                    self.skip_comment();
                    break;
                }
                space @ (b' ' | b'\t' | b'\r') if !quoted => {
                    value.extend((!value.is_empty()).then_some(space));
                    continue;
                }
                b'"' => quoted = !quoted,
                b'\\' => match self.byte() {
                    b'\n' => {}
                    b'n' => value.push(b'\n'),
                    b't' => value.push(b'\t'),
                    b'b' => value.push(0x08),
                    byte @ (b'\\' | b'"') => value.push(byte),
                    _ => return None,
                },
                byte => value.push(byte),
            }
            end = value.len();
        }
        value.truncate(end);
        (!quoted).then_some(value)
    }
}

//! Reads one JSON object from a stream of any length, in bounded memory.

use memchr::arch::all::memchr::Two;
use presence_core::{
    __private::json::{Json, Kind, Value},
    Code, Error, Result,
};

/// A top-level value that grows past this reads as `null`: no mapping needs so large a one.
const MAX_VALUE_BYTES: usize = 256 << 10;
const MAX_KEPT_BYTES: usize = 4 << 20;

/// Takes a stream piece by piece and knows where the object ends, so nobody waits for EOF.
#[derive(Default)]
pub struct Collector {
    kept: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// Where in `kept` the current top-level value starts.
    value_start: Option<usize>,
    dropping: bool,
    done: bool,
}

impl Collector {
    /// Adds bytes. True once more of them would change nothing.
    pub fn push(&mut self, mut bytes: &[u8]) -> bool {
        while !self.done && !bytes.is_empty() {
            let plain = if self.in_string && !self.escaped {
                // `memchr2` first asks what the processor can do, which is slow in a virtual machine.
                Two::new(b'"', b'\\').find(bytes).unwrap_or(bytes.len())
            } else {
                0
            };
            let (piece, rest) = bytes.split_at(plain.max(1));
            if plain == 0 {
                self.track(piece[0]);
            }
            self.keep(piece);
            bytes = rest;
        }
        self.done
    }

    /// Whether the bytes that now arrive belong to a value that is too large to keep.
    pub fn is_dropping(&self) -> bool {
        self.dropping
    }

    /// The object. One that stops inside a dropped value gives the members that came before.
    pub fn finish(&mut self) -> Result<Payload<'_>> {
        // Reading stopped at the first byte, so the reader would blame a fault that is not there.
        if self.done && self.depth == 0 {
            return Err(refusal(Code::InvalidJson, "is not a JSON object, or not valid JSON"));
        }
        if std::mem::take(&mut self.dropping) {
            self.kept.push(b'}');
        }
        // The reader's messages give a place and never quote the text.
        let json = Json::parse(&self.kept, MAX_KEPT_BYTES).map_err(|error| {
            refusal(error.code(), &error.message().replacen("the body ", "", 1))
        })?;
        Ok(Payload(json))
    }

    fn track(&mut self, byte: u8) {
        if self.in_string {
            self.in_string = self.escaped || byte != b'"';
            self.escaped = !self.escaped && byte == b'\\';
            return;
        }
        match (byte, self.depth) {
            (b'{', _) | (b'[', 1..) => self.depth += 1,
            // White space and a byte order mark may lead; nothing else can start an object.
            (b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf, 0) => {}
            (_, 0) => self.done = true,
            (b'"', _) => self.in_string = true,
            (b':', 1) if self.value_start.is_none() => self.value_start = Some(self.kept.len() + 1),
            (b',' | b'}' | b']', 1) => {
                (self.value_start, self.dropping) = (None, false);
                self.done = byte != b',';
            }
            (b'}' | b']', _) => self.depth -= 1,
            _ => {}
        }
    }

    fn keep(&mut self, piece: &[u8]) {
        if self.dropping {
            return;
        }
        self.kept.extend_from_slice(piece);
        if let Some(start) = self.value_start
            && self.kept.len() - start > MAX_VALUE_BYTES
        {
            self.kept.truncate(start);
            self.kept.extend_from_slice(b"null");
            self.dropping = true;
        }
        self.done |= self.kept.len() > MAX_KEPT_BYTES;
    }
}

fn refusal(code: Code, problem: &str) -> Error {
    Error::new(code, Some("payload"), format!("the payload {problem}"))
}

/// What a harness tells its hook.
pub struct Payload<'a>(Json<'a>);

impl Payload<'_> {
    pub(crate) fn get(&self, key: &str) -> Option<Value<'_>> {
        self.0.root().get(key)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(crate) fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| *value.kind() == Kind::Bool(true))
    }

    /// The first of these members that is a string and not empty.
    pub(crate) fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().filter_map(|key| self.get(key)?.as_str()).find(|text| !text.is_empty())
    }

    /// That member's text, or an empty one, to match on.
    pub(crate) fn word(&self, key: &str) -> &str {
        self.text(&[key]).unwrap_or_default()
    }
}

//! Git's refs, loose and packed.

use std::{
    cmp::Ordering,
    fs,
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
};

use super::files::{self, LINE_BYTES};

const MAX_SCANNED_BYTES: u64 = 64 << 20;

/// The contents of a ref's file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reference {
    /// The full name of another ref. It is safe to use as a relative path.
    Symbolic(Vec<u8>),
    /// A SHA-1 or SHA-256 id in lower-case hex.
    Commit(String),
}

impl Reference {
    /// Parses `HEAD` or a loose ref.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        match bytes.strip_prefix(b"ref:") {
            Some(name) => Self::symbolic(name.trim_ascii()),
            None => commit_id(bytes.split(u8::is_ascii_whitespace).next()?).map(Self::Commit),
        }
    }

    fn symbolic(name: &[u8]) -> Option<Self> {
        let valid = name.starts_with(b"refs/")
            && !name.ends_with(b"/")
            && !name.windows(2).any(|pair| pair == b"..")
            && !name.iter().any(u8::is_ascii_control);
        valid.then(|| Self::Symbolic(name.into()))
    }

    pub(super) fn read(path: &Path) -> Option<Self> {
        match fs::read_link(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
            // The form that `core.preferSymlinkRefs` writes.
            Ok(target) if target.starts_with("refs") => {
                return Self::symbolic(target.as_os_str().as_encoded_bytes());
            }
            _ => {}
        }
        Self::parse(&files::read(path, LINE_BYTES)?)
    }
}

pub(super) fn commit_id(hex: &[u8]) -> Option<String> {
    let valid = matches!(hex.len(), 40 | 64) && hex.iter().all(u8::is_ascii_hexdigit);
    valid.then(|| String::from_utf8_lossy(hex).to_ascii_lowercase())
}

/// Looks a ref up in a `packed-refs` file of `length` bytes, by bisection if it says it is sorted.
pub fn find_packed(file: impl Read + Seek, length: u64, name: &[u8]) -> Option<String> {
    const BLOCK: usize = 4_096;
    let mut packed =
        Packed { reader: BufReader::with_capacity(BLOCK, file), line: Vec::new(), at: 0 };
    packed.next_line()?;
    let sorted = packed.line.starts_with(b"# pack-refs with:")
        && packed.line.split(u8::is_ascii_whitespace).any(|word| word == b"sorted");
    // The wanted line never starts before `low`, which is the start of a line.
    let (mut low, mut high) = (0, length);
    while sorted && high > low + BLOCK as u64 {
        let middle = low.midpoint(high);
        packed.seek(middle)?;
        packed.next_line();
        match packed.next_ref(middle + LINE_BYTES) {
            Some((_, found)) if found < name => low = packed.at,
            _ => high = middle,
        }
    }
    packed.seek(low)?;
    loop {
        let (id, found) = packed.next_ref(low + MAX_SCANNED_BYTES)?;
        match found.cmp(name) {
            Ordering::Equal => return commit_id(id),
            Ordering::Greater if sorted => return None,
            _ => {}
        }
    }
}

struct Packed<R> {
    reader: BufReader<R>,
    line: Vec<u8>,
    at: u64,
}

impl<R: Read + Seek> Packed<R> {
    fn seek(&mut self, to: u64) -> Option<()> {
        let from = std::mem::replace(&mut self.at, to);
        self.reader.seek_relative(to.checked_signed_diff(from)?).ok()
    }

    fn next_line(&mut self) -> Option<()> {
        self.line.clear();
        let read = (&mut self.reader).take(LINE_BYTES).read_until(b'\n', &mut self.line).ok()?;
        self.at += read as u64;
        (read > 0).then_some(())
    }

    /// The next id and name before the offset `end`, past the header and peeled tags.
    fn next_ref(&mut self, end: u64) -> Option<(&[u8], &[u8])> {
        while self.at < end {
            self.next_line()?;
            if !matches!(self.line.first(), Some(b'#' | b'^')) {
                let mut words = self.line.trim_ascii_end().splitn(2, |byte| *byte == b' ');
                return words.next().zip(words.next());
            }
        }
        None
    }
}

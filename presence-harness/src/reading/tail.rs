//! The end of a log with a JSON object on each line.

use memchr::memmem;
use presence_core::__private::json::{Json, Kind, Value};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use super::verdict::{Reading, Trouble, Turn, Verdict};

/// The lengths that are tried in turn. The last is the most that is ever read of a file.
pub const TAIL_BYTES: [u64; 4] = [8 << 10, 64 << 10, 512 << 10, 4 << 20];

const MOST_TRIED: usize = 16;

/// The last bytes of a file.
pub struct Tail<'a> {
    /// The bytes.
    pub bytes: &'a [u8],
    /// Whether they are all of it.
    pub is_whole: bool,
    /// When it was last written, in epoch milliseconds.
    pub written_at: i64,
    /// What it said when it was shorter, if the bytes hold every line that it has gained since.
    pub earlier: Option<&'a Verdict>,
}

impl<'a> Tail<'a> {
    /// The lines, last first, without the one that is cut and the one that is still being written.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Line<'a>> + use<'a> {
        let bytes = self.bytes;
        let start = match self.is_whole {
            true => 0,
            false => memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1),
        };
        let end = memchr::memrchr(b'\n', bytes).unwrap_or(0).max(start);
        Lines(&bytes[start..end]).filter(|line| !line.0.trim_ascii().is_empty())
    }

    /// A verdict on this file that says no more than `turn`.
    pub(crate) fn verdict(&self, turn: Option<(Turn, i64)>) -> Verdict {
        Verdict { turn, written_at: self.written_at, ..Verdict::default() }
    }

    /// What to answer if the last line is not `known`, or there is none.
    pub(crate) fn doubt(&self, known: fn(Value<'_>) -> bool) -> Option<Reading> {
        match self.lines().next() {
            Some(last) if last.parse().is_some_and(|json| known(json.root())) => None,
            Some(_) => Some(Reading::Strange),
            // A file that has just been made.
            None if self.is_whole => Some(Reading::Said(self.verdict(None))),
            None => Some(Reading::SoFar(Err(Trouble::Strange))),
        }
    }

    /// Whether it holds all that was written after `since`.
    pub(crate) fn reaches(&self, since: i64) -> bool {
        let time = |line: Line<'_>| time_of(line.parse()?.root());
        let first = self.bytes.split(|&byte| byte == b'\n').skip(1).take(3);
        self.is_whole || first.map(Line).find_map(time).is_some_and(|at| at <= since)
    }

    /// The answer when no line begins or ends a turn. An end would be among the last lines.
    pub(crate) fn unmarked(&self, since: i64) -> Reading {
        let turn = (!self.is_whole).then_some((Turn::GoesOn, self.written_at));
        self.settle(self.verdict(turn), since)
    }

    /// Whether `verdict` is enough. A long turn's log is read back to its start only once.
    pub(crate) fn settle(&self, verdict: Verdict, since: i64) -> Reading {
        match self.earlier.filter(|earlier| earlier.goes_on_in(&verdict)) {
            Some(earlier) => Reading::Said(verdict.after(earlier)),
            None if self.reaches(since) => Reading::Said(verdict),
            None => Reading::SoFar(Ok(verdict)),
        }
    }
}

/// What is asked of a file.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub(crate) read: fn(&Tail<'_>, &Question<'_>) -> Reading,
    /// The harness's id of the session.
    pub session: &'a str,
    /// The epoch milliseconds before which nothing matters.
    pub since: i64,
    /// Whether a request is open, so that the ends of calls matter.
    pub has_dialog: bool,
}

impl Question<'_> {
    /// What this much of the file answers.
    pub fn put_to(&self, tail: &Tail<'_>) -> Reading {
        (self.read)(tail, self)
    }
}

struct Lines<'a>(&'a [u8]);

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let rest = Some(self.0).filter(|rest| !rest.is_empty())?;
        let line;
        (self.0, line) = rest.split_at(memchr::memrchr(b'\n', rest).unwrap_or(0));
        Some(Line(line))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Line<'a>(&'a [u8]);

impl<'a> Line<'a> {
    /// Most lines are long and say nothing, so only those with one of some words are parsed.
    pub fn has_any(&self, words: &[memmem::Finder<'_>]) -> bool {
        words.iter().any(|word| word.find(self.0).is_some())
    }

    pub fn parse(&self) -> Option<Json<'a>> {
        Json::parse(self.0, usize::MAX).ok()
    }
}

/// What `read` makes of the last line that has `word` and that it can use.
pub(crate) fn last_with(
    bytes: &[u8],
    word: &str,
    read: impl Fn(Value<'_>) -> Option<&str>,
) -> Option<String> {
    memmem::rfind_iter(bytes, word).take(MOST_TRIED).find_map(|at| {
        let start = memchr::memrchr(b'\n', &bytes[..at]).unwrap_or(0);
        let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        read(Line(&bytes[start..end]).parse()?.root()).map(str::to_owned)
    })
}

/// The value at a path of keys.
pub(crate) fn member<'a>(value: Value<'a>, path: &[&str]) -> Option<Value<'a>> {
    path.iter().try_fold(value, |value, key| value.get(key)).filter(|it| *it.kind() != Kind::Null)
}

/// The text there, or an empty one, to match on.
pub(crate) fn word<'a>(value: Value<'a>, path: &[&str]) -> &'a str {
    member(value, path).and_then(Value::as_str).unwrap_or_default()
}

pub(crate) fn number(value: Value<'_>) -> Option<i64> {
    if let Kind::Number(digits) = value.kind() { digits.parse().ok() } else { None }
}

/// A line's `timestamp`, in epoch milliseconds.
pub(crate) fn time_of(line: Value<'_>) -> Option<i64> {
    let text = line.get("timestamp")?.as_str()?;
    let time = OffsetDateTime::parse(text, &Rfc3339);
    i64::try_from(time.ok()?.unix_timestamp_nanos() / 1_000_000).ok()
}

//! A view without local paths, safe for a screen share.

use std::{borrow::Cow, collections::BTreeMap, ops::Bound, sync::Arc};

use siphasher::sip128::SipHasher24;

use super::path_text::{absolute, ends_component, has_drive, is_separator, starts_word};
use crate::{
    Alert, Change, ChangeData, Entry, Record, contract::text::one_line, limits::MAX_LINE_CHARS,
};

/// How much of an entry is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// All of it.
    Plain,
    /// Neither paths nor a title.
    Redacted,
    /// No paths, but the harness's title.
    Titled,
}

impl Sight {
    /// The usual choice.
    pub fn of(redact: bool) -> Self {
        if redact { Self::Redacted } else { Self::Plain }
    }
}

/// Hides every absolute path. Of one that it knows, it keeps what lies below it.
pub struct Redactor {
    hasher: SipHasher24,
    homes: Vec<String>,
    /// Each way in which a known path may be written, and what stands for it.
    spellings: BTreeMap<String, String>,
    /// The first bytes of those, to pass quickly over other text.
    starts: [bool; 256],
}

/// Whether a path or remote can be told from prose, which `.`, `shop` and `C:` cannot.
fn is_distinctive(path: &str) -> bool {
    path.trim_end_matches(':').contains(['/', '\\', ':'])
        && path.contains(|c| !is_separator(c) && c != '.')
}

/// Whether a path is no accident even in the middle of a word, as `/app` is in `src/app`.
fn is_unmistakable(path: &str) -> bool {
    has_drive(path) || path.strip_prefix(is_separator).is_some_and(|it| it.contains(is_separator))
}

impl Redactor {
    /// Knows the paths of all these records in each of them: agents mention each other's folders.
    pub fn new<'a>(
        secret: [u8; 16],
        homes: Vec<String>,
        records: impl Iterator<Item = &'a Record>,
    ) -> Self {
        let mut redactor = Self {
            hasher: SipHasher24::new_with_key(&secret),
            homes: Vec::new(),
            spellings: BTreeMap::new(),
            starts: [false; 256],
        };
        for home in homes.iter().map(|home| home.trim_end_matches(is_separator)) {
            if is_distinctive(home) {
                redactor.spell(home, "~");
                redactor.homes.push(home.to_owned());
            }
        }
        records.for_each(|record| redactor.learn(record));
        redactor
    }

    /// Adds a record's paths and remote. Those that it knows already cost one look-up each.
    pub fn learn(&mut self, record: &Record) {
        for path in [&record.repository.root, &record.checkout.path] {
            self.learn_path(path);
        }
        if let Some(remote) = &record.repository.remote
            && let Some((url, pseudonym)) = self.learn_path(&remote.url)
        {
            // With or without this ending it is the same remote.
            let other = url.strip_suffix(".git").map_or_else(|| format!("{url}.git"), Into::into);
            if is_distinctive(&other) {
                self.spell(&other, &pseudonym);
            }
        }
    }

    /// How many spellings it holds. It forgets none.
    pub fn known(&self) -> usize {
        self.spellings.len()
    }

    /// Gives the path as it was learnt and its pseudonym, if it is new.
    fn learn_path<'a>(&mut self, path: &'a str) -> Option<(&'a str, String)> {
        let path = path.trim_end_matches(is_separator);
        if self.spellings.contains_key(path) || !is_distinctive(path) {
            return None;
        }
        let pseudonym = self.pseudonym(path);
        let below = self.homes.iter().filter_map(|home| path.strip_prefix(home));
        let short: Vec<_> =
            below.filter(|it| it.starts_with(is_separator)).map(|it| format!("~{it}")).collect();
        for spelling in short.iter().map(String::as_str).chain([path]) {
            self.spell(spelling, &pseudonym);
        }
        Some((path, pseudonym))
    }

    fn spell(&mut self, path: &str, stand_in: &str) {
        // One-line fields hold it cleaned and cut; keys hold it as it is.
        for spelling in [one_line(path), path.to_owned()] {
            let Some(&first) = spelling.as_bytes().first() else { continue };
            self.starts[usize::from(first)] = true;
            self.spellings.entry(spelling).or_insert_with(|| stand_in.to_owned());
        }
    }

    /// It depends on the path alone, so it outlives the path's session.
    fn pseudonym(&self, path: &str) -> String {
        format!("path:{:016x}", self.hasher.hash(path.trim_end_matches(is_separator).as_bytes()).h1)
    }

    /// The length and stand-in of the longest spelling with which `text` starts, and that `fits`.
    fn longest_prefix(&self, mut text: &str, fits: impl Fn(&str) -> bool) -> Option<(usize, &str)> {
        while !text.is_empty() {
            let up_to = (Bound::Unbounded, Bound::Included(text));
            let (nearest, stand_in) = self.spellings.range::<str, _>(up_to).next_back()?;
            let shared = text.bytes().zip(nearest.bytes()).take_while(|(a, b)| a == b).count();
            if shared == nearest.len() && fits(nearest) {
                return Some((shared, stand_in));
            }
            text = &text[..text.floor_char_boundary(shared.min(nearest.len() - 1))];
        }
        None
    }

    /// The spelling of which the cut at the end of a line left only `text`, and its stand-in.
    fn cut_short(&self, text: &str) -> Option<(&String, &String)> {
        let from = (Bound::Included(text), Bound::Unbounded);
        let nearest = self.spellings.range::<str, _>(from).next();
        nearest.filter(|(spelling, _)| text.len() > 1 && spelling.starts_with(text))
    }

    /// The length and stand-in of the known path with which `rest` starts. `whole` is the length
    /// of the absolute path there, if it is one.
    fn find_known(
        &self,
        before: &str,
        rest: &str,
        whole: Option<usize>,
        cut: bool,
    ) -> Option<(usize, &str)> {
        let starts_here = |spelling: &str| {
            whole.is_some()
                || is_unmistakable(spelling)
                || (!before.ends_with(['/', '\\', '.', '~']) && starts_word(before, rest))
        };
        if cut && let Some((_, stand_in)) = self.cut_short(rest).filter(|it| starts_here(it.0)) {
            return Some((rest.len(), stand_in));
        }
        let fits = |it: &str| ends_component(&rest[it.len()..]) && starts_here(it);
        self.longest_prefix(rest, fits).filter(|&(length, _)| {
            // `"/src/shop two"` is another folder.
            let more = whole.and_then(|whole| rest.get(length..whole)).unwrap_or_default();
            more.starts_with(is_separator) || !more.contains(' ')
        })
    }

    /// The length and stand-in of the path that starts at this byte, if one does.
    fn find(&self, text: &str, at: usize, cut: bool) -> Option<(usize, Cow<'_, str>)> {
        let (before, rest) = text.split_at_checked(at)?;
        let whole = absolute(before, rest, cut);
        if let Some((length, stand_in)) = self.find_known(before, rest, whole, cut) {
            return Some((length, stand_in.into()));
        }
        // In `k:/srv/shop` the letter is a label if the rest is known.
        if has_drive(rest) && self.find_known(&text[..at + 2], &rest[2..], None, cut).is_some() {
            return None;
        }
        whole.map(|length| (length, self.pseudonym(&rest[..length]).into()))
    }

    /// The text without its paths; none if it has none.
    fn text(&self, text: &str) -> Option<String> {
        let bytes = text.as_bytes();
        let cut = bytes.len() >= MAX_LINE_CHARS && text.chars().count() == MAX_LINE_CHARS;
        // Without an early exit this is vectorized, and most text goes no further.
        if !cut && !bytes.iter().fold(false, |any, b| any | matches!(b, b'/' | b'\\' | b':')) {
            return None;
        }
        let (mut out, mut copied, mut at) = (String::new(), 0, 0);
        while let Some(&byte) = bytes.get(at) {
            let may_start = matches!(byte, b'/' | b'\\')
                || bytes.get(at + 1) == Some(&b':')
                || (self.starts[usize::from(byte)]
                    && (at == 0 || !bytes[at - 1].is_ascii_alphanumeric()));
            match may_start.then(|| self.find(text, at, cut)).flatten() {
                Some((length, stand_in)) => {
                    out.reserve(text.len() - copied + stand_in.len());
                    out.extend([&text[copied..at], &stand_in]);
                    copied = at + length;
                    // A separator here goes on with the same path.
                    at = copied + usize::from(text[copied..].starts_with(is_separator));
                }
                None => at += 1,
            }
        }
        (copied > 0).then(|| out + &text[copied..])
    }

    fn line(&self, line: &mut String) {
        if let Some(hidden) = self.text(line) {
            // Pseudonyms may have made it too long.
            *line = if hidden.len() > MAX_LINE_CHARS { one_line(&hidden) } else { hidden };
        }
    }

    fn need(&self, action: &mut String, reason: &mut Option<String>) {
        reason.iter_mut().chain([action]).for_each(|line| self.line(line));
    }

    /// Redacts a record.
    pub fn record(&self, record: &mut Arc<Record>) {
        let Record { agent, repository, checkout, spell, task, message, needs, .. } =
            Arc::make_mut(record);
        repository.root = self.pseudonym(&repository.root);
        repository.remote = None;
        checkout.path = self.pseudonym(&checkout.path);
        [spell, task, message, &mut checkout.branch, &mut agent.slug, &mut agent.name]
            .into_iter()
            .flatten()
            .chain([&mut repository.name])
            .chain(agent.aliases.iter_mut().map(|alias| &mut alias.value))
            .for_each(|line| self.line(line));
        needs.iter_mut().for_each(|need| self.need(&mut need.action, &mut need.reason));
    }

    /// Redacts an entry, with its key and its name.
    pub fn entry(&self, entry: &mut Entry) {
        self.record(&mut entry.record);
        entry.key = entry.key.take().map(|key| self.text(&key).unwrap_or(key));
        entry.name.iter_mut().for_each(|name| self.line(name));
        entry.terminal = None;
    }

    /// Redacts a change, and drops its keys.
    pub fn change(&self, change: &mut Change) {
        match &mut change.data {
            ChangeData::Record(record) => self.record(record),
            ChangeData::Hello(hello) => hello.sessions.iter_mut().for_each(|it| self.record(it)),
        }
        change.new_needs.iter_mut().for_each(|need| self.need(&mut need.action, &mut need.reason));
        change.keys.fill(None);
    }

    /// Redacts an alert.
    pub fn alert(&self, alert: &mut Alert) {
        self.entry(&mut alert.entry);
        alert.need.iter_mut().for_each(|need| self.need(&mut need.action, &mut need.reason));
    }
}

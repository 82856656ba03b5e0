//! A view without local paths, safe for a screen share.

use std::{collections::BTreeMap, ops::Bound, sync::Arc};

use siphasher::sip128::SipHasher24;

use crate::{Change, ChangeData, Entry, Record, contract::text::one_line, limits::MAX_LINE_CHARS};

pub(crate) struct Redactor {
    hasher: SipHasher24,
    homes: Vec<String>,
    /// Each way in which a known path may be written, and what stands for it.
    spellings: BTreeMap<String, String>,
    /// The first bytes of those, to pass quickly over other text.
    starts: [bool; 256],
}

fn is_separator(c: char) -> bool {
    matches!(c, '/' | '\\')
}

impl Redactor {
    /// Hides the paths of all these records in each of them: agents mention each other's folders.
    pub fn new<'a>(
        secret: [u8; 16],
        homes: Vec<String>,
        records: impl Iterator<Item = &'a Record>,
    ) -> Self {
        let hasher = SipHasher24::new_with_key(&secret);
        let homes: Vec<_> =
            homes.iter().map(|it| it.trim_end_matches(is_separator).into()).collect();
        let (spellings, starts) = (BTreeMap::new(), [false; 256]);
        let mut redactor = Self { hasher, homes: homes.clone(), spellings, starts };
        homes.iter().for_each(|home| redactor.spell(home, "~"));
        records.for_each(|record| redactor.learn(record));
        redactor
    }

    pub fn learn(&mut self, Record { repository, checkout, .. }: &Record) {
        let url = repository.remote.iter().map(|remote| &remote.url);
        for path in [&repository.root, &checkout.path].into_iter().chain(url) {
            let pseudonym = self.pseudonym(path);
            self.spell(path, &pseudonym);
            for rest in self.homes.clone().iter().filter_map(|home| path.strip_prefix(home)) {
                if rest.starts_with(is_separator) && rest.len() < path.len() {
                    self.spell(&format!("~{rest}"), &pseudonym);
                }
            }
        }
    }

    pub fn known(&self) -> usize {
        self.spellings.len()
    }

    fn spell(&mut self, path: &str, stand_in: &str) {
        let path = path.trim_end_matches(is_separator);
        // One-line fields hold it cleaned and cut; keys hold it as it is.
        for spelling in [one_line(path), path.to_owned()] {
            let Some(&first) = spelling.as_bytes().first() else { continue };
            self.starts[usize::from(first)] = true;
            self.spellings.entry(spelling).or_insert_with(|| stand_in.to_owned());
        }
    }

    fn pseudonym(&self, path: &str) -> String {
        format!("path:{:016x}", self.hasher.hash(path.as_bytes()).h1)
    }

    /// The length and stand-in of the longest spelling with which `text` starts.
    fn longest_prefix(&self, mut text: &str) -> Option<(usize, &str)> {
        while !text.is_empty() {
            let up_to = (Bound::Unbounded, Bound::Included(text));
            let (nearest, stand_in) = self.spellings.range::<str, _>(up_to).next_back()?;
            if text.starts_with(nearest.as_str()) {
                return Some((nearest.len(), stand_in));
            }
            let shared = text.chars().zip(nearest.chars()).take_while(|(a, b)| a == b);
            text = &text[..shared.map(|(c, _)| c.len_utf8()).sum()];
        }
        None
    }

    /// The same for a path of which the cut at the end of a line left only `text`.
    fn cut_short(&self, text: &str) -> Option<(usize, &str)> {
        let from = (Bound::Included(text), Bound::Unbounded);
        let (nearest, stand_in) = self.spellings.range::<str, _>(from).next()?;
        (text.len() > 1 && nearest.starts_with(text)).then_some((text.len(), stand_in))
    }

    fn text(&self, text: &str) -> String {
        let maybe_cut = text.chars().count() == MAX_LINE_CHARS;
        let mut out = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(c) = rest.chars().next() {
            let found = match self.starts[usize::from(rest.as_bytes()[0])] {
                true if maybe_cut => self.cut_short(rest).or_else(|| self.longest_prefix(rest)),
                true => self.longest_prefix(rest),
                false => None,
            };
            let (length, stand_in) = found.unwrap_or((c.len_utf8(), &rest[..c.len_utf8()]));
            out.push_str(stand_in);
            rest = &rest[length..];
        }
        out
    }

    fn line(&self, line: &mut String) {
        *line = one_line(&self.text(line));
    }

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
            .chain(needs.iter_mut().flat_map(|it| it.reason.iter_mut().chain([&mut it.action])))
            .for_each(|line| self.line(line));
    }

    pub fn entry(&self, entry: &mut Entry) {
        self.record(&mut entry.record);
        entry.key = entry.key.as_deref().map(|key| self.text(key));
    }

    pub fn change(&self, change: &mut Change) {
        match &mut change.data {
            ChangeData::Record(record) => self.record(record),
            ChangeData::Hello(hello) => hello.sessions.iter_mut().for_each(|it| self.record(it)),
        }
        for need in &mut change.new_needs {
            need.reason.iter_mut().chain([&mut need.action]).for_each(|line| self.line(line));
        }
        change.keys.fill(None);
    }
}

//! What `top` holds: the board, the filter and the selection. `keys` moves them, and `frame` shows
//! them.

mod frame;
mod keys;

use clap::builder::styling::Style;
use presence_fleet::__private::Missing;
use presence_host::{__private::board::Reading, Entry};

pub use self::keys::Request;
use super::{board, columns, describe, grid::Grid, screen::Line};

/// The room left of the list, for the selection's pointer.
const GUTTER: usize = 2;

pub struct Dashboard {
    reading: Reading,
    /// Why the board is out of date.
    pub trouble: Option<String>,
    /// The parts of a merged view that cannot be shown as they are.
    missing: Vec<Missing>,
    /// The answer to the last key.
    pub notice: Option<(Style, String)>,
    /// What an empty board says.
    advice: fn() -> Option<Line>,
    query: String,
    is_typing: bool,
    /// Until it is asked for or sent away, the pane is there if the terminal has room.
    wants_detail: Option<bool>,
    width: usize,
    height: usize,
    /// The refs of the rows that pass the filter, as they are listed.
    listed: Vec<String>,
    grid: Grid,
    /// A place in `listed`, unless that is empty.
    selected: usize,
    /// Whether a person has moved the selection.
    is_steered: bool,
    /// How many of the list's lines are above the screen.
    scroll: usize,
    /// How many rows were last on the screen.
    page: usize,
}

impl Dashboard {
    pub fn new(reading: Reading, advice: fn() -> Option<Line>) -> Self {
        let mut dashboard = Self {
            reading,
            trouble: None,
            missing: Vec::new(),
            notice: None,
            advice,
            query: String::new(),
            is_typing: false,
            wants_detail: None,
            width: 0,
            height: 0,
            listed: Vec::new(),
            grid: Grid::default(),
            selected: 0,
            is_steered: false,
            scroll: 0,
            page: 1,
        };
        dashboard.arrange();
        dashboard
    }

    pub fn show(&mut self, reading: Reading, missing: Vec<Missing>) {
        (self.reading, self.missing, self.trouble) = (reading, missing, None);
        self.arrange();
    }

    pub fn selection(&self) -> Option<&Entry> {
        let session = self.listed.get(self.selected)?;
        self.reading.entries.iter().find(|entry| entry.record.session == *session)
    }

    /// Lists the rows again. The selection stays with its session, or else in its place.
    fn arrange(&mut self) {
        let query = self.query.to_lowercase();
        let entries: Vec<_> =
            self.reading.entries.iter().filter(|entry| matches(entry, &query)).collect();
        let most_urgent = entries.first().map(|entry| &entry.record.session);
        let rows = board::rows(entries, self.reading.now);
        let followed = self.listed.get(self.selected).or(most_urgent);
        let place = rows.iter().position(|row| Some(&row.entry.record.session) == followed);
        self.selected = place.unwrap_or(self.selected).min(rows.len().saturating_sub(1));
        self.listed = rows.iter().map(|row| row.entry.record.session.clone()).collect();
        self.grid = board::LAYOUT.draw(&rows, self.width.saturating_sub(GUTTER));
    }
}

/// Whether each word of a lower-case query is somewhere in what a row can show.
fn matches(entry: &Entry, query: &str) -> bool {
    if query.is_empty() {
        return true;
    }
    let (record, name) = (&entry.record, columns::name(entry));
    let needs: Vec<_> = record.needs.iter().map(describe::need).collect();
    let texts = [
        Some(&*name),
        Some(columns::status(entry).1),
        entry.outcome.map(|outcome| outcome.as_str()),
        Some(&*entry.harness),
        entry.machine.as_deref(),
        describe::agent(record),
        Some(&*record.repository.name),
        record.checkout.branch.as_deref(),
        record.task.as_deref(),
        record.message.as_deref(),
    ];
    let text = columns::joined(texts.into_iter().chain(needs.iter().map(|it| Some(&**it))));
    let text = text.to_lowercase();
    // A few letters would be found in some ID by chance.
    let is_id = |word: &str| word.len() >= 6 && record.session.ends_with(word);
    query.split_whitespace().all(|word| text.contains(word) || is_id(word))
}

//! The list that `ls` and `top` draw.

use clap::builder::styling::Style;
use presence_harness::__private::real_name;
use presence_host::{
    __private::{
        attention::{Group, group, sort_by_urgency},
        now, short_id, view,
    },
    DisplayStatus, Entry, Presence, Result, Timestamp,
};
use unicode_width::UnicodeWidthStr;

use super::{
    describe,
    output::safe,
    screen::{BAD, BOLD, DIM, GOOD, Line, PLAIN, URGENT, cut},
};
use crate::install::installation::installed;

const GAP: usize = 2;

struct Column {
    title: &'static str,
    /// How far its text may be cut before a column is dropped.
    least: usize,
    /// Room is given to the lowest first.
    rank: u8,
    cell: fn(&Entry, Timestamp) -> (Style, String),
}

const COLUMNS: [Column; 8] = [
    Column { title: "STATUS", least: 7, rank: 0, cell: status },
    Column {
        title: "AGENT",
        least: 8,
        rank: 5,
        cell: |entry, _| (PLAIN, describe::agent(&entry.record).unwrap_or_default().into()),
    },
    Column {
        title: "HARNESS",
        least: 11,
        rank: 6,
        cell: |entry, _| (PLAIN, real_name(entry).into()),
    },
    Column {
        title: "REPOSITORY",
        least: 10,
        rank: 1,
        cell: |entry, _| (BOLD, entry.record.repository.name.clone()),
    },
    Column {
        title: "BRANCH",
        least: 12,
        rank: 2,
        cell: |entry, _| (PLAIN, entry.record.checkout.branch.clone().unwrap_or_default()),
    },
    Column { title: "AGE", least: 6, rank: 4, cell: |entry, now| (DIM, age(entry, now)) },
    Column {
        title: "ID",
        least: 6,
        rank: 7,
        cell: |entry, _| (DIM, short_id(&entry.record.session).into()),
    },
    Column { title: "TASK", least: 20, rank: 3, cell: |entry, _| (PLAIN, task(entry)) },
];

fn status(entry: &Entry, _: Timestamp) -> (Style, String) {
    let style = match entry.display_status {
        DisplayStatus::Waiting => URGENT,
        DisplayStatus::Blocked => BAD,
        DisplayStatus::Working => GOOD,
        DisplayStatus::Idle => PLAIN,
        _ => DIM,
    };
    (style, entry.display_status.to_string())
}

/// What to tell someone whose list is empty because nothing reports yet.
pub fn first_step() -> Option<Line> {
    let advice = "Run `presence hooks install` to make your agents appear here.";
    installed().is_empty().then(|| Line::new(DIM, advice))
}

fn age(entry: &Entry, now: Timestamp) -> String {
    describe::span(describe::elapsed(entry.record.reported_at, now))
}

fn task(entry: &Entry) -> String {
    let lines = [&entry.record.task, &entry.record.message].into_iter().flatten();
    lines.map(String::as_str).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" · ")
}

pub struct Board {
    entries: Vec<Entry>,
    now: Timestamp,
}

impl Board {
    pub fn read(table: &Presence, redact: bool) -> Result<Self> {
        let mut entries = view(table, redact).entries()?;
        sort_by_urgency(&mut entries);
        Ok(Self { entries, now: now(table)? })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn needs_you(&self) -> bool {
        self.entries.first().is_some_and(|entry| group(entry) == Group::NeedsYou)
    }

    /// Such as `1 needs you, 2 working`.
    pub fn summary(&self) -> String {
        let part = |same: &[Entry]| {
            let words = match group(&same[0]) {
                Group::NeedsYou if same.len() > 1 => "need you",
                Group::NeedsYou => "needs you",
                _ => same[0].display_status.as_str(),
            };
            format!("{} {words}", same.len())
        };
        let parts: Vec<_> = self.entries.chunk_by(|a, b| group(a) == group(b)).map(part).collect();
        if parts.is_empty() { "no sessions".into() } else { parts.join(", ") }
    }

    /// The titles, then each session with its needs under it.
    pub fn lines(&self, width: usize) -> Vec<Line> {
        let cells = |entry| {
            let cells = COLUMNS.each_ref().map(|column| (column.cell)(entry, self.now));
            cells.map(|(style, text)| (style, safe(&text).into_owned()))
        };
        let rows: Vec<_> = self.entries.iter().map(cells).collect();
        let widest = |index: usize| rows.iter().map(|row| row[index].1.width()).max().unwrap_or(0);
        let widths = fit(widest, width);
        let draw = |row: &[(Style, String)]| {
            widths.iter().fold(Line::default(), |line, &(index, width)| {
                let text = cut(&row[index].1, width);
                let padding = " ".repeat((width + GAP).saturating_sub(text.width()));
                line.and(row[index].0, text).and(PLAIN, padding)
            })
        };
        let mut lines = vec![draw(&COLUMNS.each_ref().map(|column| (DIM, column.title.into())))];
        for (entry, row) in self.entries.iter().zip(&rows) {
            lines.push(draw(row));
            lines.extend(self.needs(entry, width));
        }
        lines
    }

    fn needs(&self, entry: &Entry, width: usize) -> impl Iterator<Item = Line> {
        let since = entry.needs_since.unwrap_or(entry.record.reported_at);
        let waited = describe::span(describe::elapsed(since, self.now));
        let label = if width < 60 {
            format!("  {waited}: ")
        } else {
            format!("  needs you for {waited}: ")
        };
        // The time is that of the oldest need, so it is given once.
        let under = " ".repeat(label.len());
        entry.record.needs.iter().enumerate().map(move |(index, need)| {
            Line::new(URGENT, if index == 0 { &label } else { &under })
                .and(PLAIN, describe::need(need))
        })
    }
}

/// Which columns to draw in `room` cells, and how wide.
fn fit(widest: impl Fn(usize) -> usize, room: usize) -> Vec<(usize, usize)> {
    let filled = (0..COLUMNS.len()).map(|index| (index, widest(index))).filter(|&(_, w)| w > 0);
    let mut columns: Vec<_> =
        filled.map(|(index, width)| (index, width.max(COLUMNS[index].title.len()))).collect();
    let least = |&(index, width): &(usize, usize)| width.min(COLUMNS[index].least);
    let room = room.saturating_add(GAP);
    columns.sort_by_key(|&(index, _)| COLUMNS[index].rank);
    let mut free = room;
    columns.retain(|column| {
        // The status and the repository always stay.
        let stays = COLUMNS[column.0].rank < 2 || least(column) + GAP <= free;
        free = free.saturating_sub(if stays { least(column) + GAP } else { 0 });
        stays
    });
    columns.sort_unstable();
    let total: usize = columns.iter().map(|&(_, width)| width + GAP).sum();
    for _ in room..total {
        match columns.iter_mut().max_by_key(|column| column.1 - least(column)) {
            Some(column) if column.1 > least(column) => column.1 -= 1,
            _ => break,
        }
    }
    columns
}

//! Fits a list's columns to a width, so that no two rows look alike.

use std::collections::HashMap;

use clap::builder::styling::Style;
use presence_host::__private::short_id;
use unicode_width::UnicodeWidthStr;

use super::{
    columns::{Column, Row},
    output::safe,
    screen::{DIM, Line, PLAIN, cut},
};

const GAP: usize = 2;
/// A claim to the width of a column's longest text.
pub const ALL: usize = usize::MAX;

pub struct Layout {
    /// From left to right.
    pub order: &'static [Column],
    /// Room is given out in this order. A column is dropped unless its first claim is met, and a
    /// later claim takes what it can. What remains is shared among the columns that are still cut.
    pub claims: &'static [(Column, usize)],
}

/// A list as it is drawn.
#[derive(Default)]
pub struct Grid {
    pub titles: Line,
    /// For each row, its own line and then its notes.
    pub rows: Vec<Vec<Line>>,
}

impl Grid {
    pub fn into_lines(self) -> Vec<Line> {
        [self.titles].into_iter().chain(self.rows.into_iter().flatten()).collect()
    }
}

/// One column of every row.
struct Cells {
    column: Column,
    texts: Vec<(Style, String)>,
    /// Zero if no row has anything to say here.
    widest: usize,
    /// Zero if it is dropped.
    width: usize,
}

impl Cells {
    fn new(column: Column, rows: &[Row]) -> Self {
        let cell = |row: &Row| {
            let (style, text) = row.cell(column);
            (style, safe(&text).into_owned())
        };
        let mut texts: Vec<_> = rows.iter().map(cell).collect();
        if column == Column::Id {
            texts.iter_mut().zip(ids(rows)).for_each(|(cell, id)| cell.1 = safe(id).into_owned());
        }
        if column == Column::Machine && rows.iter().any(|row| row.entry.machine.is_some()) {
            texts
                .iter_mut()
                .filter(|cell| cell.1.is_empty())
                .for_each(|cell| *cell = (DIM, "(here)".into()));
        }
        let widest = texts.iter().map(|(_, text)| text.width()).max().filter(|&width| width > 0);
        let widest = widest.map_or(0, |widest| widest.max(column.title().len()));
        Self { column, texts, widest, width: 0 }
    }

    /// A mark stands close to its name.
    fn gap(&self) -> usize {
        if self.column == Column::Mark { 1 } else { GAP }
    }

    fn add_to(&self, line: Line, style: Style, text: &str) -> Line {
        let text = cut(text, self.width);
        let padding = " ".repeat((self.width + self.gap()).saturating_sub(text.width()));
        line.and(style, text).and(PLAIN, padding)
    }
}

impl Layout {
    pub fn draw(&self, rows: &[Row], width: usize) -> Grid {
        let mut columns: Vec<_> = self.order.iter().map(|&it| Cells::new(it, rows)).collect();
        self.fit(&mut columns, width);
        if !columns.iter().any(|cells| cells.column == Column::Id && cells.width > 0) {
            self.tell_apart(&mut columns, rows, width);
        }
        columns.retain(|cells| cells.width > 0);
        let title = |line, cells: &Cells| cells.add_to(line, DIM, cells.column.title());
        let lines = |(index, row): (usize, &Row)| {
            let line = columns.iter().fold(Line::default(), |line, cells| {
                cells.add_to(line, cells.texts[index].0, &cells.texts[index].1)
            });
            [line].into_iter().chain(row.notes(width)).collect()
        };
        Grid {
            titles: columns.iter().fold(Line::default(), title),
            rows: rows.iter().enumerate().map(lines).collect(),
        }
    }

    fn fit(&self, columns: &mut [Cells], room: usize) {
        columns.iter_mut().for_each(|cells| cells.width = 0);
        // The last column needs no gap.
        let mut free = room.saturating_add(GAP);
        for &(column, claim) in self.claims {
            let Some(cells) = columns.iter_mut().find(|it| it.column == column) else { continue };
            let wanted = claim.min(cells.widest).saturating_sub(cells.width);
            let gap = if cells.width == 0 { cells.gap() } else { 0 };
            let given = wanted.min(free.saturating_sub(gap));
            // A name is cut, and never dropped.
            if given > 0 && (given == wanted || cells.width > 0 || column == Column::Name) {
                cells.width += given;
                free -= given + gap;
            }
        }
        let is_cut = |cells: &&mut Cells| (1..cells.widest).contains(&cells.width);
        for _ in 0..free {
            let Some(cells) = columns.iter_mut().filter(is_cut).min_by_key(|it| it.width) else {
                break;
            };
            cells.width += 1;
        }
    }

    /// With no column of IDs, puts the ID after each name that would be shown more than once.
    fn tell_apart(&self, columns: &mut [Cells], rows: &[Row], room: usize) {
        let Some(at) = columns.iter().position(|it| it.column == Column::Name) else { return };
        let ids = ids(rows);
        let names = &mut columns[at];
        let shown: Vec<_> = names.texts.iter().map(|(_, name)| cut(name, names.width)).collect();
        let twins = repeated(&shown);
        let twins = || (0..rows.len()).filter(|&index| twins[index]);
        let needed = twins().map(|index| names.texts[index].1.width() + 1 + ids[index].width());
        names.widest = needed.fold(names.widest, usize::max);
        // This can only widen the names, so it makes no new twins.
        self.fit(columns, room);
        let names = &mut columns[at];
        for index in twins() {
            let (name, id) = (&mut names.texts[index].1, ids[index]);
            let start = cut(name, names.width.saturating_sub(id.width() + 1));
            *name = if start.is_empty() { id.into() } else { format!("{start} {id}") };
        }
    }
}

/// The end of each ref, which is longer where two would be the same.
fn ids<'a>(rows: &[Row<'a>]) -> Vec<&'a str> {
    let refs = || rows.iter().map(|row| row.entry.record.session.as_str());
    let mut ids: Vec<_> = refs().map(short_id).collect();
    for length in [12, ALL] {
        let twins = repeated(&ids);
        for (index, whole) in refs().enumerate().filter(|&(index, _)| twins[index]) {
            ids[index] = &whole[whole.floor_char_boundary(whole.len().saturating_sub(length))..];
        }
    }
    ids
}

/// Whether each text occurs more than once.
fn repeated(texts: &[impl AsRef<str>]) -> Vec<bool> {
    let mut counts = HashMap::<_, usize>::new();
    texts.iter().for_each(|text| *counts.entry(text.as_ref()).or_default() += 1);
    texts.iter().map(|text| counts[text.as_ref()] > 1).collect()
}

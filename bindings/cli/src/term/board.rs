//! The list that `ls` and `top` draw.

use std::collections::HashMap;

use presence_fleet::__private::Missing;
use presence_host::{
    __private::{
        attention::{Group, group},
        remote::offline_since,
    },
    Entry, Timestamp,
};

use super::{
    columns::{self, Column, Row},
    family,
    grid::{ALL, Layout},
    screen::{DIM, Line},
};
use crate::install::installation::installed;

pub const LAYOUT: Layout = {
    use Column::*;
    Layout {
        order: &[Status, Mark, Name, For, Machine, Agent, Harness, Repository, Branch, Id, Task],
        claims: &[
            (Name, 8),
            (Mark, ALL),
            (Name, 16),
            (Status, ALL),
            (Machine, 12),
            (Name, 24),
            (For, ALL),
            (Name, 32),
            (Id, ALL),
            (Machine, 24),
            (Repository, 10),
            (Task, 16),
            (Harness, ALL),
            (Branch, 12),
            (Agent, 8),
            (Name, 48),
        ],
    }
};

/// The board's entries as they are listed, with children under their parent if that is there.
pub fn rows(entries: Vec<&Entry>, now: Timestamp) -> Vec<Row<'_>> {
    let places: HashMap<_, _> = entries.iter().map(|it| &it.record.session).zip(0..).collect();
    let parent = |entry: &&Entry| places.get(entry.parent.as_ref()?).copied();
    let order = family::arrange(&entries.iter().map(parent).collect::<Vec<_>>());
    order.into_iter().map(|(index, depth)| Row { entry: entries[index], depth, now }).collect()
}

/// Such as `1 needs you, 2 working`.
pub fn summary(entries: &[Entry]) -> String {
    let part = |same: &[&Entry]| {
        let words = match group(same[0]) {
            Group::NeedsYou if same.len() > 1 => "need you",
            Group::NeedsYou => "needs you",
            _ => columns::status(same[0]).1,
        };
        format!("{} {words}", same.len())
    };
    // Those that are offline are counted apart from the others that are unknown.
    let class = |entry: &Entry| {
        (group(entry), group(entry) == Group::Unknown && offline_since(entry).is_some())
    };
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|entry| class(entry));
    let parts: Vec<_> = entries.chunk_by(|a, b| class(a) == class(b)).map(part).collect();
    if parts.is_empty() { "no sessions".into() } else { parts.join(", ") }
}

/// What a summary must add, such as `; fleet missing`.
pub fn gaps(missing: &[Missing]) -> String {
    match missing {
        [] => String::new(),
        [only] => format!("; {} missing", only.source),
        several => format!("; {} sources missing", several.len()),
    }
}

/// What to tell someone whose list is empty because nothing reports yet.
pub fn first_step() -> Option<Line> {
    let advice = "Run `presence hooks install` to make your agents appear here.";
    installed().is_empty().then(|| Line::new(DIM, advice))
}

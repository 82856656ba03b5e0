//! The screen of `top`: the summary, the list, the detail pane and the keys.

use presence_fleet::__private::Missing;
use presence_host::__private::attention::{Group, group};
use unicode_width::UnicodeWidthStr;

use super::{Dashboard, GUTTER};
use crate::term::{
    board,
    columns::Row,
    describe, detail,
    output::safe,
    screen::{BAD, BOLD, DIM, Line, PLAIN, URGENT},
};

/// From this height on, the detail pane is open at the start.
const TALL: usize = 18;
/// How many missing machines are named.
const MOST_GAPS: usize = 3;

impl Dashboard {
    pub(super) fn has_detail(&self) -> bool {
        self.wants_detail.unwrap_or(self.height >= TALL)
    }

    /// One line for each of the terminal's.
    pub fn frame(&mut self, width: usize, height: usize) -> Vec<Line> {
        self.height = height;
        if self.width != width {
            self.width = width;
            self.arrange();
        }
        let footer = self.footer();
        let room = height.saturating_sub(2 + footer.len());
        let length: usize = self.grid.rows.iter().map(Vec::len).sum();
        // The pane may have half of the room, and whatever the list leaves.
        let pane_room = (room / 2).max(room.saturating_sub(length));
        if !self.is_steered && self.lines_of_selection().1 > room - self.pane(pane_room).len() {
            // A board that nobody is using must not scroll away from its most urgent rows.
            self.selected = 0;
        }
        let pane = self.pane(pane_room);
        let room = room - pane.len();

        let mut lines = vec![self.heading(length > room)];
        if self.reading.entries.is_empty() {
            lines.extend((self.advice)());
        } else if self.listed.is_empty() {
            lines.push(Line::new(DIM, "No session matches the filter."));
        } else {
            lines.push(Line::plain(" ".repeat(GUTTER)).then(&self.grid.titles));
            lines.extend(self.list(length, room));
        }
        lines.resize_with(height.saturating_sub(pane.len() + footer.len()).max(1), Line::default);
        lines.extend(pane.into_iter().chain(footer));
        lines.truncate(height);
        lines
    }

    fn heading(&self, overflows: bool) -> Line {
        let entries = &self.reading.entries;
        let needs_you = entries.first().is_some_and(|entry| group(entry) == Group::NeedsYou);
        let summary = Line::new(if needs_you { URGENT } else { BOLD }, board::summary(entries));
        let place = format!("  {} of {}", self.selected + 1, self.listed.len());
        if !overflows || self.width < 2 * place.len() {
            return summary;
        }
        summary.padded(self.width - place.len()).and(DIM, place)
    }

    /// Where the selected row's lines start and end.
    fn lines_of_selection(&self) -> (usize, usize) {
        let start = self.grid.rows.iter().take(self.selected).map(Vec::len).sum();
        (start, start + self.grid.rows.get(self.selected).map_or(0, Vec::len))
    }

    /// Scrolls no further than it takes to show the selection.
    fn list(&mut self, length: usize, room: usize) -> Vec<Line> {
        let (start, end) = self.lines_of_selection();
        let scroll = self.scroll.min(length.saturating_sub(room));
        self.scroll = scroll.max(end.saturating_sub(room)).min(start);
        let lines = self.grid.rows.iter().flat_map(|lines| lines.iter().enumerate());
        let shown = lines.enumerate().skip(self.scroll).take(room);
        self.page = shown.clone().filter(|(_, (within, _))| *within == 0).count().max(1);
        let draw = |(index, (_, line))| match index == start {
            true => Line::new(BOLD, "> ").then(line).padded(self.width).highlighted(),
            false => Line::plain(" ".repeat(GUTTER)).then(line),
        };
        shown.map(draw).collect()
    }

    fn pane(&self, room: usize) -> Vec<Line> {
        let Some(entry) = self.selection().filter(|_| self.has_detail() && room > 1) else {
            return Vec::new();
        };
        let row = Row { entry, depth: 0, now: self.reading.now };
        let rule = Line::new(DIM, "─".repeat(self.width));
        let facts = detail::lines(row, &self.reading.entries, self.width);
        [rule].into_iter().chain(facts).take(room).collect()
    }

    fn footer(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        if let Some(trouble) = &self.trouble {
            lines.push(Line::new(BAD, "out of date: ").and(PLAIN, trouble));
        }
        let gap = |missing: &Missing| {
            let age = describe::span(describe::elapsed(missing.since, self.reading.now));
            Line::new(BAD, format!("{} for {age}: ", missing.source)).and(PLAIN, &missing.cause)
        };
        lines.extend(self.missing.iter().take(MOST_GAPS).map(gap));
        if self.missing.len() > MOST_GAPS {
            lines.push(Line::new(
                BAD,
                format!("{} more are missing", self.missing.len() - MOST_GAPS),
            ));
        }
        if let Some((style, notice)) = &self.notice {
            let notice = safe(notice);
            let parts = detail::wrap(&notice, self.width).into_iter().take(self.height.div_ceil(4));
            lines.extend(parts.map(|part| Line::new(*style, part)));
        }
        if self.is_typing || !self.query.is_empty() {
            let cursor = if self.is_typing { "_" } else { "" };
            lines.push(Line::new(BOLD, "/").and(PLAIN, &self.query).and(BOLD, cursor));
        }
        lines.push(self.help());
        lines
    }

    /// As many keys as fit.
    fn help(&self) -> Line {
        let filter = if self.query.is_empty() { ("/", "filter") } else { ("Esc", "show all") };
        let keys: &[_] = match self.is_typing {
            true => &[("Enter", "keep"), ("Esc", "show all"), ("↑↓", "select")],
            false => &[
                ("q", "quit"),
                ("Enter", "jump"),
                ("s", "seen"),
                filter,
                ("d", "details"),
                ("↑↓", "select"),
            ],
        };
        let mut used = 0;
        let fitting = keys.iter().take_while(|(key, what)| {
            used += key.width() + what.len() + 3;
            used <= self.width + 2
        });
        fitting.fold(Line::default(), |line, (key, what)| {
            line.and(BOLD, key).and(DIM, format!(" {what}  "))
        })
    }
}

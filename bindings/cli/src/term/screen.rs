//! Lines of coloured text that fit a terminal.

use std::{
    env,
    io::{self, IsTerminal},
};

use clap::builder::styling::{AnsiColor, Style};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use super::output::{print, safe};
use crate::failure::Outcome;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const URGENT: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// One line of output. Whatever is added to it is made safe.
#[derive(Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().and(style, text)
    }

    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::new(PLAIN, text)
    }

    pub fn and(mut self, style: Style, text: impl AsRef<str>) -> Self {
        self.0.push((style, safe(text.as_ref()).into_owned()));
        self
    }

    /// The text, cut to `width` cells.
    pub fn render(&self, width: usize, colour: bool) -> String {
        let mut out = String::new();
        let mut room = width;
        let last = self.0.iter().rposition(|(_, text)| !text.trim_end().is_empty()).unwrap_or(0);
        for (index, (style, text)) in self.0.iter().enumerate().take(last + 1) {
            let text = cut(if index == last { text.trim_end() } else { text }, room);
            room = room.saturating_sub(text.width());
            let style = if colour { *style } else { PLAIN };
            out += &format!("{style}{text}{style:#}");
        }
        out
    }
}

/// At most `width` cells of `text`, ending in `…` if that is not all.
pub fn cut(text: &str, width: usize) -> String {
    match width {
        _ if text.width() <= width => text.to_owned(),
        0 => String::new(),
        _ => format!("{}…", text.unicode_truncate(width - 1).0),
    }
}

/// Whether stdout takes colour.
pub fn colour() -> bool {
    io::stdout().is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// The terminal's width, else `$COLUMNS`, else no limit.
pub fn width() -> usize {
    let terminal = io::stdout().is_terminal().then(crossterm::terminal::window_size);
    let terminal = terminal.and_then(Result::ok).map(|size| usize::from(size.columns));
    let variable = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    terminal.into_iter().chain(variable).find(|&width| width > 0).unwrap_or(usize::MAX)
}

/// Prints lines whole.
pub fn show(lines: &[Line]) -> Outcome {
    show_within(lines, usize::MAX)
}

pub fn show_within(lines: &[Line], width: usize) -> Outcome {
    let colour = colour();
    print(lines.iter().map(|line| line.render(width, colour) + "\n").collect::<String>())
}

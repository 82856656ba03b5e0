//! Lines of coloured text that fit a terminal.

use std::{
    env,
    io::{self, IsTerminal},
};

use clap::builder::styling::{AnsiColor, Style};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use super::output::{print, safe};
use crate::{
    failure::Outcome,
    sys::{takes_escapes, terminal_width},
};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const FRESH: Style = AnsiColor::Cyan.on_default().bold();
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

    pub fn then(mut self, other: &Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }

    /// Cut or filled to exactly `width` cells.
    pub fn padded(&self, width: usize) -> Self {
        let spans: Vec<_> = self.spans(width).collect();
        let used: usize = spans.iter().map(|(_, text)| text.width()).sum();
        Self(spans).and(PLAIN, " ".repeat(width.saturating_sub(used)))
    }

    /// As one bar in reverse video, which colours would break up.
    pub fn highlighted(self) -> Self {
        Self(self.0.into_iter().map(|(_, text)| (PLAIN.invert(), text)).collect())
    }

    /// Its parts, cut to `width` cells. Spaces at the end are dropped unless they can be seen.
    pub fn spans(&self, width: usize) -> impl Iterator<Item = (Style, String)> {
        fn visible((style, text): &(Style, String)) -> &str {
            if *style == PLAIN.invert() { text } else { text.trim_end() }
        }
        let last = self.0.iter().rposition(|span| !visible(span).is_empty()).unwrap_or(0);
        let mut room = width;
        self.0.iter().enumerate().take(last + 1).map(move |(index, span)| {
            let text = cut(if index == last { visible(span) } else { &span.1 }, room);
            room = room.saturating_sub(text.width());
            (span.0, text)
        })
    }

    /// The text, cut to `width` cells.
    fn render(&self, width: usize, colour: bool) -> String {
        let paint = |(style, text)| if colour { format!("{style}{text}{style:#}") } else { text };
        self.spans(width).map(paint).collect()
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
    takes_escapes()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// The terminal's width, else `$COLUMNS`, else no limit.
pub fn width() -> usize {
    let terminal = io::stdout().is_terminal().then(terminal_width);
    let terminal = terminal.and_then(Result::ok).map(usize::from);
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

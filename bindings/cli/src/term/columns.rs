//! What a list says of one session: its cells, and the notes under them.

use std::{path::Path, time::Duration};

use clap::builder::styling::Style;
use presence_host::{
    __private::remote::offline_since, Attention, DisplayStatus, Entry, Liveness, Outcome, Timestamp,
};
use unicode_width::UnicodeWidthStr;

use super::{
    describe,
    screen::{BAD, BOLD, DIM, FRESH, GOOD, Line, PLAIN, URGENT},
};

/// Deeper children are indented no further, which leaves room for their names.
const DEEPEST: usize = 4;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub entry: &'a Entry,
    /// How many of its ancestors are listed above it.
    pub depth: usize,
    pub now: Timestamp,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Status,
    Mark,
    Name,
    For,
    Machine,
    Agent,
    Harness,
    Repository,
    Branch,
    Id,
    Task,
    Outcome,
    Ended,
    Worked,
    Waited,
}

impl Column {
    pub fn title(self) -> &'static str {
        match self {
            Self::Status => "STATUS",
            Self::Mark => "",
            Self::Name => "NAME",
            Self::For => "FOR",
            Self::Machine => "MACHINE",
            Self::Agent => "AGENT",
            Self::Harness => "HARNESS",
            Self::Repository => "REPOSITORY",
            Self::Branch => "BRANCH",
            Self::Id => "ID",
            Self::Task => "TASK",
            Self::Outcome => "OUTCOME",
            Self::Ended => "ENDED",
            Self::Worked => "WORKED",
            Self::Waited => "WAITED",
        }
    }
}

/// What to call a session. It is never empty.
pub fn name(entry: &Entry) -> String {
    let record = &entry.record;
    let given = [entry.name.as_deref(), describe::agent(record), record.task.as_deref()];
    if let Some(name) = given.into_iter().flatten().find(|name| name.trim().width() > 0) {
        return name.into();
    }
    // A redacted path has no folder to name.
    let path = Path::new(&record.checkout.path);
    let folder = path.file_name().filter(|_| path.has_root()).and_then(|name| name.to_str());
    let harness = if entry.harness == "other" { "agent" } else { &entry.harness };
    format!("{harness} in {}", folder.unwrap_or(&record.repository.name))
}

/// The word for a session's state on the board.
pub fn status(entry: &Entry) -> (Style, &'static str) {
    match (entry.attention, entry.display_status) {
        (Some(Attention::Failed), _) => (BAD, "failed"),
        _ if offline_since(entry).is_some() => (DIM, "offline"),
        (Some(Attention::Finished), _) => (FRESH, "finished"),
        (_, status @ DisplayStatus::Waiting) => (URGENT, status.as_str()),
        (_, status @ DisplayStatus::Blocked) => (BAD, status.as_str()),
        (_, status @ DisplayStatus::Working) => (GOOD, status.as_str()),
        (_, status @ DisplayStatus::Idle) => (PLAIN, status.as_str()),
        (_, status) => (DIM, status.as_str()),
    }
}

fn mark(entry: &Entry) -> (Style, &'static str) {
    match entry.attention {
        None => (PLAIN, ""),
        Some(Attention::Failed) => (BAD, "✗"),
        Some(Attention::Finished) => (FRESH, "✓"),
        Some(Attention::Blocked) => (BAD, "!"),
        Some(_) => (URGENT, "!"),
    }
}

fn outcome(entry: &Entry) -> (Style, &'static str) {
    match entry.outcome {
        None => (PLAIN, ""),
        Some(ok @ Outcome::Ok) => (GOOD, ok.as_str()),
        Some(other) => (if other.is_failure() { BAD } else { PLAIN }, other.as_str()),
    }
}

pub fn total(millis: u64) -> String {
    describe::span(Duration::from_millis(millis))
}

/// Those of some texts that say anything, on one line.
pub fn joined<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

impl Row<'_> {
    /// The time since then.
    pub fn age(&self, then: Timestamp) -> String {
        describe::span(describe::elapsed(then, self.now))
    }

    /// The ID is the whole ref here, as only the list knows how much of it is needed.
    pub fn cell(&self, column: Column) -> (Style, String) {
        let (entry, record) = (self.entry, &self.entry.record);
        let owned = |(style, text): (Style, &str)| (style, text.to_owned());
        let offline = offline_since(entry).filter(|_| entry.outcome.is_none());
        let unless_name = |text: &&str| *text != name(entry);
        match column {
            Column::Status => owned(status(entry)),
            Column::Mark => owned(mark(entry)),
            Column::Outcome => owned(outcome(entry)),
            Column::Name => {
                (if offline.is_some() { DIM } else { BOLD }, self.indent() + &name(entry))
            }
            Column::For => (DIM, self.age(offline.unwrap_or(entry.status_since))),
            Column::Machine => (PLAIN, entry.machine.clone().unwrap_or_default()),
            Column::Agent => (PLAIN, joined([describe::agent(record).filter(unless_name)])),
            Column::Harness => (PLAIN, entry.harness.clone()),
            Column::Repository => (PLAIN, record.repository.name.clone()),
            Column::Branch => (PLAIN, record.checkout.branch.clone().unwrap_or_default()),
            Column::Id => (DIM, record.session.clone()),
            Column::Task => {
                // An ended session's message is among its notes.
                let message = record.message.as_deref().filter(|_| entry.outcome.is_none());
                (PLAIN, joined([record.task.as_deref().filter(unless_name), message]))
            }
            Column::Ended => (DIM, format!("{} ago", self.age(entry.status_since))),
            Column::Worked => (PLAIN, total(entry.time_ms.working)),
            Column::Waited => (PLAIN, total(entry.time_ms.waiting)),
        }
    }

    fn indent(&self) -> String {
        match self.depth.min(DEEPEST) {
            0 => String::new(),
            depth => "  ".repeat(depth - 1) + "└ ",
        }
    }

    /// What it needs, or how it ended.
    pub fn notes(&self, width: usize) -> Vec<Line> {
        if self.entry.outcome.is_some() {
            let ((style, word), how) = (outcome(self.entry), self.how_it_ended());
            let note = || Line::new(style, format!("  {word}: ")).and(PLAIN, &how);
            return (!how.is_empty()).then(note).into_iter().collect();
        }
        let waited = self.age(self.entry.needs_since.unwrap_or(self.entry.record.reported_at));
        let label = format!("  {}{waited}: ", if width < 60 { "" } else { "needs you for " });
        // The time is that of the oldest need, so it is given once.
        let under = " ".repeat(label.len());
        let line = |(index, need)| {
            Line::new(URGENT, if index == 0 { &label } else { &under })
                .and(PLAIN, describe::need(need))
        };
        self.entry.record.needs.iter().enumerate().map(line).collect()
    }

    pub fn how_it_ended(&self) -> String {
        let has_died = self.entry.process == Liveness::Dead;
        let cause = if has_died { "its process died" } else { "it broke off or went silent" };
        let cause = (self.entry.outcome == Some(Outcome::Lost)).then_some(cause);
        joined([cause, self.entry.record.message.as_deref()])
    }
}

//! All that is known of one session, for the pane under the list of `top`.

use presence_host::{__private::short_id, Entry, Terminal};
use unicode_truncate::UnicodeTruncateStr;

use super::{
    columns::{self, Row, joined, total},
    describe,
    output::safe,
    screen::{DIM, Line, PLAIN},
};

const LABEL: usize = 10;

/// The most useful come first, since a short terminal loses the end.
pub fn lines(row: Row, board: &[Entry], width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for (label, text) in facts(row, board) {
        let text = safe(&text);
        for (index, part) in wrap(&text, width.saturating_sub(LABEL)).into_iter().enumerate() {
            let label = if index == 0 { label } else { "" };
            lines.push(Line::new(DIM, format!("{label:LABEL$}")).and(PLAIN, part));
        }
    }
    lines
}

fn facts(row: Row, board: &[Entry]) -> Vec<(&'static str, String)> {
    let (entry, record) = (row.entry, &row.entry.record);
    let mut facts = vec![("name", columns::name(entry))];
    match entry.outcome {
        Some(outcome) => facts.push((outcome.as_str(), row.how_it_ended())),
        None => {
            facts.extend(record.needs.iter().map(|need| ("needs", describe::need(need))));
            facts.push(("message", joined([record.message.as_deref()])));
        }
    }
    let parent = entry.parent.as_deref().map(|parent| {
        let listed = board.iter().find(|it| it.record.session == parent);
        joined([listed.map(columns::name).as_deref(), Some(short_id(parent))])
    });
    let pid = entry.pid.map(|pid| format!("pid {pid}"));
    let who = [Some(&*entry.harness), describe::agent(record), pid.as_deref()];
    facts.extend([
        ("machine", entry.machine.clone().unwrap_or_default()),
        ("task", joined([record.task.as_deref(), record.spell.as_deref()])),
        ("checkout", joined([Some(&*record.checkout.path), record.checkout.branch.as_deref()])),
        ("terminal", entry.terminal.as_ref().map(terminal).unwrap_or_default()),
        ("time", times(row)),
        ("parent", parent.unwrap_or_default()),
        ("session", joined([Some(short_id(&record.session))].into_iter().chain(who))),
        ("key", entry.key.clone().unwrap_or_default()),
    ]);
    let name = facts[0].1.clone();
    facts.retain(|(label, text)| *label != "task" || *text != name);
    facts
}

fn terminal(terminal: &Terminal) -> String {
    let pane = terminal.program.zip(terminal.pane.as_deref());
    let pane = pane.map(|(program, pane)| format!("{} pane {pane}", program.as_str()));
    joined([pane.as_deref(), terminal.tty.as_deref()])
}

fn times(row: Row) -> String {
    let times = &row.entry.time_ms;
    let spent = [
        ("worked", times.working),
        ("waited for you", times.waiting),
        ("blocked", times.blocked),
        ("idle", times.idle),
    ];
    let spent = spent.into_iter().filter(|&(_, millis)| millis >= 1_000);
    let mut parts = vec![format!("started {} ago", row.age(row.entry.record.started_at))];
    parts.extend(spent.map(|(what, millis)| format!("{what} {}", total(millis))));
    parts.join(" · ")
}

/// Breaks text into lines, at a space where there is one. Empty text has no line.
pub fn wrap(mut text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    while let fitting = text.unicode_truncate(width).0
        && !fitting.is_empty()
    {
        let ends_word = text[fitting.len()..].chars().next().is_none_or(|next| next == ' ');
        let space = fitting.rfind(' ').filter(|&at| at > 0 && !ends_word);
        let (line, rest) = text.split_at(space.unwrap_or(fitting.len()));
        lines.push(line);
        text = rest.trim_start();
    }
    lines
}

//! Sessions, needs and spans of time in a person's words.

use std::time::Duration;

use presence_host::{__private::short_id, Need, Record, Timestamp};

pub fn agent(record: &Record) -> Option<&str> {
    record.agent.name.as_deref().or(record.agent.slug.as_deref())
}

/// Such as `codex in shop (main)`.
pub fn who(record: &Record) -> String {
    let name = agent(record).unwrap_or(match record.harness {
        presence_host::Harness::Other => "agent",
        harness => harness.as_str(),
    });
    match &record.checkout.branch {
        Some(branch) => format!("{name} in {} ({branch})", record.repository.name),
        None => format!("{name} in {}", record.repository.name),
    }
}

/// The title of an alert.
pub fn calling(record: &Record) -> String {
    format!("{} needs you", who(record))
}

/// The line that `--needs-you` would take.
pub fn need(need: &Need) -> String {
    match &need.reason {
        Some(reason) => format!("{} — {reason}", need.action),
        None => need.action.clone(),
    }
}

/// A whole record on one line.
pub fn session(record: &Record) -> String {
    let live = record.ended_at.is_none();
    let status = if live && record.stale { "stale" } else { record.status.as_str() };
    let needs = record.needs.iter().filter(|_| live);
    state(record, status)
        + &needs.map(|open| format!("; needs you: {}", need(open))).collect::<String>()
}

/// Such as `3f9a1c codex in shop (main): working: Fix the test`.
pub fn state(record: &Record, state: &str) -> String {
    let line = format!("{} {}: {state}", short_id(&record.session), who(record));
    match record.task.as_deref() {
        None | Some("") => line,
        Some(task) => format!("{line}: {task}"),
    }
}

/// Such as `1 session` or `2 sessions`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Zero when a clock has stepped back.
pub fn elapsed(since: Timestamp, now: Timestamp) -> Duration {
    Duration::from_millis((now.as_millis() - since.as_millis()).try_into().unwrap_or(0))
}

/// Such as `45s`, `4m`, `2h05m` or `3d`.
pub fn span(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3_600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h{:02}m", seconds / 3_600, seconds / 60 % 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

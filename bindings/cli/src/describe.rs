//! Sessions, needs and spans of time in a person's words.

use std::time::Duration;

use presence_host::{Need, Presence, Record, Timestamp};

use crate::common::{Failure, Outcome};

const ID_CHARS: usize = 6;

/// The end of a ref, which is its random part.
pub fn id(reference: &str) -> &str {
    let start = reference.char_indices().rev().nth(ID_CHARS - 1).map_or(0, |(at, _)| at);
    &reference[start..]
}

/// The ref that ends in `given`. What matches nothing is left for the table to refuse.
pub fn full_ref(table: &Presence, given: String) -> Outcome<String> {
    if given.chars().count() < ID_CHARS || table.get(&given)?.is_some() {
        return Ok(given);
    }
    let sessions = table.snapshot()?.sessions;
    let refs = sessions.iter().map(|record| record.session.as_str());
    match refs.filter(|reference| reference.ends_with(&given)).collect::<Vec<_>>()[..] {
        [] => Ok(given),
        [only] => Ok(only.to_owned()),
        ref several => {
            Err(Failure::usage(format_args!("{given} could be any of {}", several.join(", "))))
        }
    }
}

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
    let line = format!("{} {}: {state}", id(&record.session), who(record));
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

/// Reads `500ms`, `2s`, `1h30m` or a bare number of seconds.
pub fn parse_span(text: &str) -> Result<Duration, &'static str> {
    // Longer ones would overflow a deadline.
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
    let span = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    span.map(|span| span.min(CENTURY)).ok_or("expected a time such as 500ms, 2s, 10m or 1h30m")
}

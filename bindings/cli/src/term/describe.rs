//! Sessions, needs and spans of time in a person's words.

use std::time::Duration;

use presence_fleet::__private::Missing;
use presence_host::{
    __private::short_id, Alert, Attention, Entry, Harness, Need, Outcome, Record, Timestamp,
};

pub fn agent(record: &Record) -> Option<&str> {
    record.agent.name.as_deref().or(record.agent.slug.as_deref())
}

/// Such as `codex in shop (main)`.
pub fn who(record: &Record) -> String {
    placed(kind_of(record, record.harness.as_str()).unwrap_or("agent"), record)
}

/// The same with all that an entry adds, such as `Fix the login (gemini) in shop (main)`.
pub fn named(entry: &Entry) -> String {
    let record = &entry.record;
    let placed = match (entry.name.as_deref(), kind_of(record, &entry.harness)) {
        (Some(name), Some(kind)) => placed(&format!("{name} ({kind})"), record),
        (name, kind) => placed(name.or(kind).unwrap_or("agent"), record),
    };
    entry.machine.iter().fold(placed, |placed, machine| format!("{placed} on {machine}"))
}

/// A line about a record, which cannot name its machine.
pub fn on(machine: Option<&str>, line: String) -> String {
    machine.into_iter().fold(line, |line, machine| format!("[{machine}] {line}"))
}

/// Such as `build is unreachable: ssh has ended`.
pub fn missing(missing: &Missing) -> String {
    format!("{} is {}", missing.source, missing.cause)
}

fn kind_of<'a>(record: &'a Record, harness: &'a str) -> Option<&'a str> {
    agent(record).or(Some(harness).filter(|&harness| harness != Harness::Other.as_str()))
}

fn placed(name: &str, record: &Record) -> String {
    match &record.checkout.branch {
        Some(branch) => format!("{name} in {} ({branch})", record.repository.name),
        None => format!("{name} in {}", record.repository.name),
    }
}

/// An alert's title and its text, which is never empty.
pub fn alert(Alert { kind, entry, need: raised, .. }: &Alert) -> (String, String) {
    let [task, message] = [&entry.record.task, &entry.record.message]
        .map(|text| text.as_deref().filter(|text| !text.is_empty()));
    let raised = raised.as_ref().map(need);
    let (verb, text) = match kind {
        Attention::Failed if entry.outcome == Some(Outcome::Lost) => {
            ("was lost", "Its process died, or it was silent for too long")
        }
        Attention::Failed => ("failed", message.or(task).unwrap_or("It gave no reason")),
        Attention::Blocked => ("is blocked", message.or(task).unwrap_or("It gave no reason")),
        Attention::Finished => ("has finished", task.or(message).unwrap_or("Its turn has ended")),
        _ => ("needs you", raised.as_deref().unwrap_or_default()),
    };
    (format!("{} {verb}", named(entry)), text.to_owned())
}

/// Such as `3f9a1c make in shop (main): failed: exit status 2`. None while it is live.
pub fn outcome(entry: &Entry) -> Option<String> {
    let (record, outcome) = (&entry.record, entry.outcome?);
    let line = format!("{} {}: {}", short_id(&record.session), named(entry), outcome.as_str());
    let message = record.message.as_ref().filter(|_| outcome != Outcome::Lost);
    Some(message.into_iter().fold(line, |line, message| format!("{line}: {message}")))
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

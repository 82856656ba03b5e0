//! One step of the journal, with typed getters.

use std::mem::MaybeUninit;

use presence_host::{Change, NewNeed};

use crate::{
    error::presence_error,
    guard::{call, free, put},
    names::{presence_cause, presence_code, presence_event},
    record::{Arena, presence_record},
    text::{presence_str, presence_text, required},
};

/// A need that its session's previous record lacked.
#[repr(C)]
pub struct presence_new_need {
    /// The session's ref.
    session: presence_str,
    action: presence_str,
    /// May be none.
    reason: presence_str,
}

/// One step of the journal. It never changes. Its getters lend until presence_change_free, and
/// give zero for NULL or an index out of range.
pub struct presence_change {
    source: Change,
    cursor: presence_str,
    records: Vec<presence_record>,
    new_needs: Vec<presence_new_need>,
    _arena: Arena,
}

impl presence_change {
    pub fn new(source: Change) -> Self {
        let mut arena = Arena::default();
        let records = source.records().iter().map(|record| arena.record(record)).collect();
        let cursor = arena.strings.keep(&source.cursor);
        let need = |need: &NewNeed| presence_new_need {
            session: arena.strings.keep(&need.session),
            action: arena.strings.keep(&need.action),
            reason: arena.strings.maybe(need.reason.as_deref()),
        };
        let new_needs = source.new_needs.iter().map(need).collect();
        Self { source, cursor, records, new_needs, _arena: arena }
    }
}

/// Why it was sent.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_event(change: Option<&presence_change>) -> presence_event {
    change.map(|change| change.source.event.into()).unwrap_or_default()
}

/// The position after it, from which a watcher can resume.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_cursor(change: Option<&presence_change>) -> presence_str {
    change.map(|change| change.cursor).unwrap_or_default()
}

/// Why the session ended, on PRESENCE_EVENT_ENDED.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_cause(change: Option<&presence_change>) -> presence_cause {
    change.and_then(|change| change.source.cause).map(Into::into).unwrap_or_default()
}

/// How many records it carries: one, or on a hello the whole table.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_record_count(change: Option<&presence_change>) -> usize {
    change.map(|change| change.records.len()).unwrap_or_default()
}

/// One of its records.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_record(
    change: Option<&presence_change>,
    index: usize,
) -> Option<&presence_record> {
    change?.records.get(index)
}

/// How many needs are new, whatever the event; on a hello, all that are open.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_new_need_count(change: Option<&presence_change>) -> usize {
    change.map(|change| change.new_needs.len()).unwrap_or_default()
}

/// One of its new needs.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_new_need(
    change: Option<&presence_change>,
    index: usize,
) -> Option<&presence_new_need> {
    change?.new_needs.get(index)
}

/// The whole change: {cursor, event, data, cause, new_needs}.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_json(
    change: Option<&presence_change>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call(error, || put(out, || presence_text::json(&required(change, "change")?.source)))
}

/// Frees a change, and all that was lent from it.
#[unsafe(no_mangle)]
pub extern "C" fn presence_change_free(change: Option<Box<presence_change>>) {
    free(change);
}

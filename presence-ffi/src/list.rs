//! A table's entries, with typed getters.

use std::mem::MaybeUninit;

use presence_host::Entry;

use crate::{
    error::presence_error,
    guard::{free, read},
    names::{presence_code, presence_process, presence_session_status},
    record::{Arena, millis, presence_record},
    table::{presence_table, view_with},
    text::presence_str,
};

/// Every entry at one moment, oldest session first. It never changes. Its getters and those of its
/// entries lend until presence_list_free, and give zero for NULL or an index out of range.
pub struct presence_list {
    entries: Vec<presence_entry>,
    _arena: Arena,
}

/// All that a list needs to show one session.
pub struct presence_entry {
    source: Entry,
    record: presence_record,
    key: presence_str,
}

/// Reads what presence_entries does. Free it with presence_list_free.
#[unsafe(no_mangle)]
pub extern "C" fn presence_list_new(
    table: Option<&presence_table>,
    flags: u32,
    out: Option<&mut MaybeUninit<Box<presence_list>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| {
        let mut arena = Arena::default();
        let entry = |source: Entry| presence_entry {
            record: arena.record(&source.record),
            key: arena.strings.maybe(source.key.as_deref()),
            source,
        };
        let entries = view_with(table, flags)?.entries()?.into_iter().map(entry).collect();
        Ok(Box::new(presence_list { entries, _arena: arena }))
    })
}

/// How many entries it has.
#[unsafe(no_mangle)]
pub extern "C" fn presence_list_count(list: Option<&presence_list>) -> usize {
    list.map(|list| list.entries.len()).unwrap_or_default()
}

/// One of its entries.
#[unsafe(no_mangle)]
pub extern "C" fn presence_list_entry(
    list: Option<&presence_list>,
    index: usize,
) -> Option<&presence_entry> {
    list?.entries.get(index)
}

/// Frees a list, and all that was lent from it.
#[unsafe(no_mangle)]
pub extern "C" fn presence_list_free(list: Option<Box<presence_list>>) {
    free(list);
}

/// The session.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_record(
    entry: Option<&presence_entry>,
) -> Option<&presence_record> {
    Some(&entry?.record)
}

/// The reporter's key; none when the checkout's path is the key.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_key(entry: Option<&presence_entry>) -> presence_str {
    entry.map(|entry| entry.key).unwrap_or_default()
}

/// The process that it is tied to, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_pid(entry: Option<&presence_entry>) -> u32 {
    entry.and_then(|entry| entry.source.pid).unwrap_or_default()
}

/// Whether that process still runs.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_process(entry: Option<&presence_entry>) -> presence_process {
    entry.map(|entry| entry.source.process.into()).unwrap_or_default()
}

/// Starts at 1 and grows with each report and beat.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_revision(entry: Option<&presence_entry>) -> u64 {
    entry.map(|entry| entry.source.revision).unwrap_or_default()
}

/// When its oldest open need first appeared, in epoch milliseconds; -1 without one, or for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_needs_since(entry: Option<&presence_entry>) -> i64 {
    millis(entry.and_then(|entry| entry.source.needs_since))
}

/// The status to show: a stale session is never working.
#[unsafe(no_mangle)]
pub extern "C" fn presence_entry_display_status(
    entry: Option<&presence_entry>,
) -> presence_session_status {
    entry.map(|entry| entry.source.display_status.into()).unwrap_or_default()
}

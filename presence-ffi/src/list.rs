//! Lists of entries, for a host with no JSON parser.

use std::mem::MaybeUninit;

use presence_host::Entry;

use crate::{
    board::since,
    entry::presence_entry,
    error::presence_error,
    guard::{free, read},
    names::presence_code,
    record::Arena,
    table::{presence_table, view_with},
};

/// Entries at one moment. It never changes. Its getters and those of its entries lend until
/// presence_list_free, and give zero for NULL or an index out of range.
pub struct presence_list {
    entries: Vec<presence_entry>,
    _arena: Arena,
}

fn list(sources: Vec<Entry>) -> Box<presence_list> {
    let mut arena = Arena::default();
    let entries = sources.into_iter().map(|entry| presence_entry::new(entry, &mut arena)).collect();
    Box::new(presence_list { entries, _arena: arena })
}

/// Reads what presence_entries does. Free it with presence_list_free.
#[unsafe(no_mangle)]
pub extern "C" fn presence_list_new(
    table: Option<&presence_table>,
    flags: u32,
    out: Option<&mut MaybeUninit<Box<presence_list>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| view_with(table, flags)?.entries().map(list))
}

/// Reads what presence_board does. Free it with presence_list_free.
#[unsafe(no_mangle)]
pub extern "C" fn presence_list_board(
    table: Option<&presence_table>,
    flags: u32,
    out: Option<&mut MaybeUninit<Box<presence_list>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| view_with(table, flags)?.board().map(list))
}

/// Reads what presence_history does. Free it with presence_list_free.
#[unsafe(no_mangle)]
pub extern "C" fn presence_list_history(
    table: Option<&presence_table>,
    since_ms: i64,
    flags: u32,
    out: Option<&mut MaybeUninit<Box<presence_list>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| view_with(table, flags)?.history(since(since_ms)?).map(list))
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

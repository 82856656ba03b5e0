//! Cursors: one that the journal holds resumes exactly, and any other text gives a hello.
#![no_main]

use std::{collections::HashMap, sync::LazyLock};

use libfuzzer_sys::fuzz_target;
use presence_host::{Event, Options, Presence, limits::MAX_JOURNAL_CHANGES};

const REPORT: &str = include_str!("../../tests/conformance/bench-report.json");
/// Enough for the journal to have dropped its start.
const REPORTS: usize = MAX_JOURNAL_CHANGES as usize + 500;

struct Journal {
    table: Presence,
    /// Every cursor that was given out, oldest first.
    issued: Vec<String>,
    positions: HashMap<String, usize>,
}

static JOURNALS: LazyLock<[Journal; 2]> = LazyLock::new(|| {
    let options = Options::new().clock(|| 1_800_000_000_000);
    let store = tempfile::tempdir().unwrap().keep().join("store");
    [Presence::new(options.clone()), Presence::open(options.store(store))].map(|table| {
        let table = table.unwrap();
        let step = |_| table.report(REPORT).and_then(|_| table.cursor()).unwrap();
        let issued: Vec<_> = (0..REPORTS).map(step).collect();
        let positions = issued.iter().cloned().zip(0..).collect();
        Journal { table, issued, positions }
    })
});

fuzz_target!(|input: (u8, u8, u8, &str)| {
    // A recent cursor with a part replaced, since no fuzzer would guess a table's identity.
    let (which, start, length, text) = input;
    for Journal { table, issued, positions } in &*JOURNALS {
        let mut cursor = issued[REPORTS - 1 - usize::from(which % 4)].clone();
        let start = cursor.len().min(start.into());
        cursor.replace_range(start..cursor.len().min(start + usize::from(length)), text);
        let first = table.watch(Some(&cursor)).unwrap().poll().unwrap();
        match (positions.get(&cursor), first) {
            (position, Some(hello)) if hello.event == Event::Hello => {
                assert!(position.is_none_or(|at| REPORTS - at > MAX_JOURNAL_CHANGES as usize / 2));
                assert_eq!(Some(&hello.cursor), issued.last());
            }
            (Some(at), first) => assert_eq!(first.map(|it| it.cursor).as_ref(), issued.get(at + 1)),
            (None, first) => panic!("{cursor:?} was never given out, yet gave {first:?}"),
        }
    }
});

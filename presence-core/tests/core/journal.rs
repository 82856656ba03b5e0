//! Cursors, the journal's limits, and the hello that stands in for a gap.

use presence_core::{
    __private::retention::Mark,
    Change, Dialect, Event,
    limits::{MAX_JOURNAL_BYTES, MAX_JOURNAL_CHANGES},
};
use serde_json::{Value, json};

use crate::{
    support::{body, validate, value, with},
    world::{DAY, Fixture},
};

fn is_gap(table: &Fixture, cursor: &str) -> bool {
    matches!(table.changes(Some(cursor)).unwrap()[..], [Change { event: Event::Hello, .. }])
}

#[test]
fn a_cursor_that_is_not_ours_gets_a_hello() {
    let (table, other) = (Fixture::new(), Fixture::seeded(99, |_| ()));
    let (start, foreign) = (table.cursor().unwrap(), other.cursor().unwrap());
    table.start("/a");
    assert!(!is_gap(&table, &start));
    let (id, _) = start.split_once('-').unwrap();
    let odd = ["2", "00", "+0", "-1", "", "18446744073709551616"].map(|seq| format!("{id}-{seq}"));
    for cursor in odd.into_iter().chain([foreign, String::new(), "😀".into()]) {
        assert!(is_gap(&table, &cursor), "{cursor}");
    }
    assert_eq!(table.changes(None).unwrap()[0].cursor, table.cursor().unwrap());
}

#[test]
fn the_journal_holds_4096_changes_and_gives_them_in_batches() {
    let table = Fixture::new();
    let (start, text) = (table.cursor().unwrap(), body("/a").to_string());
    (0..MAX_JOURNAL_CHANGES).for_each(|_| drop(table.report(&text, None).unwrap()));
    assert!(!table.engine().fetch(table.fetching(Some(&start))).unwrap().caught_up);
    let news = table.news();
    assert_eq!(news.len(), 4_096);
    assert!(table.engine().fetch(table.fetching(Some(&news[4_000].cursor))).unwrap().caught_up);

    table.start("/a");
    assert!(is_gap(&table, &start));
    assert!(!is_gap(&table, &news[0].cursor));
}

#[test]
fn the_journal_holds_a_day() {
    let table = Fixture::with(|config| config.auto_sweep = false);
    let start = table.cursor().unwrap();
    table.start("/a");
    for (time, gap) in [(DAY, false), (DAY + 1, true)] {
        table.set_time(time);
        table.health().unwrap();
        assert_eq!(is_gap(&table, &start), gap);
    }
}

#[test]
fn the_byte_limit_is_exactly_8_mib() {
    let outlived = |offset| Mark::default().outlived(&Mark { offset, ..Mark::default() });
    assert_eq!([8_388_608, 8_388_609].map(outlived), [false, true]);
}

#[test]
fn large_records_fill_the_journal_sooner_wherever_their_bulk_is() {
    let (line, long) = ("😀".repeat(256), "p".repeat(15_000));
    let in_paths = json!({
        "repository": { "root": long, "name": line, "remote": { "provider": "other", "url": long } },
        "checkout": { "path": long, "branch": line, "linked_worktree": false },
    });
    let mut in_lines = json!({
        "spell": line, "task": line, "message": line, "agent": body("")["agent"],
        "needs_you": vec![json!({ "action": line, "reason": line }); 10],
    });
    in_lines["agent"]["aliases"] = vec![json!({ "value": line, "context": "slug" }); 20].into();
    for bulk in [in_paths, in_lines] {
        let table = Fixture::new();
        let (start, report) = (table.cursor().unwrap(), validate(with(body("/a"), bulk)).unwrap());
        let text = value(report).to_string();
        let size = value(table.report(&text, None).unwrap().record).to_string().len() as u64;
        // The store estimates a record's size, to within a few percent.
        let room = MAX_JOURNAL_BYTES / size;
        (1..room - 2).for_each(|_| drop(table.report(&text, None).unwrap()));
        assert!(!is_gap(&table, &start));
        (0..5).for_each(|_| drop(table.report(&text, None).unwrap()));
        assert!(is_gap(&table, &start));
    }
}

#[test]
fn all_twenty_needs_can_be_new() {
    let table = Fixture::new();
    let needs: Value =
        (0..20).map(|n| json!({ "action": n.to_string(), "reason": null })).collect();
    table.say("/a", json!({ "needs_you": needs }));
    assert_eq!(table.news()[0].new_needs.len(), 20);
}

#[test]
fn a_record_is_read_back_from_either_dialect() {
    let table = Fixture::with(|config| config.dialect = Dialect::V1_23);
    let needs = json!([{ "action": "Approve", "reason": null }]);
    let record = table.say("/a", json!({ "required_actions": needs })).record;
    let read: presence_core::Record = serde_json::from_value(value(record)).unwrap();
    assert_eq!(value(read)["needs_you"], needs);
}

#[test]
fn watchers_are_woken_only_when_the_journal_grows() {
    let table = Fixture::new();
    table.start("/a");
    table.snapshot().unwrap();
    assert_eq!(table.world.lock().rings, 1);
    table.set_time(90_000);
    table.snapshot().unwrap();
    assert_eq!(table.world.lock().rings, 2);
}

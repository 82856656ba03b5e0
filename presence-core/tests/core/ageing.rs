//! Deadlines, just before and at their time.

use presence_core::{Code, DisplayStatus, Event, Liveness};

use crate::{
    support::{assert_refused, at, body},
    world::{DAY, Fixture, START},
};

#[test]
fn a_session_goes_stale_and_expires_on_the_millisecond() {
    let table = Fixture::new();
    assert_eq!(table.next_deadline().unwrap(), None);
    table.start("/a");
    table.news();
    for (deadline, event) in [(90_000, Event::Stale), (DAY, Event::Expired)] {
        table.set_time(deadline - 1);
        assert_eq!(table.next_deadline().unwrap(), Some(at(START + deadline)));
        assert_eq!(
            table.engine().fetch(table.fetching(None)).unwrap().next_due,
            Some(START + deadline)
        );
        assert_eq!(table.events(), []);
        table.set_time(deadline);
        assert_eq!(table.events(), [event]);
    }
    assert_eq!(table.next_deadline().unwrap(), None);
}

#[test]
fn the_reporters_options_decide_and_each_event_comes_once() {
    let patient = Fixture::new();
    let hasty = patient.handle(|config| config.stale_after_ms = 10);
    let (slow, quick) = (patient.start("/slow"), hasty.start("/quick"));
    patient.set_time(10);
    assert!(patient.get(&quick).unwrap().unwrap().stale);
    assert!(!hasty.get(&slow).unwrap().unwrap().stale);
    assert_eq!(hasty.events(), [Event::Started, Event::Started, Event::Stale]);
}

#[test]
fn the_longest_settings_mean_never() {
    let table = Fixture::with(|c| (c.stale_after_ms, c.expire_after_ms) = (u64::MAX, u64::MAX));
    let session = table.start("/a");
    table.set_time(1_000_000 * DAY);
    assert!(!table.get(&session).unwrap().unwrap().stale);
    assert_eq!(table.next_deadline().unwrap(), None);
}

#[test]
fn without_auto_sweep_a_watcher_has_no_deadline() {
    let table = Fixture::with(|config| config.auto_sweep = false);
    table.start("/a");
    assert_eq!(table.engine().fetch(table.fetching(None)).unwrap().next_due, None);
}

/// Fails the first try of each of the next reads, as a store that cannot be written does.
fn fill_disk(table: &Fixture, reads: usize) {
    table.world.lock().failures = [Some(Code::StoreUnavailable), None].repeat(reads).into();
}

#[test]
fn a_store_that_cannot_be_written_is_aged_only_in_the_view() {
    let table = Fixture::new();
    let manual = table.handle(|config| config.auto_sweep = false);
    let expired = table.start("/expired");
    table.set_time(DAY - 90_000);
    let (stale, dead) = (table.start("/stale"), table.start_tied("/dead", 7));
    table.start_tied("/living", 8);
    let cursor = table.cursor().unwrap();
    let paths = ["/stale", "/living"];
    // The first session is stale by now, and that is stored.
    table.set_time(DAY);
    table.set_process(7, Liveness::Dead);

    fill_disk(&table, 3);
    assert!(table.get(&stale).unwrap().unwrap().stale);
    assert_eq!([table.get(&expired).unwrap(), table.get(&dead).unwrap()], [None, None]);
    fill_disk(&table, 1);
    let entries = table.entries().unwrap();
    assert_eq!(entries.iter().map(|it| &it.record.checkout.path).collect::<Vec<_>>(), paths);
    assert!(entries.iter().all(|entry| entry.display_status == DisplayStatus::Unknown));
    fill_disk(&table, 1);
    assert_eq!(table.health().unwrap().sessions, 2);
    fill_disk(&table, 1);
    assert_eq!(manual.health().unwrap().sessions, 3);
    fill_disk(&table, 1);
    assert_eq!(table.engine().fetch(table.fetching(None)).unwrap().next_due, None);

    assert_eq!(manual.cursor().unwrap(), cursor);
}

#[test]
fn a_write_a_sweep_or_a_busy_store_fails_instead() {
    let table = Fixture::new();
    fill_disk(&table, 1);
    assert_refused(table.report(body("/a"), None), Code::StoreUnavailable, None);
    fill_disk(&table, 1);
    assert_refused(table.sweep(), Code::StoreUnavailable, None);
    table.world.lock().failures = [Some(Code::StoreBusy)].into();
    assert_refused(table.snapshot(), Code::StoreBusy, None);
}

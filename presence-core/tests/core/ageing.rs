//! Deadlines, just before and at their time.

use presence_core::{__private::Recall, Code, DisplayStatus, Event, Liveness};
use serde_json::json;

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

#[test]
fn a_store_that_cannot_be_written_is_aged_only_in_the_view() {
    [Code::StoreUnavailable, Code::StoreBusy].into_iter().for_each(age_in_the_view);
}

fn age_in_the_view(failure: Code) {
    let table = Fixture::shared(|_| ());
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

    table.world.lock().writes_fail = Some(failure);
    assert!(table.get(&stale).unwrap().unwrap().stale);
    assert_eq!([table.get(&expired).unwrap(), table.get(&dead).unwrap()], [None, None]);
    let entries = table.entries().unwrap();
    assert_eq!(entries.iter().map(|it| &it.record.checkout.path).collect::<Vec<_>>(), paths);
    assert!(entries.iter().all(|entry| entry.display_status == DisplayStatus::Unknown));
    assert_eq!(table.health().unwrap().sessions, 2);
    assert_eq!(manual.health().unwrap().sessions, 3);
    assert_eq!(table.engine().fetch(table.fetching(None)).unwrap().next_due, None);

    assert_eq!(manual.cursor().unwrap(), cursor);
}

#[test]
fn a_write_a_sweep_or_a_read_that_is_locked_out_fails_instead() {
    let table = Fixture::shared(|_| ());
    table.world.lock().writes_fail = Some(Code::StoreUnavailable);
    assert_refused(table.report(body("/a"), None), Code::StoreUnavailable, None);
    assert_refused(table.sweep(), Code::StoreUnavailable, None);
    table.world.lock().reads_fail = Some(Code::StoreBusy);
    assert_refused(table.snapshot(), Code::StoreBusy, None);
}

#[test]
fn a_write_takes_one_step_of_a_long_catch_up_and_a_read_takes_the_rest() {
    let table = Fixture::shared(|_| ());
    (0..300).for_each(|n| drop(table.start(&format!("/{n}"))));
    table.news();
    let without_ageing = table.handle(|config| config.auto_sweep = false);
    table.set_time(90_000);

    // Its own row is beyond the first step, and still goes stale before it resumes.
    assert_eq!(table.say("/299", json!({})).event, Event::Resumed);
    assert_eq!(without_ageing.events(), [vec![Event::Stale; 129], vec![Event::Resumed]].concat());
    assert_eq!(table.snapshot().unwrap().sessions.iter().filter(|it| it.stale).count(), 299);
    assert_eq!(without_ageing.events(), [Event::Stale; 171]);
}

#[test]
fn a_full_table_makes_room_from_sessions_that_expired_beyond_the_first_step() {
    let table = Fixture::shared(|config| config.max_sessions = 200);
    (0..199).for_each(|n| drop(table.start(&format!("/{n}"))));
    table.handle(|config| config.expire_after_ms = 90_000).start("/brief");
    table.set_time(90_000);
    assert!(table.say("/new", json!({})).created);
    assert_refused(table.report(body("/more"), None), Code::TooManySessions, None);
}

#[test]
fn a_read_writes_only_when_something_is_due() {
    let table = Fixture::shared(|_| ());
    let session = table.start_tied("/a", 7);
    table.world.lock().transactions = 0;
    table.entries().and(table.health()).and(table.get(&session)).and(table.cursor()).unwrap();
    assert_eq!(table.world.lock().transactions, 4);
    table.set_time(90_000);
    table.entries().unwrap();
    assert_eq!(table.world.lock().transactions, 7);
}

#[test]
fn a_watcher_in_a_lull_begins_no_transaction_until_a_write_a_deadline_or_a_death() {
    let table = Fixture::shared(|_| ());
    table.start_tied("/a", 7);
    let (mut cursor, mut recall) = (table.cursor().unwrap(), Recall::default());
    let mut follow = || {
        table.world.lock().transactions = 0;
        let batch = table.engine().follow(table.fetching(Some(&cursor)), &mut recall).unwrap();
        cursor = batch.cursor;
        let events: Vec<_> = batch.changes.iter().map(|change| change.event).collect();
        (events, table.world.lock().transactions > 0)
    };
    let causes: [(&dyn Fn(), _); 3] = [
        (&|| drop(table.start("/a")), Event::Updated),
        (&|| table.set_time(90_000), Event::Stale),
        (&|| table.set_process(7, Liveness::Dead), Event::Ended),
    ];
    for (cause, event) in causes {
        assert_eq!(follow().0, []);
        // On Windows no connection is kept, through which to see that nothing has changed.
        assert_eq!(follow(), (vec![], cfg!(windows)));
        cause();
        assert_eq!(follow(), (vec![event], true));
    }
}

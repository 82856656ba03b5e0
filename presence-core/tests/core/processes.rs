//! Sessions that are tied to processes.

use presence_core::{Cause, Event, Liveness};

use crate::{
    support::at,
    world::{DAY, Fixture, START},
};

fn causes(table: &Fixture) -> Vec<Cause> {
    table.news().iter().filter_map(|change| change.cause).collect()
}

#[test]
fn a_report_looks_only_at_its_own_row_and_never_inherits_a_dead_run() {
    let table = Fixture::new();
    let old = table.start_tied("/a", 1);
    table.start_tied("/b", 2);
    table.start_tied("/a", 1);
    assert!(table.world.lock().looks.is_empty());

    table.set_process(1, Liveness::Dead);
    assert_ne!(table.start("/a"), old);
    assert_eq!(table.world.lock().looks, [1]);
    assert_eq!(causes(&table), [Cause::ProcessExit]);
}

#[test]
fn a_list_looks_once_at_each_process_that_still_has_a_session() {
    let table = Fixture::new();
    for (path, pid) in [("/a", 1), ("/b", 1), ("/c", 2), ("/c", 3)] {
        table.start_tied(path, pid);
    }
    table.end_session(&table.start_tied("/d", 4), None).unwrap();
    table.world.lock().looks.clear();
    assert_eq!(table.entries().unwrap().len(), 3);
    assert_eq!(table.world.lock().looks, [1, 3]);
}

#[test]
fn a_living_process_gets_a_day_at_a_time() {
    let table = Fixture::new();
    table.start_tied("/a", 1);
    table.set_time(30 * DAY);
    assert_eq!(table.events(), [Event::Started, Event::Stale]);
    assert_eq!(table.next_deadline().unwrap(), Some(at(START + 31 * DAY)));
    table.set_process(1, Liveness::Dead);
    table.set_time(31 * DAY);
    assert_eq!(causes(&table), [Cause::ProcessExit]);
}

#[test]
fn a_process_that_cannot_be_seen_gets_a_week_in_all() {
    let table = Fixture::new();
    table.set_process(1, Liveness::Unknown);
    table.start_tied("/a", 1);
    table.set_time(7 * DAY - 1);
    assert_eq!(table.events(), [Event::Started, Event::Stale]);
    table.set_time(7 * DAY);
    assert_eq!(table.events(), [Event::Expired]);
}

#[test]
fn a_watcher_gets_news_before_deaths_but_never_a_dead_session_in_a_hello() {
    let table = Fixture::new();
    let start = table.cursor().unwrap();
    table.start_tied("/a", 1);
    table.set_process(1, Liveness::Dead);
    let news = table.engine().fetch(table.fetching(Some(&start))).unwrap();
    assert_eq!((news.changes.len(), news.any_tied), (1, true));
    let next = table.engine().fetch(table.fetching(Some(&news.cursor))).unwrap();
    assert_eq!((next.changes[0].cause, next.any_tied), (Some(Cause::ProcessExit), false));

    table.start_tied("/a", 2);
    table.set_process(2, Liveness::Dead);
    assert_eq!(table.engine().fetch(table.fetching(None)).unwrap().changes[0].records(), []);
}

#[test]
fn the_nearest_ancestor_with_sessions_is_the_one_joined() {
    let table = Fixture::new();
    for (path, pid) in [("/far", 1), ("/near", 2), ("/near too", 2), ("/reused", 3), ("/other", 4)]
    {
        table.start_tied(path, pid);
    }
    let joined = |pids: &[u32]| -> Vec<String> {
        let entries = table.engine().tied_to_first(pids, |tie| tie.pid != 3).unwrap();
        entries.iter().map(|entry| entry.record.checkout.path.clone()).collect()
    };
    assert_eq!(joined(&[9, 3, 2, 1]), ["/near", "/near too"]);
    assert!(joined(&[9, 3]).is_empty());
}

#[test]
fn a_table_full_of_dead_processes_sessions_makes_room() {
    for shared in [false, true] {
        let table = Fixture::on_either(shared, |config| config.max_sessions = 2);
        let (living, _) = (table.start_tied("/a", 7), table.start_tied("/b", 8));
        table.set_process(8, Liveness::Dead);
        let new = table.start("/c");
        let listed = table.snapshot().unwrap().sessions;
        assert_eq!(listed.iter().map(|it| &it.session).collect::<Vec<_>>(), [&living, &new]);
    }
}

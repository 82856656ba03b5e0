//! Watchers: what they hear, what wakes them, and gaps.

use std::{thread, time::Duration};

use presence_host::{Code, Dialect, Event, Options, Until, limits::MAX_JOURNAL_CHANGES};

use crate::support::*;

#[test]
fn a_hello_shows_the_table_as_it_was_when_watch_was_called() {
    both(|rig| {
        rig.table.report(asking("/a", "Approve")).unwrap();
        let watcher = rig.table.watch(None).unwrap();
        rig.report("/b", "idle");
        let [hello, started] = &drain(&watcher)[..] else { panic!() };
        assert_eq!((hello.event, hello.records().len()), (Event::Hello, 1));
        assert_eq!(hello.new_needs[0].action, "Approve");
        assert_eq!(started.records()[0].checkout.path, "/b");
        assert_eq!(started.cursor, rig.table.cursor().unwrap());
    });
}

#[test]
fn a_cursor_resumes_and_any_other_text_gets_a_hello() {
    let foreign = Rig::shared().table.cursor().unwrap();
    both(|rig| {
        rig.report("/a", "working");
        let cursor = rig.table.cursor().unwrap();
        rig.report("/a", "idle");
        assert_eq!(events(&rig.table.watch(Some(&cursor)).unwrap()), [Event::Updated]);
        for other in [&foreign, "", "nonsense", &format!("{cursor}00")] {
            assert_eq!(events(&rig.table.watch(Some(other)).unwrap()), [Event::Hello], "{other}");
        }
    });
}

#[test]
fn the_journal_keeps_exactly_its_limit_of_changes() {
    both(|rig| {
        let (in_time, late) = (rig.watch(), rig.watch());
        for _ in 0..MAX_JOURNAL_CHANGES {
            rig.report("/a", "working");
        }
        assert_eq!(drain(&in_time).len() as u64, MAX_JOURNAL_CHANGES);
        rig.report("/a", "idle");
        assert_eq!(events(&in_time), [Event::Updated]);
        assert_eq!(events(&late), [Event::Hello]);
    });
}

#[test]
fn the_journal_is_bounded_in_bytes() {
    both(|rig| {
        let (in_time, late) = (rig.watch(), rig.watch());
        let path = "/x".repeat(30_000);
        let report = |times| (0..times).for_each(|_| drop(rig.report(&path, "working")));
        report(135);
        assert_eq!(drain(&in_time).len(), 135);
        report(6);
        assert_eq!(events(&late), [Event::Hello]);
    });
}

#[test]
fn the_journal_forgets_after_a_day_but_its_end_stays_valid() {
    both(|rig| {
        let before = rig.table.cursor().unwrap();
        let session = rig.report("/a", "working").session.clone();
        rig.table.end_session(presence_host::Target::Session(&session), None).unwrap();
        let end = rig.table.cursor().unwrap();
        rig.advance(24 * HOUR + 1);
        assert_eq!(rig.table.cursor().unwrap(), end);
        rig.report("/b", "working");
        assert_eq!(events(&rig.table.watch(Some(&end)).unwrap()), [Event::Started]);
        assert_eq!(events(&rig.table.watch(Some(&before)).unwrap()), [Event::Hello]);
    });
}

#[test]
fn a_blocked_watcher_wakes_for_a_write_an_injected_deadline_and_a_close() {
    both(|rig| {
        let watcher = rig.watch();
        let (tell, heard) = std::sync::mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(|| (&watcher).for_each(|change| tell.send(change.unwrap().event).unwrap()));
            rig.report("/a", "working");
            assert_eq!(heard.recv_timeout(LONG), Ok(Event::Started));
            rig.advance(90_000);
            assert_eq!(heard.recv_timeout(LONG), Ok(Event::Stale));
            rig.table.close();
        });
        assert_eq!(code(watcher.poll()), Code::Closed);
        assert_eq!(code(rig.table.snapshot()), Code::Closed);
    });
}

#[test]
fn a_watcher_alone_ages_a_table_on_the_real_clock() {
    both_in_real_time(Options::new().stale_after_ms(20).expire_after_ms(40), |table, _| {
        let watcher = table.watch(Some(&table.cursor().unwrap())).unwrap();
        table.report(body("/a", "working")).unwrap();
        assert!((0..3).any(|_| next(&watcher).event == Event::Expired));
    });
}

#[test]
fn a_poll_gives_what_was_committed_while_the_lock_is_held() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(u64::MAX));
    let impatient = rig.open(|options| options.busy_timeout_ms(5)).unwrap();
    let watcher = rig.watch();
    rig.report("/a", "working");
    let _lock = rig.hold_lock();
    let busy = impatient.report(body("/b", "idle")).unwrap_err();
    assert_eq!(busy.code(), Code::StoreBusy);
    let is_named = busy.message().contains(&format!("pid {} (", std::process::id()));
    assert_eq!(is_named, cfg!(target_os = "linux"), "{busy}");
    assert_eq!(events(&watcher), [Event::Started]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_holder_of_the_lock_is_named_while_other_locks_come_and_go() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(1));
    rig.report("/a", "working");
    let _lock = rig.hold_lock();
    let others = [(); 4].map(|()| tempfile::tempfile().unwrap());
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..300 {
                let busy = rig.table.report(body("/b", "idle")).unwrap_err();
                assert!(
                    busy.message().contains(&format!("pid {} (", std::process::id())),
                    "{busy}"
                );
            }
        });
        while !writer.is_finished() {
            others.iter().for_each(|file| file.lock().unwrap());
            others.iter().for_each(|file| file.unlock().unwrap());
        }
    });
}

#[test]
fn a_watcher_outlasts_a_writer_that_is_stopped_in_its_commit() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(u64::MAX));
    let watcher = rig.watch();
    rig.report("/a", "working");
    let (lock, writer) = (rig.hold_lock(), rig.sql());
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_eq!(watcher.poll().unwrap(), None);
    assert_eq!(watcher.next_timeout(Duration::from_millis(20)).unwrap(), None);
    drop((lock, writer));
    assert_eq!(next(&watcher).event, Event::Started);
}

#[test]
fn reads_go_on_beside_a_stopped_reader_and_show_what_is_due() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(5));
    rig.report("/a", "working");
    let watcher = rig.watch();
    let lock = rig.share_lock();
    rig.advance(90_000);
    assert!(rig.table.snapshot().unwrap().sessions[0].stale);
    assert_eq!(code(rig.table.report(body("/b", "idle"))), Code::StoreBusy);
    assert_eq!(events(&watcher), []);
    drop(lock);
    assert_eq!(next(&watcher).event, Event::Stale);
}

#[test]
fn each_handle_hears_its_own_dialect_and_ages_by_the_reporter_s_deadlines() {
    let rig = Rig::shared();
    let other = rig.open(|it| it.dialect(Dialect::V1_23).stale_after_ms(1)).unwrap();
    rig.report("/a", "working");
    let watcher = other.watch(Some(&other.cursor().unwrap())).unwrap();
    rig.table.report(asking("/a", "Approve")).unwrap();
    rig.advance(89_999);
    let [change] = &drain(&watcher)[..] else { panic!() };
    assert_eq!(change.event, Event::ActionRequired);
    assert_eq!(serde_json::json!(change.data)["required_actions"][0]["action"], "Approve");
}

#[test]
fn threads_lose_nothing() {
    both_with(
        |options| options.busy_timeout_ms(60_000),
        |rig| {
            let watcher = rig.watch();
            thread::scope(|scope| {
                for _ in 0..8 {
                    scope.spawn(|| (0..50).for_each(|_| drop(rig.report("/a", "working"))));
                }
            });
            assert_eq!(drain(&watcher).len(), 400);
            assert_eq!(rig.table.entries().unwrap()[0].revision, 400);
        },
    );
}

#[test]
fn a_journal_that_has_wrapped_resumes_from_its_limit_and_stores_little_more() {
    both(|rig| {
        let (mut cursors, most) = (vec![], MAX_JOURNAL_CHANGES as usize);
        for made in 1..most + 70 {
            cursors.push(rig.table.cursor().unwrap());
            rig.report("/a", "working");
            if made > most {
                let first = |at: usize| next(&rig.table.watch(Some(&cursors[at])).unwrap()).event;
                assert_eq!(first(made - most - 1), Event::Hello);
                assert!(made % 16 != 0 || first(made - most) == Event::Updated);
            }
        }
        if rig.file("presence.db").exists() {
            let held = rig.sql().query_row("SELECT count(*) FROM journal", [], |it| it.get(0));
            assert!((4_096..=4_096 + 32).contains(&held.unwrap_or(0)));
        }
    });
}

#[test]
fn both_stores_weigh_long_keys_alike() {
    let gap_after = |rig: Rig| {
        let (start, key) = (rig.table.cursor().unwrap(), "k".repeat(4_096));
        let report = || rig.table.report_as(body(&"/x".repeat(20_000), "idle"), Some(&key), None);
        let is_gap = || {
            let waited = rig.table.wait(&[Until::Idle], None, Some(&start), Some(Duration::ZERO));
            waited.unwrap().reported_at.as_millis() != START
        };
        (0..180).for_each(|_| drop(report().unwrap()));
        rig.advance(1);
        (181..220).find(|_| report().is_ok() && is_gap())
    };
    assert_eq!([false, true].map(|shared| gap_after(Rig::new(shared, |it| it))), [Some(189); 2]);
}

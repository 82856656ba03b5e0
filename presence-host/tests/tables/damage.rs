//! A store that is damaged, deleted, rebooted or not private.

use std::{fs, time::Duration};

use presence_host::{__private::note_hook_failure, Code, Event, Options, Presence, Target};

use crate::support::*;

fn names(rig: &Rig) -> Vec<String> {
    let files = fs::read_dir(rig.file("")).unwrap();
    files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
}

fn cut(rig: &Rig, length: u64) {
    fs::File::options().write(true).open(rig.file("presence.db")).unwrap().set_len(length).unwrap();
}

#[test]
fn a_damaged_store_is_set_aside_and_every_handle_moves_on() {
    let damages: [fn(&Rig); 5] = [
        |rig| cut(rig, 0),
        |rig| cut(rig, 50),
        |rig| cut(rig, 8_192),
        |rig| fs::write(rig.file("presence.db"), "not a database ".repeat(5_000)).unwrap(),
        |rig| rig.sql().execute_batch("DELETE FROM meta").unwrap(),
    ];
    for (index, damage) in damages.into_iter().enumerate() {
        for by_a_new_handle in [false, true] {
            println!("damage {index}, new handle: {by_a_new_handle}");
            let rig = Rig::shared();
            let other = rig.reopen();
            rig.report("/a", "working");
            let watcher = other.watch(Some(&other.cursor().unwrap())).unwrap();
            damage(&rig);
            let table = if by_a_new_handle { rig.reopen() } else { rig.table.clone() };
            assert!(table.report(body("/a", "idle")).unwrap().created);
            let hello = next(&watcher);
            assert_eq!((hello.event, hello.records().len()), (Event::Hello, 1));
            assert_eq!(rig.warnings(), ["store_replaced"]);
            assert_eq!(names(&rig).iter().filter(|it| it.starts_with("damaged-")).count(), 1);
        }
    }
}

#[test]
fn an_unreadable_row_is_set_aside_alone_by_whichever_call_meets_it() {
    let calls: [fn(&Rig, &str); 4] = [
        |rig, _| assert_eq!(rig.table.entries().unwrap().len(), 2),
        |rig, bad| assert_eq!(rig.table.get(bad).unwrap(), None),
        |rig, _| assert!(rig.table.report(body("/bad", "idle")).unwrap().created),
        |rig, _| {
            rig.advance(90_000);
            assert_eq!(rig.table.health().unwrap().sessions, 2);
        },
    ];
    for damage in [
        "record = replace(record, 'codex', 'gemini')",
        "record = substr(record, 1, 30)",
        "record = x'ff00'",
        "record = CAST(x'ff00' AS TEXT)",
        "extra = '['",
        "needs_since = '7'",
        "revision = -1",
        "stale_at = 'soon'",
        "pid = 'mine'",
    ] {
        for (index, call) in calls.iter().enumerate() {
            println!("{damage}, call {index}");
            let rig = Rig::shared();
            let [first, bad, last] = ["/a", "/bad", "/c"].map(|path| rig.report(path, "waiting"));
            let watcher = rig.watch();
            let sql = format!("UPDATE sessions SET {damage} WHERE session = ?");
            rig.sql().execute(&sql, [&bad.session]).unwrap();
            call(&rig, &bad.session);

            let gone = next(&watcher);
            assert_eq!((gone.event, gone.records()), (Event::Expired, &[bad.clone()][..]));
            let [warning] = &rig.table.status().unwrap().warnings[..] else { panic!() };
            assert!(warning.code == "row_set_aside" && warning.message.contains(&bad.session));
            assert!([first, last].iter().all(|it| rig.table.get(&it.session).unwrap().is_some()));
            fs::remove_file(rig.file("set-aside-rows")).unwrap();
            assert_eq!(rig.warnings(), [""; 0]);
        }
    }
}

#[test]
fn an_unreadable_change_or_reporter_is_passed_over() {
    let rig = Rig::shared();
    let watcher = rig.watch();
    ["/a", "/b", "/c"].into_iter().for_each(|path| drop(rig.report(path, "idle")));
    let damage = "UPDATE journal SET record = '{' WHERE seq = 2; UPDATE reporters SET format = 'x'";
    rig.sql().execute_batch(damage).unwrap();
    assert_eq!(events(&watcher), [Event::Started; 2]);
    assert_eq!((rig.table.health().unwrap().sessions, rig.warnings()), (3, vec![]));
}

#[test]
fn a_missing_table_is_made_again_and_costs_no_row() {
    for table in ["journal", "ended", "reporters", "boots"] {
        let rig = Rig::shared();
        let kept = rig.report("/a", "waiting");
        rig.sql().execute_batch(&format!("DROP TABLE {table}")).unwrap();
        rig.reopen().report_as(body("/b", "idle"), Some("k"), Some(std::process::id())).unwrap();
        rig.table.end_session(Target::Key("k"), None).unwrap();
        assert_eq!(rig.table.snapshot().unwrap().sessions, [kept], "{table}");
        assert_eq!(rig.warnings(), [""; 0]);
    }
}

#[test]
fn scribbles_anywhere_never_panic_and_reports_work_again() {
    let rig = Rig::shared();
    (0..20).for_each(|index| drop(rig.report(&format!("/{index}"), "working")));
    let whole = fs::read(rig.file("presence.db")).unwrap();
    // The header's version and write flags mean something else when changed, so start after it.
    for start in (100..whole.len() - 64).step_by(509) {
        let mut bytes = whole.clone();
        bytes[start..start + 64].iter_mut().for_each(|byte| *byte = byte.wrapping_mul(31) ^ 0x5a);
        fs::remove_file(rig.file("presence.db")).unwrap();
        fs::write(rig.file("presence.db"), bytes).unwrap();
        let table = rig.reopen();
        table.status().unwrap();
        // A hello reads every row, so a store that must be replaced is replaced by now.
        let watcher = table.watch(None).unwrap();
        assert_eq!(next(&watcher).event, Event::Hello, "at {start}");
        let record = table.report(body("/new", "idle")).unwrap().record;
        assert_eq!(table.get(&record.session).unwrap().as_ref(), Some(&record), "at {start}");
        assert_eq!(next(&watcher).records().last(), Some(&record), "at {start}");
    }
}

#[test]
fn a_deleted_store_is_made_again_and_watchers_follow_the_new_one() {
    for name in ["presence.db", ""] {
        let rig = Rig::shared();
        rig.report("/a", "working");
        let other = rig.reopen();
        let watcher = other.watch(Some(&other.cursor().unwrap())).unwrap();
        assert!(watcher.next_timeout(Duration::from_millis(1)).unwrap().is_none());
        fs::remove_file(rig.file(name)).or_else(|_| fs::remove_dir_all(rig.file(name))).unwrap();
        assert_eq!(next(&watcher).event, Event::Hello);
        rig.report("/b", "working");
        assert_eq!(next(&watcher).event, Event::Started);
        assert_eq!(rig.warnings(), [""; 0]);
    }
}

#[cfg(unix)] // Windows has no boot id.
#[test]
fn after_a_reboot_rows_stay_and_cursors_do_not() {
    let rig = Rig::shared();
    rig.report("/a", "working");
    let watcher = rig.watch();
    rig.sql().execute("UPDATE meta SET boot = boot + 1", []).unwrap();
    let hello = next(&watcher);
    assert_eq!((hello.event, hello.records().len()), (Event::Hello, 1));
    assert_eq!(events(&watcher), []);
}

#[cfg(unix)] // Windows has no boot id.
#[test]
fn after_a_reboot_a_torn_index_is_found() {
    let rig = Rig::shared();
    rig.report("/a", "working");
    let tear = "UPDATE meta SET boot = boot + 1; PRAGMA writable_schema = ON;
        UPDATE sqlite_schema SET sql = replace(sql, '(due)', '(revision)') WHERE name = 'sessions_due'";
    rig.sql().execute_batch(tear).unwrap();
    assert_eq!(rig.reopen().health().unwrap().sessions, 0);
    assert_eq!(rig.warnings(), ["store_replaced"]);
}

#[cfg(unix)] // The tests of `sys` read Windows' access lists.
#[test]
fn the_files_are_private_and_a_folder_that_others_can_write_is_refused() {
    use std::os::unix::fs::PermissionsExt;

    let chmod = |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let rig = Rig::shared();
    rig.report("/a", "working");
    let mode = |name: &str| fs::metadata(rig.file(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(""), 0o700);
    assert_eq!(names(&rig).iter().map(|name| mode(name)).collect::<Vec<_>>(), [0o600; 6]);
    chmod(rig.file(""), 0o755);
    assert_eq!(rig.warnings(), ["permissions"]);
    chmod(rig.file(""), 0o777);
    let error = rig.open(|options| options).unwrap_err();
    assert_eq!(error.code(), Code::StoreUnavailable);
    assert!(error.message().contains("chmod 700") && error.message().contains("/store"));
}

#[test]
fn text_that_has_left_the_table_the_journal_and_history_has_left_the_files() {
    let rig = Rig::shared();
    let in_files = || {
        let holds = |name: &String| {
            String::from_utf8_lossy(&fs::read(rig.file(name)).unwrap()).contains("SECRET")
        };
        names(&rig).iter().any(holds)
    };
    rig.table.report_as(asking("/SECRET", "SECRET"), Some("SECRET"), None).unwrap();
    rig.table.end_session(Target::Key("SECRET"), None).unwrap();
    assert!(in_files());
    rig.advance(7 * 24 * HOUR);
    rig.table.snapshot().unwrap();
    assert!(!in_files());
}

#[test]
fn an_ordinary_sqlite_reader_makes_writers_wait_and_harms_nothing() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(10));
    let reader = rig.sql();
    reader.execute_batch("BEGIN; UPDATE meta SET boot = boot").unwrap();
    assert_eq!(code(rig.table.report(body("/a", "idle"))), Code::StoreBusy);
    drop(reader);
    assert!(rig.table.report(body("/a", "idle")).unwrap().created);
    assert_eq!(rig.warnings(), [""; 0]);
}

#[test]
fn a_hook_s_failure_is_a_warning() {
    let rig = Rig::shared();
    note_hook_failure(&rig.file(""), "the payload\nis not JSON");
    let warning = rig.table.status().unwrap().warnings.remove(0);
    assert_eq!(warning.code, "hook_failed");
    assert!(warning.message.contains("the payload is not JSON"));
}

#[test]
fn a_note_that_could_not_be_written_still_points_to_the_disk() {
    let rig = Rig::shared();
    fs::write(rig.file("hook-failure"), "").unwrap();
    assert!(rig.table.status().unwrap().warnings[0].message.contains("disk full"));
}

#[test]
fn a_doorbell_that_cannot_be_rung_is_a_warning_to_every_handle() {
    let rig = Rig::shared();
    fs::remove_file(rig.file("doorbell"))
        .and_then(|()| fs::create_dir(rig.file("doorbell")))
        .unwrap();
    rig.report("/a", "working");
    let [warning] = &rig.reopen().status().unwrap().warnings[..] else { panic!() };
    assert!(warning.code == "doorbell_failed" && warning.message.contains("os error"));
}

#[test]
fn options_that_cannot_work_are_named() {
    let scratch = tempfile::tempdir().unwrap();
    let store = scratch.path().join("store");
    for (result, field) in [
        (Presence::new(Options::new().store(&store)), "store"),
        (Presence::open(Options::new().store("")), "store"),
        (Presence::open(Options::new().clock(|| 0)), "clock"),
        (Presence::open(Options::new().mint(String::new)), "mint"),
        (Presence::open(Options::new().store(&store).clock(|| -1)), "clock"),
        (Presence::open(Options::new().store(&store).stale_after_ms(0)), "stale_after_ms"),
    ] {
        assert_eq!(result.unwrap_err().field(), Some(field));
    }
    assert!(!store.exists());
    fs::write(&store, "").unwrap();
    assert_eq!(code(Presence::open(Options::new().store(&store))), Code::StoreUnavailable);
}

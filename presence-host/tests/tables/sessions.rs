//! The `Session` helper.

use std::{fs, thread, time::Instant};

use presence_core::__private::{Current, Edit, store::Lookup};
use presence_host::{
    __private::{engine, keep_on_drop, validate_update},
    Cause, Code, Event, Need, Options, Presence, Session, SessionOptions, Status, Target, Update,
    Warning,
};

use crate::support::*;

fn start(rig: &Rig, first: Update) -> Session {
    rig.table.session(SessionOptions::new().cwd(rig.scratch.path()), first).unwrap()
}

#[test]
fn an_update_keeps_what_it_leaves_out_and_working_clears_the_needs() {
    both(|rig| {
        let me = start(&rig, Update::new().task("Migrate").message("Hello"));
        let asked = Update::new().status(Status::Waiting).needs(["Approve — it drops — a column"]);
        me.update(asked).unwrap();
        let kept = me.update(Update::new().message(None)).unwrap();
        let need = Need { action: "Approve".into(), reason: Some("it drops — a column".into()) };
        assert_eq!((kept.status, &kept.needs), (Status::Waiting, &vec![need]));
        assert_eq!((kept.task.as_deref(), kept.message.as_deref()), (Some("Migrate"), None));
        assert_eq!(me.update(Update::new().status(Status::Blocked)).unwrap().needs.len(), 1);
        assert_eq!(me.update(Update::new().status(Status::Working)).unwrap().needs, []);
    });
}

#[test]
fn sessions_in_one_checkout_are_apart_and_tied_to_this_process() {
    both(|rig| {
        let waits = start(&rig, Update::new().status(Status::Waiting).needs(["Approve"]));
        drop(start(&rig, Update::new()));
        let [entry] = &rig.table.entries().unwrap()[..] else { panic!() };
        assert_eq!(entry.record.session, waits.reference());
        assert_eq!((entry.pid, entry.record.needs.len()), (Some(std::process::id()), 1));
    });
}

#[test]
fn a_bad_update_changes_nothing() {
    both(|rig| {
        let me = start(&rig, Update::new());
        let watcher = rig.watch();
        assert_eq!(code(me.update(Update::new().status(Status::Done))), Code::InvalidField);
        assert_eq!(code(me.update(Update::new().needs([" "]))), Code::InvalidField);
        assert_eq!(code(me.update(Update::new().needs(["x"; 21]))), Code::TooManyLines);
        assert_eq!(events(&watcher), []);
        assert!(me.update(Update::new()).is_ok());
    });
}

#[test]
fn an_update_body_names_its_fault() {
    let read = validate_update(r#"{"task": null, "needs": ["a — b", {"action": "c"}]}"#);
    assert_eq!(read.unwrap(), Update::new().task(None).needs(["a — b", "c"]));
    for (body, field) in [
        (r#"{"status": "done"}"#, "status"),
        (r#"{"task": 1}"#, "task"),
        (r#"{"needs": "a"}"#, "needs"),
        (r#"{"needs": ["a", " — b"]}"#, "needs.1"),
        (r#"{"needs": [{"reason": "b"}]}"#, "needs.0.action"),
    ] {
        assert_eq!(validate_update(body).unwrap_err().field(), Some(field));
    }
}

#[test]
fn a_beat_emits_only_resumed() {
    both(|rig| {
        let me = start(&rig, Update::new());
        let watcher = rig.watch();
        for _ in 0..2 {
            rig.advance(89_999);
            assert!(!me.beat().unwrap().unwrap().stale);
        }
        assert_eq!(events(&watcher), []);
        rig.advance(90_000);
        me.beat().unwrap();
        assert_eq!(events(&watcher), [Event::Stale, Event::Resumed]);
    });
}

#[test]
fn an_ended_session_is_never_revived() {
    both(|rig| {
        let (ended_here, ended_there) = (start(&rig, Update::new()), start(&rig, Update::new()));
        assert_eq!(ended_here.end().unwrap().unwrap().status, Status::Done);
        rig.table.end_session(Target::Session(ended_there.reference()), None).unwrap();
        for me in [ended_here, ended_there] {
            assert_eq!(me.beat().unwrap(), None);
            assert_eq!(code(me.update(Update::new())), Code::SessionGone);
            assert_eq!(me.end().unwrap(), None);
        }
        assert_eq!(rig.table.health().unwrap().sessions, 0);
    });
}

#[test]
fn a_harness_can_end_its_dead_child_s_session_properly_but_not_update_it() {
    both(|rig| {
        let agent = Agent::start();
        let options = SessionOptions::new().cwd(rig.scratch.path()).pid(agent.0.id());
        let [ends, updates] =
            [(); 2].map(|()| rig.table.session(options.clone(), Update::new()).unwrap());
        let watcher = rig.watch();
        drop(agent);
        ends.end().unwrap();
        assert_eq!(code(updates.update(Update::new())), Code::SessionGone);
        let causes: Vec<_> = drain(&watcher).iter().map(|change| change.cause).collect();
        assert_eq!(causes, [Some(Cause::End), Some(Cause::ProcessExit)]);
    });
}

#[test]
fn a_beat_refills_a_replaced_store_under_the_same_ref() {
    let rig = Rig::shared();
    let me = start(&rig, Update::new().status(Status::Waiting).task("Migrate").needs(["Approve"]));
    let before = rig.table.snapshot().unwrap().sessions;
    fs::remove_dir_all(rig.file("")).unwrap();
    me.beat().unwrap();
    assert_eq!(rig.reopen().snapshot().unwrap().sessions, before);
    assert_eq!(rig.table.entries().unwrap()[0].pid, Some(std::process::id()));
}

#[test]
fn the_heartbeat_beats_by_itself_on_the_real_clock() {
    let revisions = |table: &Presence| -> Vec<u64> {
        table.entries().unwrap().iter().map(|entry| entry.revision).collect()
    };
    both_in_real_time(
        Options::new().stale_after_ms(30).busy_timeout_ms(60_000),
        |table, folder| {
            let options = SessionOptions::new().cwd(folder);
            let _silent = table.session(options.clone().heartbeat(false), Update::new()).unwrap();
            let _beating = table.session(options, Update::new()).unwrap();
            let start = Instant::now();
            while revisions(table)[1] < 4 {
                assert!(start.elapsed() < LONG);
                thread::yield_now();
            }
            assert_eq!(revisions(table)[0], 1);
        },
    );
}

#[test]
fn a_shared_session_beats_on_without_the_handle_that_started_it() {
    let scratch = tempfile::tempdir().unwrap();
    let options = Options::new().stale_after_ms(30).busy_timeout_ms(60_000);
    let open = || Presence::open(options.clone().store(scratch.path().join("store"))).unwrap();
    let session = || open().session(SessionOptions::new().cwd(scratch.path()), Update::new());
    let _held = session().unwrap();
    drop(keep_on_drop(session().unwrap()));
    let (table, start) = (open(), Instant::now());
    while table.entries().unwrap().iter().any(|entry| entry.revision < 5) {
        assert!(start.elapsed() < LONG);
        thread::yield_now();
    }
    for record in table.snapshot().unwrap().sessions {
        table.end_session(Target::Session(&record.session), None).unwrap();
    }
}

#[test]
fn a_key_counts_as_ended_only_if_its_last_session_surely_ended() {
    both_with(
        |options| options.expire_after_ms(1_000),
        |rig| {
            let start = || rig.table.report_as(body("/a", "idle"), Some("k"), None).unwrap().record;
            let has_ended = || {
                let mut ended = false;
                let look = |current: &Current| {
                    ended = current.ended;
                    Edit::Skip
                };
                engine(&rig.table).unwrap().modify(Lookup::Key("k"), None, look).unwrap();
                ended
            };
            for pruned in [true, false] {
                rig.table.end_session(Target::Session(&start().session), None).unwrap();
                assert!(has_ended());
                let again = start();
                if pruned {
                    rig.end_as_pruned(&again.session);
                }
                rig.advance(1_000);
                assert!(!has_ended());
            }
        },
    );
}

#[test]
fn a_heartbeat_that_fails_is_a_warning() {
    let scratch = tempfile::tempdir().unwrap();
    let store = scratch.path().join("store");
    let open =
        || Presence::open(Options::new().store(&store).stale_after_ms(30).busy_timeout_ms(0));
    let (table, start) = (open().unwrap(), Instant::now());
    let _session = table.session(SessionOptions::new().cwd(scratch.path()), Update::new()).unwrap();
    let lock = std::fs::File::open(store.join("lock")).unwrap();
    lock.lock_shared().unwrap();
    let told = |it: &Warning| it.code == "heartbeat_failed" && it.message.contains("locked");
    while !open().unwrap().status().unwrap().warnings.iter().any(told) {
        assert!(start.elapsed() < LONG);
    }
}

//! A handle that may not create its store.

use std::{fmt::Debug, fs, path::Path, time::Duration};

use presence_host::{
    __private::outage::sit_out, Attention, Code, Event, HookOptions, Options, Presence, Result,
    SessionOptions, Target, Until, Update,
};

use crate::support::*;

#[track_caller]
fn assert_missing<T: Debug>(result: Result<T>) {
    let error = result.unwrap_err();
    assert_eq!((error.code(), error.field()), (Code::NotFound, Some("store")), "{error}");
}

fn names(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        files.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn opening_a_missing_store_writes_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let open = |store: &Path| Presence::open(Options::new().store(store).create(false));
    assert_missing(open(&scratch.path().join("deep/store")));
    assert_eq!(names(scratch.path()), [""; 0]);

    fs::write(scratch.path().join("token"), "of arcane-cli's daemon").unwrap();
    assert_missing(open(scratch.path()));
    assert_eq!(names(scratch.path()), ["token"]);

    let private = Presence::new(Options::new().create(false)).unwrap_err();
    assert_eq!((private.code(), private.field()), (Code::InvalidArgument, Some("create")));
}

#[test]
fn no_call_brings_back_a_store_that_was_deleted() {
    for deleted in [&["presence.db"][..], &["presence.db", "lock", "doorbell", "secret"], &[]] {
        let rig = Rig::shared();
        let table = rig.open(|options| options.create(false)).unwrap();
        let here = || SessionOptions::new().cwd(rig.scratch.path());
        let session = table.session(here(), Update::new()).unwrap();
        let watcher = table.watch(Some(&table.cursor().unwrap())).unwrap();
        rig.table.close();
        let folder = if deleted.is_empty() {
            fs::remove_dir_all(rig.file("")).unwrap();
            rig.scratch.path().to_owned()
        } else {
            deleted.iter().for_each(|name| fs::remove_file(rig.file(name)).unwrap());
            rig.file("")
        };
        let before = names(&folder);

        let hook = r#"{"session_id": "7", "hook_event_name": "UserPromptSubmit"}"#;
        assert_missing(table.report(body("/a", "working")));
        assert_missing(table.report_joined(body("/a", "working"), None, None));
        assert_missing(table.hook("claude-code", hook, HookOptions::new()));
        assert_missing(table.session(here(), Update::new()));
        assert_missing(table.end_session(Target::Key("k"), None));
        assert_missing(table.mark_seen(session.reference()));
        assert_missing(table.get(session.reference()));
        assert_missing(table.board());
        assert_missing(table.history(None));
        assert_missing(table.status());
        assert_missing(table.sweep());
        assert_missing(table.prune(0, true));
        assert_missing(table.watch(None));
        assert_missing(table.alerts(&[Attention::NeedsYou], Duration::ZERO));
        assert_missing(table.wait(&[Until::Idle], None, None, Some(Duration::ZERO)));
        assert_missing(session.update(Update::new().task("More")));
        assert_missing(session.beat());
        assert_missing(watcher.poll());
        assert_eq!(session.end().unwrap(), None);
        assert_eq!(names(&folder), before);

        sit_out(watcher.poll().unwrap_err()).expect("a subscription waits for the store");
        rig.reopen();
        assert!(table.report(body("/a", "working")).unwrap().created);
        assert_eq!(next(&watcher).event, Event::Hello);
    }
}

#[test]
fn a_heartbeat_leaves_no_note_where_there_is_no_store() {
    let scratch = tempfile::tempdir().unwrap();
    let store = scratch.path().join("store");
    let options = Options::new().store(&store).stale_after_ms(3).busy_timeout_ms(60_000);
    Presence::open(options.clone()).unwrap().close();
    let table = Presence::open(options.create(false)).unwrap();
    let _session = table.session(SessionOptions::new().cwd(scratch.path()), Update::new()).unwrap();
    let lock = fs::File::open(store.join("lock")).unwrap();
    lock.lock().unwrap();
    fs::remove_file(store.join("presence.db")).unwrap();
    let before = names(&store);
    drop(lock);
    // A heartbeat has only the real clock, and this is the time of many beats.
    std::thread::sleep(Duration::from_millis(200));
    assert_eq!(names(&store), before);
}

#[test]
fn a_damaged_store_is_still_replaced() {
    let rig = Rig::shared();
    rig.table.close();
    fs::write(rig.file("presence.db"), "not a database".repeat(100)).unwrap();
    let table = rig.open(|options| options.create(false)).unwrap();
    assert!(table.report(body("/a", "working")).unwrap().created);
    assert_eq!(table.status().unwrap().warnings[0].code, "store_replaced");
}

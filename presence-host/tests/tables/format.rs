//! The store's format: every released one opens whole, and later ones are respected.

use std::{
    fs,
    path::{Path, PathBuf},
};

use presence_core::__private::{Current, Edit, store::Lookup};
use presence_host::{__private::engine, Code, Event, HookOptions};
use serde_json::{Value, json};

use crate::support::*;

fn extra_of(rig: &Rig, key: &str) -> Value {
    let mut extra = Value::Null;
    let read = |current: &Current| {
        extra = json!(current.extra);
        Edit::Skip
    };
    engine(&rig.table).unwrap().modify(Lookup::Key(key), None, read).unwrap();
    extra
}

/// Each folder of `tests/stores` holds what a release of that format wrote.
fn samples() -> [PathBuf; 2] {
    ["1.0", "1.1"].map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores").join(it))
}

/// Puts a sample's database and inbox in the place of an open store's, as another process might.
fn adopt(sample: &Path) -> Rig {
    let rig = Rig::shared();
    fs::remove_file(rig.file("presence.db")).unwrap();
    // This makes a new file, as private as a real one.
    drop(rig.reopen());
    fs::write(rig.file("presence.db"), fs::read(sample.join("presence.db")).unwrap()).unwrap();
    for letter in fs::read_dir(sample.join("inbox")).into_iter().flatten().flatten() {
        fs::create_dir_all(rig.file("inbox")).unwrap();
        fs::copy(letter.path(), rig.file("inbox").join(letter.file_name())).unwrap();
    }
    rig
}

#[test]
fn every_sample_store_opens_whole_and_is_migrated() {
    for sample in samples() {
        let rig = adopt(&sample);
        rig.advance(HOUR);
        let expected: Value =
            serde_json::from_slice(&fs::read(sample.join("expected.json")).unwrap()).unwrap();

        // Opening draws a new identity, as after any reboot, so start from its first position.
        let cursor = rig.table.cursor().unwrap();
        let first = format!("{}-0", cursor.split_once('-').unwrap().0);
        let changes = drain(&rig.table.watch(Some(&first)).unwrap());
        let changes: Vec<_> =
            changes.iter().map(|it| json!([it.event, it.cause, it.new_needs])).collect();
        // An entry has gained fields since.
        let mut entries = json!(rig.table.entries().unwrap());
        for entry in entries.as_array_mut().unwrap() {
            entry
                .as_object_mut()
                .unwrap()
                .retain(|name, _| expected["entries"][0].get(name).is_some());
        }
        let found = json!({
            "entries": entries,
            "changes": changes,
            "extra": extra_of(&rig, "hooked"),
            "started_at": rig.table.health().unwrap().started_at,
        });
        assert_eq!(found, expected, "{}", sample.display());
        assert!(!rig.table.report(body("/src/shop", "idle")).unwrap().created);
        assert_eq!(rig.warnings(), [""; 0]);
        let format = rig.table.status().unwrap().store.unwrap().format;
        assert!(samples().last().unwrap().ends_with(format), "today's format has no sample");
    }
}

/// In each, an agent has asked to run `make`. In 1.1 that waits in the inbox, with every other step.
#[test]
fn every_sample_s_hook_memory_and_inbox_still_mean_what_they_did() {
    for sample in samples() {
        let rig = adopt(&sample.join("hooked"));
        let made = rig.sql().query_row("SELECT created_at FROM meta", [], |it| it.get::<_, i64>(0));
        rig.advance(made.unwrap() + 1_000 - START);
        let needs_after = |command| {
            let payload = json!({"session_id": "asks", "hook_event_name": "PostToolUse",
                "tool_name": "Bash", "tool_input": {"command": command}});
            let options = HookOptions::new().pid(std::process::id());
            rig.table
                .hook("claude-code", payload.to_string(), options)
                .unwrap()
                .unwrap()
                .needs
                .len()
        };
        assert_eq!(["ls", "make"].map(needs_after), [1, 0], "{}", sample.display());
        assert_eq!(rig.table.health().unwrap().sessions, 1);
        assert!(!rig.warnings().contains(&"hook_failed"));
    }
}

#[test]
fn the_sample_s_names_times_and_history_still_mean_what_they_did() {
    let sample = samples()[1].join("history");
    let rig = adopt(&sample);
    rig.advance(60_000);
    let found = json!([rig.table.board().unwrap(), rig.table.history(None).unwrap()]);
    let expected = fs::read(sample.join("expected.json")).unwrap();
    assert_eq!(found, serde_json::from_slice::<Value>(&expected).unwrap());
}

#[test]
fn an_older_format_is_read_as_it_is_while_it_cannot_be_migrated() {
    let rig = adopt(&samples()[0]);
    rig.advance(HOUR);
    let lock = rig.share_lock();
    let status = rig.table.status().unwrap();
    assert_eq!((&*status.store.unwrap().format, status.sessions.waiting), ("1.0", 2));
    assert_eq!(rig.table.board().unwrap().len(), status.sessions.live + status.sessions.stale);
    assert_eq!(rig.table.history(None).unwrap(), []);
    drop(lock);
    assert_eq!(rig.table.status().unwrap().store.unwrap().format, "1.1");
}

#[test]
fn a_newer_minor_is_used_and_what_we_do_not_know_in_it_is_kept() {
    let rig = Rig::shared();
    rig.table.report_as(body("/a", "working"), Some("k"), None).unwrap();
    let watcher = rig.watch();
    let upgrade = r#"PRAGMA user_version = 1002; CREATE TABLE later (x);
        ALTER TABLE sessions ADD COLUMN mood; UPDATE sessions SET mood = 'calm', extra = '{"x":1}';
        INSERT INTO reporters VALUES ('go 2.0.0', 1002, 0);
        INSERT INTO journal SELECT seq + 1, at, bytes, bytes, 'session.later', NULL, 0, key, record,
        NULL FROM journal"#;
    rig.sql().execute_batch(upgrade).unwrap();
    rig.reopen().report_as(body("/a", "idle"), Some("k"), None).unwrap();

    assert_eq!(events(&watcher), [Event::Updated]);
    assert_eq!(extra_of(&rig, "k"), json!({"x": 1}));
    let mood: String =
        rig.sql().query_row("SELECT mood FROM sessions", [], |it| it.get(0)).unwrap();
    assert_eq!(mood, "calm");
    assert_eq!(rig.warnings(), ["newer_format", "version_skew"]);
    let status = rig.table.status().unwrap();
    assert_eq!(status.store.unwrap().format, "1.2");
    let reporters: Vec<_> =
        status.reporters.iter().map(|it| (&*it.binding, it.sessions, it.version_skew)).collect();
    assert_eq!(reporters, [("go", 0, true), ("rust", 1, false)]);
}

#[test]
fn a_newer_major_is_refused_and_left_untouched() {
    let rig = Rig::shared();
    rig.report("/a", "working");
    let upgrade = "PRAGMA user_version = 2000; DROP TABLE meta; PRAGMA writable_schema = ON;
        UPDATE sqlite_schema SET sql = 'CREATE TABLE journal IN A LATER WAY' WHERE name = 'journal'";
    rig.sql().execute_batch(upgrade).unwrap();
    let before = fs::read(rig.file("presence.db")).unwrap();
    assert_eq!(code(rig.table.report(body("/a", "idle"))), Code::StoreIncompatible);
    let error = rig.open(|options| options).unwrap_err();
    assert_eq!(error.code(), Code::StoreIncompatible);
    assert!(error.message().contains("2.0") && error.message().contains("upgrade"));
    assert!(fs::read(rig.file("presence.db")).unwrap() == before);
}

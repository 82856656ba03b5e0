//! The store's format: every released one opens whole, and later ones are respected.

use std::{fs, path::Path};

use presence_core::__private::{Current, Edit, store::Lookup};
use presence_host::{__private::engine, Code, Event};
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

/// Each folder of `tests/stores` holds a database as a release wrote it, and what it must show.
#[test]
fn every_sample_store_opens_whole() {
    let samples = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores")).unwrap();
    let samples: Vec<_> = samples.map(|sample| sample.unwrap().path()).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let rig = Rig::shared();
        rig.advance(HOUR);
        fs::remove_file(rig.file("presence.db")).unwrap();
        fs::write(rig.file("presence.db"), fs::read(sample.join("presence.db")).unwrap()).unwrap();
        let expected: Value =
            serde_json::from_slice(&fs::read(sample.join("expected.json")).unwrap()).unwrap();

        // Opening draws a new identity, as after any reboot, so start from its first position.
        let cursor = rig.table.cursor().unwrap();
        let first = format!("{}-0", cursor.split_once('-').unwrap().0);
        let changes = drain(&rig.table.watch(Some(&first)).unwrap());
        let changes: Vec<_> =
            changes.iter().map(|it| json!([it.event, it.cause, it.new_needs])).collect();
        let found = json!({
            "entries": rig.table.entries().unwrap(),
            "changes": changes,
            "extra": extra_of(&rig, "hooked"),
            "started_at": rig.table.health().unwrap().started_at,
        });
        assert_eq!(found, expected, "{}", sample.display());
        assert!(!rig.table.report(body("/src/shop", "idle")).unwrap().created);
        assert!(!rig.warnings().contains(&"store_replaced"));
    }
}

#[test]
fn a_newer_minor_is_used_and_what_we_do_not_know_in_it_is_kept() {
    let rig = Rig::shared();
    rig.table.report_as(body("/a", "working"), Some("k"), None).unwrap();
    let watcher = rig.watch();
    let upgrade = r#"PRAGMA user_version = 1002; CREATE TABLE later (x);
        ALTER TABLE sessions ADD COLUMN mood; UPDATE sessions SET mood = 'calm', extra = '{"x":1}';
        INSERT INTO reporters VALUES ('go 2.0.0', 1002, 0);
        INSERT INTO journal SELECT seq + 1, at, bytes, bytes, 'session.later', NULL, 0, key, record
        FROM journal"#;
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

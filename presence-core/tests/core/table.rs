//! Reports and ends: keys, limits, a world that misbehaves, and threads.

use std::{collections::HashSet, sync::Barrier, thread};

use presence_core::{
    __private::{
        engine, invalid_argument,
        refs::{RefKind, parse_ref, uuid_v7_millis},
    },
    Code, Config, Dialect, Environment, Event, Liveness, Result, Table, Timestamp, VERSION,
    limits::MAX_KEY_BYTES,
};
use serde_json::json;

use crate::{
    generate::{for_seeds, report},
    schema::Schema,
    support::{assert_refused, at, body, value, with},
    world::{DAY, Fixture, START, tie},
};

/// Has only what an environment must have.
struct Bare;

impl Environment for Bare {
    fn now(&self) -> Result<Timestamp> {
        Ok(at(START))
    }

    fn random(&self, bytes: &mut [u8]) -> Result<()> {
        bytes.fill(7);
        Ok(())
    }
}

#[test]
fn a_clock_and_randomness_are_enough() {
    let table = Table::new(Config::default(), Bare).unwrap();
    let sent = with(body("/a"), json!({ "task": "xyzzy" }));
    let record =
        engine(&table).report(sent, None, Some(tie(1)), crate::world::plain).unwrap().record;
    let (_, uuid) = parse_ref(&record.session, Some(RefKind::Session)).unwrap();
    assert_eq!(uuid_v7_millis(uuid), Some(START as u64));
    assert_eq!(table.entries().unwrap()[0].process, Liveness::Unknown);
    assert_eq!(engine(&table).snapshot(true).unwrap().sessions[0].task, record.task);
}

#[test]
fn a_setting_of_zero_is_refused_by_name() {
    let mut configs = [(); 3].map(|()| Config::default());
    (configs[0].stale_after_ms, configs[1].expire_after_ms, configs[2].max_sessions) = (0, 0, 0);
    for (config, name) in
        configs.into_iter().zip(["stale_after_ms", "expire_after_ms", "max_sessions"])
    {
        assert_refused(Table::new(config, Bare).map(drop), Code::InvalidArgument, Some(name));
    }
}

#[test]
fn health_gives_the_creation_and_the_dialects_release() {
    for (dialect, release) in [(Dialect::V1_18, "1.18.0"), (Dialect::V1_23, "1.23.0")] {
        let table = Fixture::with(|config| config.dialect = dialect);
        table.set_time(5);
        let health = table.health().unwrap();
        assert_eq!(health.generator.version, format!("{release}+presence.{VERSION}"));
        assert_eq!(value(health.capabilities), json!({ "observe": true, "actions": [] }));
        assert_eq!((health.started_at, table.engine().config().dialect), (at(START), dialect));
        assert_eq!(table.snapshot().unwrap().generated_at, at(START + 5));
    }
}

#[test]
fn a_key_is_1_to_4096_bytes() {
    let table = Fixture::new();
    for length in [1, MAX_KEY_BYTES] {
        assert!(table.report(body("/a"), Some(&"k".repeat(length))).unwrap().created);
    }
    for key in [String::new(), "k".repeat(MAX_KEY_BYTES + 1)] {
        assert_refused(table.report(body("/a"), Some(&key)), Code::InvalidArgument, Some("key"));
    }
}

#[test]
fn a_failed_end_names_its_argument() {
    let table = Fixture::new();
    let session = &table.report(body("/a"), Some("/a")).unwrap().record.session;
    let by_path = table.end(json!({ "checkout": { "path": "/a" } }));
    assert_refused(by_path, Code::NotFound, Some("checkout.path"));
    assert_refused(table.end_session("/a", None), Code::NotFound, Some("session"));
    assert_refused(
        table.end_session(session, Some(2)),
        Code::RevisionConflict,
        Some("if_revision"),
    );
    assert_eq!(table.events(), [Event::Started]);
}

#[test]
fn a_bad_body_clock_or_minter_changes_nothing() {
    let table = Fixture::new();
    let taken = table.start("/a");
    let state = || (table.entries().unwrap(), table.cursor().unwrap(), table.world.lock().rings);
    let before = state();

    let done = with(body("/a"), json!({ "status": "done" }));
    assert_refused(table.report(done, None), Code::InvalidField, Some("status"));
    for minted in [Err(invalid_argument("mint", "threw")), Ok(String::new()), Ok(taken.clone())] {
        table.world.lock().mints.push_back(minted);
        assert_refused(table.report(body("/b"), None), Code::InvalidArgument, Some("mint"));
    }
    table.world.lock().now = -1;
    for result in [
        table.report(body("/a"), None).map(drop),
        table.end_session(&taken, None).map(drop),
        table.snapshot().map(drop),
        table.sweep().map(drop),
        table.changes(None).map(drop),
    ] {
        assert_refused(result, Code::InvalidArgument, Some("clock"));
    }
    table.set_time(0);
    assert_eq!(state(), before);
}

#[test]
fn the_minter_is_asked_only_for_a_session_that_starts() {
    let table = Fixture::with(|config| config.max_sessions = 1);
    table.world.lock().mints = ["any text", "unused"].map(|name| Ok(name.into())).into();
    assert_eq!([table.start("/a"), table.start("/a")], ["any text"; 2]);
    assert_refused(table.report(body("/b"), None), Code::TooManySessions, None);
    assert_eq!(table.world.lock().mints.len(), 1);
}

#[test]
fn racing_threads_start_each_session_once_and_lose_no_report() {
    let (table, barrier) = (Fixture::new(), Barrier::new(4));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                barrier.wait();
                (0..100).for_each(|n| drop(table.start(&format!("/{}", n % 20))));
            });
        }
    });
    let entries = table.entries().unwrap();
    assert_eq!(entries.iter().map(|entry| entry.revision).collect::<Vec<_>>(), [20; 20]);
    let (news, mut started) = (table.news(), HashSet::new());
    assert_eq!(news.len(), 400);
    for change in &news {
        assert_eq!(started.insert(&change.records()[0].session), change.event == Event::Started);
    }
}

#[test]
fn every_emitted_document_passes_its_schema() {
    for &dialect in Dialect::ALL {
        let [reported, entries, change, sweep] =
            ["reported", "entries", "change", "sweep"].map(|name| Schema::own(dialect, name));
        let [snapshot, health] = ["snapshot", "health"].map(|name| Schema::contract(dialect, name));
        let (table, mut events) =
            (Fixture::with(|config| config.dialect = dialect), HashSet::new());
        for_seeds(80, |rng| {
            table.world.lock().now += [1, 1, 1, 90_000, 90_000, DAY][rng.usize(..6)];
            sweep.check(table.sweep().unwrap());
            let (key, pid) = (rng.u8(..2).to_string(), (rng.u8(..9) == 0).then(|| tie(7)));
            let result = table
                .engine()
                .report(report(rng, dialect), Some(&key), pid, crate::world::plain)
                .unwrap();
            reported.check(&result);
            entries.check(table.entries().unwrap());
            snapshot.check(table.snapshot().unwrap());
            health.check(table.health().unwrap());
            if rng.u8(..6) == 0 {
                table.end_session(&result.record.session, None).unwrap();
            }
            for item in table.news().into_iter().chain(table.changes(None).unwrap()) {
                events.insert(item.event);
                change.check(item);
            }
        });
        assert_eq!(events.len(), Event::ALL.len() - 1, "only {events:?} were tried");
    }
}

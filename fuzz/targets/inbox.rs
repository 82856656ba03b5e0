//! The files of a store's inbox, one a line: none harms the store or holds up the one after it.
#![no_main]

mod shared;

use std::{fs, path::Path};

use libfuzzer_sys::fuzz_target;
use presence_core::__private::{Edit, store::Lookup};
use presence_host::{__private::engine, Entry, Options, Presence};
use serde_json::{Value, json};

/// A second after the letters of the seeds.
const NOW: i64 = 1_800_000_001_000;
const SOUND: &str = include_str!(
    "../../presence-host/tests/stores/1.1/hooked/inbox/00001800000000000000-33e5f823773ce59a"
);
/// The key and ref of the sound letter that comes last.
const WITNESS: &str = "claude-code:witness";

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    // Fewer than one transaction takes.
    if text.contains(WITNESS) || text.lines().count() > 200 {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let store = scratch.path().join("store");
    // No file that a letter names is read.
    let options = Options::new().store(&store).clock(|| NOW).evidence(false).busy_timeout_ms(0);
    let table = Presence::open(options).unwrap();

    let mut last: Value = serde_json::from_str(SOUND).unwrap();
    (last["key"], last["session"]) = (json!(WITNESS), json!(WITNESS));
    // What the sample's secret made counts as made by this store's.
    let (theirs, ours) = (last["hook"]["keyed_by"].as_str().unwrap(), keyed_by(&table));
    let mut letters: Vec<_> = (bytes.split(|byte| *byte == b'\n'))
        .map(|line| str::from_utf8(line).map_or(line.into(), |it| it.replace(theirs, &ours).into()))
        .collect();
    letters.push(last.to_string().into());
    post(&store, &letters);

    // Behind a reader's lock the letters are only previewed.
    let lock = fs::File::open(store.join("lock")).unwrap();
    lock.lock_shared().unwrap();
    table.entries().unwrap().iter().for_each(shared::assert_sound);
    drop(lock);

    let applied = contents(&table);
    applied.iter().for_each(shared::assert_sound);
    assert!(applied.iter().any(|it| it.record.session == WITNESS && it.record.needs.len() == 1));
    assert!(!store.join("inbox").exists());

    // As a writer leaves them that is killed just after its commit.
    post(&store, &letters);
    assert_eq!(contents(&table), applied);
    assert!(!store.join("set-aside-rows").exists());
});

fn keyed_by(table: &Presence) -> String {
    let mut hash = String::new();
    let look = engine(table).unwrap().modify(Lookup::Key(WITNESS), None, |current| {
        hash = current.secret.hash("");
        Edit::Skip
    });
    look.map(|_| hash).unwrap()
}

fn post(store: &Path, letters: &[Vec<u8>]) {
    fs::create_dir(store.join("inbox")).unwrap();
    for (place, letter) in letters.iter().enumerate() {
        fs::write(store.join(format!("inbox/{place:020}-0")), letter).unwrap();
    }
}

fn contents(table: &Presence) -> Vec<Entry> {
    [table.entries().unwrap(), table.history(None).unwrap()].concat()
}

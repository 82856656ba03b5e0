//! The conformance transcripts on both stores.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::SeqCst},
};

use presence_host::{Code, Dialect, Timestamp};
use serde_json::{Value, from_value, json};

use crate::support::{Rig, drain};

fn replay(scenario: &Value, shared: bool) {
    let dialect: Dialect = from_value(scenario["dialect"].clone()).unwrap();
    let minted = Arc::new(AtomicU64::new(1));
    let mint = move || {
        format!("arcane:session:00000000-0000-7000-8000-{:012x}", minted.fetch_add(1, SeqCst))
    };
    let rig = Rig::new(shared, |it| it.dialect(dialect).auto_sweep(false).mint(mint.clone()));
    let watcher = rig.watch();
    for (index, step) in scenario["steps"].as_array().unwrap().iter().enumerate() {
        rig.clock.store(from_value::<Timestamp>(step["at"].clone()).unwrap().as_millis(), SeqCst);
        let table = if shared { rig.reopen() } else { rig.table.clone() };
        let result = match step["op"].as_str().unwrap() {
            "report" => json!(table.report(&step["input"]).unwrap()),
            "end" => match table.end(&step["input"]) {
                Err(error) if error.code() == Code::NotFound => Value::Null,
                ended => json!(ended.unwrap()),
            },
            "sweep" => json!(table.sweep().unwrap()),
            "snapshot" => json!(table.snapshot().unwrap().sessions),
            "get" => json!(table.get(step["session"].as_str().unwrap()).unwrap()),
            other => panic!("unknown op {other}"),
        };
        let events: Vec<_> =
            drain(&watcher).iter().map(|it| json!({"event": it.event, "data": it.data})).collect();
        let count = table.health().unwrap().sessions;
        let got = json!({"result": result, "events": events, "count": count});
        assert_eq!(got, step["expect"], "{} step {index}", scenario["id"]);
    }
}

fn replay_all(shared: bool) {
    let lines = include_str!("../../../tests/conformance/transcripts.jsonl").lines();
    let replayed = lines.map(|line| replay(&serde_json::from_str(line).unwrap(), shared)).count();
    assert_eq!(replayed, 60);
}

#[test]
fn pass_on_a_private_table() {
    replay_all(false);
}

#[test]
fn pass_on_the_shared_store_with_a_new_handle_for_each_step() {
    replay_all(true);
}

//! A handle reads only what a long turn has added, and misses nothing by it.

use std::{
    fs::File,
    io::{Seek, SeekFrom, Write},
};

use presence_host::{DisplayStatus, Status::*};
use serde_json::{Value, json};

use super::{HARNESSES, Witness, append, stamped};
use crate::support::Rig;

/// Lines that neither begin nor end a turn, of 1 KB each.
fn chatter(witness: &Witness, lines: usize) {
    let text = "x".repeat(1_000);
    let line = match witness.harness {
        "codex" => json!({"type": "response_item", "payload": {"output": text}}),
        "copilot" => json!({"type": "tool.execution_complete", "data": {"result": text}}),
        _ => json!({"type": "gemini", "content": text}),
    };
    witness.write(|at| stamped(at, line).repeat(lines));
}

/// A turn whose start is far from the end of its log, and has been read.
fn long_turn<'a>(rig: &'a Rig, harness: &'a str) -> Witness<'a> {
    let witness = Witness::new(rig, harness);
    witness.prompt();
    witness.write(|at| witness.start(at));
    chatter(&witness, 100);
    witness.agent().is(Working, &[]);
    witness
}

#[test]
fn what_was_read_is_not_read_again() {
    for harness in &HARNESSES[1..] {
        let rig = Rig::shared();
        let witness = long_turn(&rig, harness);
        // Whoever came upon this line would give the file up as strange.
        let broken = format!("\n{}", witness.interruption(0).replace('{', "<"));
        let file = File::options().write(true).open(&witness.file).unwrap();
        (&file).seek(SeekFrom::Start(10_000)).unwrap();
        (&file).write_all(broken.as_bytes()).unwrap();
        for lines in [1, 30, 1] {
            rig.advance(60_000);
            chatter(&witness, lines);
            assert_eq!(witness.agent().entry().unwrap().display_status, DisplayStatus::Working);
            assert!(rig.warnings().is_empty(), "{harness}");
        }
    }
}

#[test]
fn an_end_is_found_wherever_it_lies_in_what_is_new() {
    for harness in &HARNESSES[1..] {
        for (before, after) in [(0, 0), (0, 100), (100, 0), (100, 100)] {
            let rig = Rig::shared();
            let witness = long_turn(&rig, harness);
            chatter(&witness, before);
            witness.write(|at| witness.interruption(at));
            chatter(&witness, after);
            witness.agent().is(Idle, &[]);
        }
    }
}

#[test]
fn an_end_is_found_though_it_was_half_written_at_the_last_look() {
    for harness in &HARNESSES[1..] {
        let rig = Rig::shared();
        let witness = long_turn(&rig, harness);
        let line = witness.interruption(witness.now());
        let (first, rest) = line.split_at(line.len() / 2);
        witness.write(|_| first.to_owned());
        witness.agent().is(Working, &[]);
        append(&witness.file, rest, witness.now());
        chatter(&witness, 20);
        witness.agent().is(Idle, &[]);
    }
}

#[test]
fn copilots_turn_ends_though_the_line_that_says_how_was_read_long_before() {
    let endings: [(&str, Value, &str); 2] = [
        ("assistant.message", json!({"toolRequests": []}), "assistant.turn_end"),
        ("session.compaction_start", json!({}), "session.compaction_complete"),
    ];
    for (first, data, last) in endings {
        let rig = Rig::shared();
        let witness = long_turn(&rig, "copilot");
        if first != "assistant.message" {
            witness.write(|at| witness.interruption(at));
        }
        witness.log(json!({"type": first, "data": data}));
        chatter(&witness, 20);
        witness.agent().is(Working, &[]);
        witness.log(json!({"type": last, "data": {}}));
        witness.agent().is(Idle, &[]);
    }
}

#[test]
fn copilots_request_stays_open_however_much_follows_it() {
    let rig = Rig::shared();
    let witness = long_turn(&rig, "copilot");
    let request = |kind, id| witness.log(json!({"type": kind, "data": {"requestId": id}}));
    request("permission.requested", "1");
    request("permission.requested", "2");
    chatter(&witness, 20);
    witness.agent().is(Waiting, &["Approve a tool"]);
    witness.agent().is(Waiting, &["Approve a tool"]);
    request("permission.completed", "2");
    witness.agent().is(Waiting, &["Approve a tool"]);
    request("permission.completed", "1");
    witness.agent().is(Working, &[]);
}

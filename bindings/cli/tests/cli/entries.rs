//! `watch --entries`, and the engine under it.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use presence_host::{
    __private::board::{BoardEvent, Differences, Reading},
    Timestamp,
};
use serde_json::{Value, json};

use crate::{
    checks::{body, conforms},
    rows::now,
    support::{Running, Scratch, eventually},
};

#[test]
fn the_board_comes_first_and_then_each_difference() {
    let scratch = Scratch::new();
    scratch.start("Bystander", &[]);
    let watch = Running::start(&mut scratch.command(&["watch", "--entries"]));
    let next = |event: &str| {
        let line: Value = serde_json::from_str(&watch.line()).unwrap();
        conforms(&line, "board-change");
        assert_eq!(line["event"], event);
        line
    };
    let changed = |field: &str| {
        let mut line = next("difference");
        assert_eq!((line["entries"].as_array().unwrap().len(), &line["removed"]), (1, &json!([])));
        line["entries"][0][field].take()
    };
    assert_eq!(next("board")["entries"][0]["name"], "Bystander");
    let session = scratch.start("Job", &[]);
    assert_eq!(changed("name"), "Job");
    scratch.start("Job", &["--status", "idle"]);
    assert_eq!(changed("attention"), "finished");
    scratch.ok(&["seen", &session]);
    assert_eq!(changed("attention"), Value::Null);
    scratch.ok(&["rename", &session, "Nightly"]);
    assert_eq!(changed("name"), "Nightly");
    scratch.ok(&["end", "--session", &session, "--outcome", "failed"]);
    assert_eq!(changed("outcome"), "failed");
    scratch.ok(&["seen", &session]);
    let last = next("difference");
    assert_eq!((&last["entries"], &last["removed"]), (&json!([]), &json!([session])));
}

#[test]
fn time_alone_is_no_difference_and_an_empty_board_is_still_sent() {
    let (scratch, start) = (Scratch::new(), now());
    let read = |later: i64| Reading {
        now: Timestamp::from_millis(start + later).unwrap(),
        entries: scratch.table_at(start + later).board().unwrap(),
    };
    let mut differences = Differences::default();
    assert_eq!(differences.of(read(0)).unwrap().event, BoardEvent::Board);
    assert_eq!(differences.of(read(0)), None);
    scratch.table_at(start).report(body("/work/shop", "working")).unwrap();
    assert_eq!(differences.of(read(1_000)).unwrap().entries[0].time_ms.working, 1_000);
    assert_eq!(differences.of(read(60_000)), None);
    let silent = differences.of(read(100_000)).unwrap();
    assert!(silent.entries[0].record.stale && silent.now.as_millis() == start + 100_000);
}

#[test]
fn it_redacts_and_ends_when_nobody_reads() {
    let scratch = Scratch::new();
    scratch.start("Job", &[]);
    let mut command = scratch.command(&["watch", "--entries", "--redact"]);
    let mut watch = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(watch.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert!(eventually("an idle watch ends", || watch.try_wait().unwrap()).success());
    assert!(line.contains("Job") && !line.contains(scratch.home.to_str().unwrap()), "{line}");
}

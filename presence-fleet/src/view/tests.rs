//! The merge, fed with real tables' lines.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicI64, Ordering::Relaxed},
};

use presence_core::{Change, Dialect, DisplayStatus, Entry, Event, Outcome, Status, Timestamp};
use presence_host::{
    __private::{Publication, board::Reading},
    Options, Presence, Target,
};
use serde_json::{Value, json};

use super::merge::Merge;
use crate::{
    line::{self, Lines},
    news::{Standing, Update, wall_clock},
};

const HOUR: i64 = 3_600_000;

fn table(ahead: i64) -> Presence {
    Presence::new(Options::new().clock(move || wall_clock().as_millis() + ahead)).unwrap()
}

fn report(table: &Presence, status: Status, needs: &[&str]) -> String {
    let needs: Vec<_> = needs.iter().map(|it| json!({"action": it, "reason": null})).collect();
    let body = json!({
        "status": status, "harness": "codex", "needs_you": needs,
        "agent": {"ref": null, "slug": null, "name": null, "origin": null,
                  "definition_revision": null, "aliases": []},
        "repository": {"root": "/src/shop", "name": "shop", "remote": null},
        "checkout": {"path": "/src/shop", "branch": "main", "linked_worktree": false},
    });
    table.report(&*body.to_string()).unwrap().record.session.clone()
}

/// The first line of a watch.
fn whole(table: &Presence) -> Value {
    let now = presence_host::__private::now(table).unwrap();
    let mut ends = table.history(None).unwrap();
    ends.retain(|it| it.attention.is_none());
    let board = Reading { now, entries: table.board().unwrap() };
    json!(Lines::default().of(Publication { board, ends }, None))
}

fn read(line: &Value) -> Result<Update, String> {
    line::read(line.to_string().as_bytes(), "box", Dialect::default()).map(|it| it.0)
}

fn merge() -> Merge {
    Merge::new(HashSet::new(), Timestamp::default())
}

fn changes(merge: &mut Merge, id: &str, update: Update) -> Vec<Change> {
    merge.update(id, update, true).unwrap().into_iter().flat_map(|it| it.change).collect()
}

fn events(merge: &mut Merge, table: &Presence) -> Vec<(Event, usize)> {
    let changes = changes(merge, "box", read(&whole(table)).unwrap());
    changes.iter().map(|it| (it.event, it.new_needs.len())).collect()
}

fn listed(merge: &Merge) -> Vec<Entry> {
    merge.listed(wall_clock()).collect()
}

#[test]
fn a_reload_gives_only_what_differs() {
    let (table, mut merge) = (table(0), merge());
    let session = report(&table, Status::Waiting, &["Approve"]);
    assert_eq!(events(&mut merge, &table), [(Event::Started, 1)]);
    assert_eq!(events(&mut merge, &table), []);
    report(&table, Status::Waiting, &["Approve", "Log in"]);
    assert_eq!(events(&mut merge, &table), [(Event::NeedsYou, 1)]);
    table.end_session_as(Target::Session(&session), None, Outcome::Ok, None).unwrap();
    assert_eq!(events(&mut merge, &table), [(Event::Ended, 0)]);
    assert_eq!((events(&mut merge, &table), listed(&merge)), (vec![], vec![]));
}

#[test]
fn a_need_that_closed_and_came_again_between_readings_is_new() {
    let time = AtomicI64::new(wall_clock().as_millis());
    let tick = move || time.fetch_add(1, Relaxed);
    let (table, mut merge) = (Presence::new(Options::new().clock(tick)).unwrap(), merge());
    report(&table, Status::Waiting, &["Approve"]);
    events(&mut merge, &table);
    report(&table, Status::Waiting, &["Approve"]);
    assert_eq!(events(&mut merge, &table), []);
    report(&table, Status::Working, &[]);
    report(&table, Status::Waiting, &["Approve"]);
    assert_eq!(events(&mut merge, &table), [(Event::Updated, 1)]);
}

#[test]
fn a_silent_machine_keeps_its_needs_and_is_never_working() {
    let (table, mut merge) = (table(0), merge());
    report(&table, Status::Working, &["Approve"]);
    events(&mut merge, &table);
    let silence = Update { standing: Standing::Offline(wall_clock()), ..Update::nothing() };
    assert_eq!(changes(&mut merge, "box", silence)[0].event, Event::Stale);
    let entry = &listed(&merge)[0];
    assert_eq!((entry.display_status, entry.record.needs.len()), (DisplayStatus::Unknown, 1));
    assert_eq!(events(&mut merge, &table), [(Event::Resumed, 0)]);
}

#[test]
fn a_row_that_goes_without_an_outcome_is_not_done() {
    let (first, mut merge) = (table(0), merge());
    report(&first, Status::Working, &[]);
    events(&mut merge, &first);
    assert_eq!(events(&mut merge, &table(0)), [(Event::Expired, 0)]);
}

#[test]
fn times_move_to_our_clock() {
    let (table, mut merge) = (table(HOUR), merge());
    report(&table, Status::Working, &[]);
    events(&mut merge, &table);
    let began = listed(&merge)[0].status_since.as_millis();
    assert!((wall_clock().as_millis() - began).abs() < HOUR / 2);
}

#[test]
fn no_machine_can_take_anothers_ref() {
    let (table, mut merge) = (table(0), merge());
    let session = report(&table, Status::Working, &[]);
    for id in ["first", "second", "second"] {
        changes(&mut merge, id, read(&whole(&table)).unwrap());
    }
    let refs: Vec<_> = listed(&merge).iter().map(|it| it.record.session.clone()).collect();
    assert!(refs.len() == 2 && refs[0] == session && refs[1] != session);
    assert_eq!(refs[1].len(), session.len());
}

#[test]
fn a_row_is_checked_as_a_report_is() {
    let table = table(0);
    report(&table, Status::Working, &[]);
    let with = |pointer: &str, value: Value| {
        let mut line = whole(&table);
        *line.pointer_mut(pointer).unwrap() = value;
        read(&line)
    };
    let needs = json!(vec![json!({"action": "a", "reason": null}); 21]);
    for (pointer, value, cause) in [
        ("/format", json!("2.0"), "newer format 2"),
        ("/entries/0/record/needs_you", needs, "needs_you"),
        ("/entries/0/record/status", json!("done"), "outcome"),
        ("/entries/0/attention", json!("failed"), "attention"),
        ("/entries/0/record/session", json!("a\nb"), "session"),
        ("/entries/0/record/task", json!("x".repeat(200_000)), "128 KiB"),
        ("/entries/0/pid", json!("s3cret"), "not a list"),
    ] {
        let said = with(pointer, value).err().unwrap();
        assert!(said.contains(cause) && !said.contains("s3cret"), "{pointer}: {said}");
    }
    assert!(with("/format", json!("1.7")).is_ok());
    let pane = json!({"tty": "/dev/pts/1", "program": "tmux", "socket": "/s", "pane": "%1"});
    assert_eq!(with("/entries/0/terminal", pane).unwrap().rows[0].entry.terminal, None);
    let task = with("/entries/0/record/task", json!("a\u{1b}b")).unwrap();
    assert_eq!(task.rows[0].entry.record.task.as_deref(), Some("a b"));
}

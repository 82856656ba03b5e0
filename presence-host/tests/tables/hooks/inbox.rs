//! Hooks that find the store locked.

use std::{fs, path::PathBuf, time::Duration};

use presence_host::{Cause, Code, Event, HookOptions, Status::*, Until};
use serde_json::{Value, json};

use super::{Hooked, bash, in_subagent};
use crate::support::*;

fn letters(rig: &Rig) -> Vec<PathBuf> {
    let files = fs::read_dir(rig.file("inbox")).into_iter().flatten();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
}

/// All that can be seen of a table, but for the refs, which are random.
fn outcome(rig: &Rig, watcher: &presence_host::Watcher) -> Value {
    let anonymous = |mut record: Value| {
        record["session"].take();
        record
    };
    let changes = drain(watcher).into_iter();
    let changes = changes.map(|it| json!([it.event, it.cause, anonymous(json!(it.data))]));
    let entries = rig.table.entries().unwrap().into_iter();
    let entries =
        entries.map(|it| json!([it.revision, it.needs_since, anonymous(json!(it.record))]));
    json!([changes.collect::<Vec<_>>(), entries.collect::<Vec<_>>()])
}

#[test]
fn wherever_the_lock_falls_the_outcome_is_that_of_no_lock() {
    let steps = [
        ("SessionStart", json!({})),
        ("UserPromptSubmit", json!({"prompt": "go"})),
        ("PermissionRequest", bash("make")),
        ("PermissionRequest", in_subagent("s", bash("ls"))),
        ("PostToolUse", bash("ls")),
        ("PostToolUse", bash("make")),
        ("SubagentStop", in_subagent("s", json!({}))),
        ("StopFailure", json!({"error": "rate_limit"})),
        ("SessionEnd", json!({})),
        ("PostToolUse", bash("late")),
        ("UserPromptSubmit", json!({})),
        ("Notification", json!({"notification_type": "permission_prompt"})),
    ];
    let place = tempfile::tempdir().unwrap();
    let run = |locked: std::ops::Range<usize>| {
        let rig = Rig::new(true, |options| options.busy_timeout_ms(0));
        let (watcher, agent) = (rig.watch(), Hooked { cwd: place.path(), ..Hooked::new(&rig) });
        for (index, (event, fields)) in steps.iter().enumerate() {
            let _lock = locked.contains(&index).then(|| rig.hold_lock());
            agent.send(event, fields.clone());
            rig.advance(1_000);
        }
        assert_eq!(letters(&rig).len(), if locked.end == steps.len() { locked.len() } else { 0 });
        outcome(&rig, &watcher)
    };
    let wanted = run(0..0);
    for start in 0..steps.len() {
        for end in [start + 1, steps.len()] {
            assert_eq!(run(start..end), wanted, "locked from {start} to {end}");
        }
    }
}

#[test]
fn behind_a_stopped_reader_a_list_shows_the_inbox_and_a_wait_says_it_could_not_look() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(5));
    let (watcher, agent, lock) = (rig.watch(), Hooked::new(&rig), rig.share_lock());
    assert_eq!(agent.feed(&agent.payload("PermissionRequest", bash("make"))).unwrap(), None);

    let shown = agent.is(Waiting, &["Approve Bash"]).entry().unwrap();
    assert_eq!(rig.table.get(&shown.record.session).unwrap().as_ref(), Some(&shown.record));
    assert_eq!((rig.table.health().unwrap().sessions, rig.warnings()), (1, vec!["inbox_waiting"]));
    let waited = rig.table.wait(&[Until::NeedsYou], None, None, Some(Duration::from_millis(10)));
    assert_eq!(code(waited), Code::StoreBusy);
    assert!(rig.table.report(body("/a", "idle")).unwrap_err().message().contains("1 hook waits"));
    assert_eq!(events(&watcher), []);

    drop(lock);
    assert_eq!(next(&watcher).new_needs.len(), 1);
    assert_eq!((agent.entry(), rig.warnings()), (Some(shown), vec![]));
    assert!(!rig.file("inbox").exists());
}

#[test]
fn a_letter_keeps_its_own_time_and_its_sender_s_settings() {
    let rig = Rig::shared();
    let sender = rig.open(|options| options.stale_after_ms(1_000)).unwrap();
    let lock = rig.hold_lock();
    Hooked { table: &sender, ..Hooked::new(&rig) }.send("PermissionRequest", bash("make"));
    drop(lock);
    rig.advance(1_000);
    let entry = Hooked::new(&rig).entry().unwrap();
    assert_eq!((entry.needs_since.unwrap().as_millis(), entry.record.stale), (START, true));
}

#[test]
fn a_goodbye_counts_as_one_even_if_its_process_is_gone_by_the_time_it_is_read() {
    let (rig, child) = (Rig::shared(), Agent::start());
    let (agent, options) = (Hooked::new(&rig), HookOptions::new().pid(child.0.id()));
    let (watcher, lock) = (rig.watch(), rig.hold_lock());
    for event in ["UserPromptSubmit", "Stop", "SessionEnd"] {
        rig.table.hook("claude-code", agent.payload(event, json!({})), options.clone()).unwrap();
    }
    drop((child, lock));
    let heard: Vec<_> = drain(&watcher).iter().map(|it| (it.event, it.cause)).collect();
    let ended = (Event::Ended, Some(Cause::End));
    assert_eq!(heard, [(Event::Started, None), (Event::Updated, None), ended]);
}

#[test]
fn files_that_a_killed_writer_had_applied_are_not_applied_again() {
    let rig = Rig::shared();
    let (agent, lock) = (Hooked::new(&rig), rig.hold_lock());
    agent.on("UserPromptSubmit").on("Stop");
    let files: Vec<_> = letters(&rig).into_iter().map(|it| (fs::read(&it).unwrap(), it)).collect();
    drop(lock);
    for _ in 0..3 {
        assert_eq!(agent.entry().unwrap().revision, 2);
        fs::create_dir(rig.file("inbox")).unwrap();
        files.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
    }
    assert_eq!(agent.on("Stop").entry().unwrap().revision, 3);
}

#[test]
fn a_hook_behind_a_long_inbox_applies_two_strides_and_takes_its_place_at_the_end() {
    let rig = Rig::shared();
    let (agent, lock) = (Hooked::new(&rig), rig.hold_lock());
    (0..600).for_each(|_| _ = agent.on("UserPromptSubmit"));
    drop(lock);
    agent.send("PermissionRequest", bash("make"));
    assert_eq!(letters(&rig).len(), 600 - 2 * 256 + 1);
    assert_eq!(agent.is(Waiting, &["Approve Bash"]).entry().unwrap().revision, 601);

    let lock = rig.hold_lock();
    (0..300).for_each(|_| _ = agent.on("UserPromptSubmit"));
    drop(lock);
    agent.on("Stop");
    assert_eq!(letters(&rig).len(), 0);
}

#[test]
fn a_letter_that_is_unreadable_or_refused_is_noted_and_holds_up_no_other() {
    type Spoil = fn(&PathBuf);
    let faults: [(Spoil, &str); 4] = [
        (|path| fs::write(path, "").unwrap(), "cannot be read"),
        (
            |path| fs::remove_file(path).and_then(|()| fs::create_dir(path)).unwrap(),
            "cannot be read",
        ),
        (|path| replace(path, r#""prompt""#, r#""later""#), "not one that we know"),
        (|path| replace(path, r#""max_sessions":10000"#, r#""max_sessions":0"#), "full"),
    ];
    fn replace(path: &PathBuf, old: &str, new: &str) {
        fs::write(path, fs::read_to_string(path).unwrap().replace(old, new)).unwrap();
    }
    for (spoil, noted) in faults {
        let rig = Rig::shared();
        let (agent, lock) = (Hooked::new(&rig), rig.hold_lock());
        agent.on("UserPromptSubmit").send("PermissionRequest", bash("make"));
        spoil(&letters(&rig)[0]);
        drop(lock);
        assert_eq!(agent.is(Waiting, &["Approve Bash"]).entry().unwrap().revision, 1);
        let warnings = rig.table.status().unwrap().warnings;
        assert!(warnings.iter().any(|it| it.code == "hook_failed" && it.message.contains(noted)));
    }
}

#[test]
fn a_full_inbox_refuses_a_hook_and_says_so() {
    let rig = Rig::shared();
    let (agent, _lock) = (Hooked::new(&rig), rig.hold_lock());
    let first = &agent.on("Stop").payload("Stop", json!({}));
    let letter = &letters(&rig)[0];
    (2..20_000).for_each(|n| fs::hard_link(letter, rig.file(&format!("inbox/{n:020}-0"))).unwrap());
    agent.feed(first).unwrap();
    assert!(agent.feed(first).unwrap_err().message().contains("inbox is full at 20000"));
}

#[test]
fn a_need_hashed_for_a_table_that_has_been_replaced_can_still_close() {
    let rig = Rig::shared();
    let (agent, lock) = (Hooked::new(&rig), rig.hold_lock());
    agent.send("PermissionRequest", bash("make"));
    rig.sql().execute_batch("UPDATE meta SET secret = zeroblob(16)").unwrap();
    drop(lock);
    agent.is(Waiting, &["Approve Bash"]).send("PostToolUse", bash("make")).is(Working, &[]);
}

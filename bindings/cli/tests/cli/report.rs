//! `report` and `end`.

use presence_host::{Entry, Outcome};
use serde_json::json;

use crate::{
    checks::{body, conforms},
    support::{Scratch, run},
    system::with_half_an_emoji,
};

#[test]
fn a_report_discovers_its_checkout_and_splits_needs() {
    let scratch = Scratch::new();
    let needs = ["--needs-you", "Approve — it drops — a column", "--required-action", "Log in"];
    let flags =
        ["report", "--json", "--status", "waiting", "--task", "Migrate", "--harness", "codex"];
    let reported = scratch.json(&[&flags[..], &needs].concat());
    conforms(&reported, "reported");
    let record = &reported["record"];
    assert_eq!(
        record["checkout"],
        json!({"path": scratch.repo, "branch": "main", "linked_worktree": false})
    );
    assert_eq!((&record["harness"], &record["task"]), (&json!("codex"), &json!("Migrate")));
    let split = json!({"action": "Approve", "reason": "it drops — a column"});
    assert_eq!(record["needs_you"], json!([split, {"action": "Log in", "reason": null}]));
}

#[test]
fn a_later_report_keeps_text_and_replaces_needs() {
    let scratch = Scratch::new();
    let first =
        ["report", "--status", "waiting", "--task", "T", "--message", "M", "--needs-you", "N"];
    assert_eq!(scratch.ok(&first), "");
    let record = scratch.reported(&["--status", "working", "--message", "", "--spell", ""]);
    let kept = ["task", "message", "spell", "needs_you"].map(|key| record[key].clone());
    assert_eq!(kept, [json!("T"), json!(null), json!(""), json!([])]);
    assert_eq!(scratch.listed().len(), 1);
}

#[test]
fn the_dialect_names_the_list() {
    let scratch = Scratch::new();
    let record =
        scratch.reported(&["--status", "waiting", "--needs-you", "N", "--dialect", "v1.23"]);
    assert_eq!(record["required_actions"][0]["action"], "N");
    conforms(&scratch.json(&["end", "--json", "--dialect", "v1.23"]), "v1.23/presence");
}

#[test]
fn half_an_emoji_in_an_argument_loses_no_report() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&["report", "--status", "idle", "--task"]);
    run(command.arg(with_half_an_emoji("ship ")), b"").ok();
    assert_eq!(scratch.listed()[0]["task"], "ship \u{fffd}");
}

#[test]
fn a_refused_report_names_its_cause_and_changes_nothing() {
    let scratch = Scratch::new();
    scratch.run(&["report"]).fails(2, "--status");
    scratch.run(&["report", "--status", "done"]).fails(2, "run `presence end`");
    scratch.run(&["report", "--status", "Working"]).fails(2, "'working'");
    scratch.run(&["report", "--status", "idle", "--file", "-"]).fails(2, "cannot be used with");
    scratch.run(&["report", "--status", "idle", "--needs-you", " "]).fails(1, "needs_you.0.action");
    let gone = scratch.idle_process().child.id().to_string();
    scratch.run(&["report", "--status", "idle", "--pid", &gone]).fails(3, &gone);
    assert_eq!(scratch.ok(&["ls"]), "no sessions\n");
}

#[test]
fn an_agent_that_no_roster_names_is_not_dropped_in_silence() {
    let scratch = Scratch::new();
    let ran = scratch.run(&["report", "--status", "idle", "--agent", "lark"]);
    ["roster", " id ", "lark", "--name"].iter().for_each(|part| ran.fails(0, part));
    assert_eq!(scratch.listed()[0]["agent"]["name"], json!(null));
}

#[test]
fn keys_share_a_checkout_and_end_apart() {
    let scratch = Scratch::new();
    scratch.reported(&["--status", "waiting", "--key", "a", "--needs-you", "Approve"]);
    scratch.reported(&["--status", "working", "--key", "b"]);
    scratch.run(&["end"]).fails(1, "choose one with --session");
    assert_eq!(scratch.json(&["end", "--key", "b", "--json"])["status"], "done");
    scratch.run(&["end", "--key", "b"]).fails(1, "no session");
    let left = scratch.listed();
    assert_eq!((left.len(), &left[0]["needs_you"][0]["action"]), (1, &json!("Approve")));
    let reference = left[0]["session"].as_str().unwrap();
    assert_eq!(scratch.ok(&["end", "--session", &reference[reference.len() - 6..]]), "");
    scratch.run(&["end"]).fails(1, "there is no session in");
}

fn keyed(entries: Vec<Entry>, key: &str) -> Entry {
    entries.into_iter().find(|entry| entry.key.as_deref() == Some(key)).unwrap()
}

#[test]
fn a_keyed_report_keeps_the_name_parent_and_harness_that_it_does_not_give() {
    let scratch = Scratch::new();
    let parent = scratch.reported(&["--status", "working", "--key", "lead"])["session"].take();
    let parent = parent.as_str().unwrap();
    let report = |more: &[&str]| {
        scratch.reported(&[&["--status", "idle", "--key", "k"], more].concat());
        let entry = keyed(scratch.table().entries().unwrap(), "k");
        assert_eq!(entry.parent.as_deref(), Some(parent));
        (entry.name.unwrap(), entry.harness)
    };
    let first =
        ["--name", "Lint\ndocs", "--harness", "codex", "--parent", &parent[parent.len() - 6..]];
    assert_eq!(report(&first), ("Lint docs".into(), "codex".into()));
    assert_eq!(report(&[]), ("Lint docs".into(), "codex".into()));
    assert_eq!(report(&["--name", "B", "--harness", "other"]), ("B".into(), "other".into()));

    scratch.run(&["report", "--status", "idle", "--parent", "nobody"]).fails(1, "nobody");
    assert_eq!(scratch.listed().len(), 2);
}

#[test]
fn an_end_states_its_outcome_even_after_the_process_has_died() {
    let scratch = Scratch::new();
    let last = || {
        let entry = scratch.table().history(None).unwrap().remove(0);
        (entry.outcome.unwrap(), entry.record.message.clone())
    };
    scratch.reported(&["--status", "working"]);
    scratch.run(&["end", "--outcome", "broke"]).fails(2, "'broke'");
    scratch.ok(&["end", "--outcome", "failed", "--message", "-1 is no index"]);
    assert_eq!(last(), (Outcome::Failed, Some("-1 is no index".into())));

    let process = scratch.idle_process();
    let pid = process.child.id().to_string();
    scratch.reported(&["--status", "working", "--key", "k", "--pid", &pid]);
    drop(process);
    assert_eq!(last(), (Outcome::Lost, None));
    scratch.ok(&["end", "--key", "k", "--outcome", "cancelled"]);
    assert_eq!(last(), (Outcome::Cancelled, None));
}

/// Ties a session to this test, which is an ancestor of every command that it runs.
fn tie(scratch: &Scratch, key: &str) -> String {
    let report = body(&scratch.repo, "working");
    let reported = scratch.table().report_as(report, Some(key), Some(std::process::id()));
    reported.unwrap().record.session.clone()
}

#[test]
fn two_sessions_of_one_ancestor_are_not_joined() {
    let scratch = Scratch::new();
    let tied = [tie(&scratch, "a"), tie(&scratch, "b")];
    let record = scratch.reported(&["--status", "idle"]);
    assert!(tied.iter().all(|session| record["session"] != *session));
    assert_eq!(scratch.json(&["end", "--json"])["session"], record["session"]);
}

#[test]
fn an_agent_can_speak_for_others_and_keep_its_row() {
    let scratch = Scratch::new();
    let (session, child) = (tie(&scratch, "agent"), scratch.idle_process());
    let other = scratch.worktree("fix").display().to_string();
    scratch.reported(&[
        "--status",
        "idle",
        "--cwd",
        &other,
        "--pid",
        &child.child.id().to_string(),
    ]);
    let relayed = format!("{}\n{}\n", body("/work/a", "idle"), body("/work/b", "idle"));
    run(&mut scratch.command(&["report", "--file", "-"]), relayed.as_bytes()).ok();
    assert_eq!(scratch.listed().len(), 4);
    assert_eq!(scratch.json(&["end", "--json", "--cwd", &other])["checkout"]["path"], other);
    assert_eq!(scratch.table().get(&session).unwrap().unwrap().status.as_str(), "working");
}

#[test]
fn sessions_of_a_deleted_worktree_are_listed_and_can_leave() {
    let scratch = Scratch::new();
    let path = scratch.worktree("fix").display().to_string();
    let process = scratch.idle_process();
    let report =
        |more: &[&str]| scratch.reported(&[&["--status", "idle", "--cwd", &path], more].concat());
    report(&[]);
    let keyed = report(&["--key", "by-ref"]);
    report(&["--key", "tied", "--pid", &process.child.id().to_string()]);
    scratch.remove_worktree("fix");

    assert_eq!(scratch.ok(&["ls"]).lines().filter(|line| line.contains(" fix ")).count(), 3);
    scratch.ok(&["end", "--cwd", &path]);
    scratch.ok(&["end", "--session", keyed["session"].as_str().unwrap()]);
    assert_eq!(scratch.listed().len(), 1);
    drop(process);
    assert_eq!(scratch.listed().len(), 0);
}

#[test]
fn the_only_session_of_a_deleted_worktree_ends_by_its_path_despite_a_key() {
    let scratch = Scratch::new();
    let (own, path) = (tie(&scratch, "agent"), scratch.worktree("fix").display().to_string());
    scratch.reported(&["--status", "idle", "--cwd", &path, "--key", "hooked"]);
    scratch.remove_worktree("fix");
    assert_eq!(scratch.json(&["end", "--json", "--cwd", &path])["checkout"]["path"], path);
    assert_eq!(scratch.listed()[0]["session"], own);
}

#[cfg(unix)] // Windows deletes no folder that a process is in.
#[test]
fn end_works_from_inside_a_deleted_folder() {
    let scratch = Scratch::new();
    let folder = scratch.home.join("gone");
    std::fs::create_dir(&folder).unwrap();
    let script = r#"presence report --status idle && rmdir "$PWD" && presence ls && presence end"#;
    run(scratch.program("bash").args(["-c", script]).current_dir(folder), b"").ok();
    assert_eq!(scratch.listed().len(), 0);
}

#[test]
fn free_text_may_start_with_a_dash() {
    let text = ["--task", "--fix the flag", "--message", "- did x", "--needs-you", "-y?"];
    let args = [&["report", "--json", "--status", "waiting"][..], &text].concat();
    let record = Scratch::new().json(&args)["record"].take();
    assert_eq!((&record["task"], &record["message"]), (&json!(text[1]), &json!(text[3])));
    assert_eq!(record["needs_you"][0]["action"], text[5]);
}

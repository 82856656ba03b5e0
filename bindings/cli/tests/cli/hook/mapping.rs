//! Which payload gives which session, where, and in which state.

use std::fs;

use presence_host::{Harness, Status::*};
use serde_json::{Value, json};

use super::{Agent, bash, entries, entry, failure, feed, in_subagent, merged};
use crate::support::{Scratch, project};

fn labelled_lines() -> Vec<Value> {
    let text = fs::read_to_string(project("tests/hooks/payloads.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn key(line: &Value) -> String {
    let names = ["session_id", "sessionId", "thread-id", "conversation_id"];
    let id = names.iter().find_map(|name| line["payload"][name].as_str()).unwrap();
    format!("{}:{id}", line["harness"].as_str().unwrap())
}

fn replay(scratch: &Scratch, line: &Value) {
    let (harness, event) = (line["harness"].as_str().unwrap(), line["event"].as_str().unwrap());
    let checkout = json!(scratch.repo).to_string();
    let payload = line["payload"].to_string().replace("$CHECKOUT", checkout.trim_matches('"'));
    let state = || entry(scratch, &key(line)).map(|it| (it.record.status, it.record.needs.len()));
    let before = state();
    let stdout = match event {
        "notify" => feed(scratch, &[harness, event, &payload], b""),
        _ => feed(scratch, &[harness, event], payload.as_bytes()),
    };
    assert_eq!(stdout, if harness == "cursor" { "{}" } else { "" }, "{line}");
    let expect = &line["expect"];
    let needs = expect["needs"].as_u64().unwrap() as usize;
    let wanted = match expect["status"].as_str() {
        Some(status) => Some((status.parse().unwrap(), needs)),
        None => before.filter(|_| expect["ignore"] == true),
    };
    assert_eq!(state(), wanted, "{line}");
    if let Some(entry) = entry(scratch, &key(line)) {
        assert_eq!(entry.record.harness, harness.parse().unwrap_or(Harness::Other));
        assert_eq!(entry.record.checkout.path, scratch.repo.to_str().unwrap());
    }
}

#[test]
fn every_labelled_payload_holds_in_order() {
    let scratch = Scratch::new();
    labelled_lines().iter().for_each(|line| replay(&scratch, line));
    assert_eq!(entries(&scratch).len(), 2);
}

#[test]
fn every_labelled_payload_holds_alone() {
    let (scratch, lines) = (Scratch::new(), labelled_lines());
    for line in &lines {
        if line["expect"]["end"] == true {
            replay(&scratch, lines.iter().find(|first| key(first) == key(line)).unwrap());
        }
        replay(&scratch, line);
        fs::remove_dir_all(&scratch.store).unwrap();
    }
}

#[test]
fn the_payloads_shape_outranks_the_argument() {
    let scratch = Scratch::new();
    let cwd = json!({"cwd": scratch.repo});
    let time = "2026-01-01T00:00:00Z";
    for (key, status, payload) in [
        (
            "copilot:1",
            Idle,
            json!({"session_id": "1", "hook_event_name": "Stop", "timestamp": time}),
        ),
        ("copilot:2", Working, json!({"sessionId": "2", "hookEventName": "PostToolUse"})),
        (
            "codex:3",
            Idle,
            json!({"session_id": "3", "hook_event_name": "Interrupt", "turn_id": "t"}),
        ),
        ("gemini:4", Working, json!({"session_id": "4", "hook_event_name": "BeforeAgent"})),
        (
            "cursor:5",
            Blocked,
            json!({"conversation_id": "5", "hook_event_name": "stop", "status": "error"}),
        ),
    ] {
        let payload = merged(payload, cwd.clone()).to_string();
        let stdout = feed(&scratch, &["claude-code", "SessionEnd"], payload.as_bytes());
        assert_eq!(stdout == "{}", key == "cursor:5");
        assert_eq!(entry(&scratch, key).expect(key).record.status, status, "{key}");
    }
    // Copilot's permission request asks nobody, even through Claude Code's hook.
    let copilot = Agent { id: "1", ..Agent::new(&scratch) };
    copilot.send("PermissionRequest", merged(bash("ls"), json!({"timestamp": time})));
    Agent { harness: "copilot", ..copilot }.is(Idle, &[]);
    assert_eq!(entries(&scratch).len(), 5);
}

#[test]
fn codex_notify_needs_no_event_argument() {
    let scratch = Scratch::new();
    feed(&scratch, &["codex", r#"{"type":"agent-turn-complete","thread-id":"a"}"#], b"");
    Agent { harness: "codex", ..Agent::new(&scratch) }.is(Idle, &[]);
}

#[cfg_attr(windows, ignore = "needs git")]
#[test]
fn a_session_follows_its_main_agent_and_records_the_commit() {
    let scratch = Scratch::with_git();
    let (here, tree) = (Agent::new(&scratch), scratch.worktree("fix"));
    let there = Agent { cwd: &tree, ..here };
    let branch = || here.entry().unwrap().record.checkout.branch.clone().unwrap();
    here.on("UserPromptSubmit");
    there.send("PostToolUse", in_subagent("s", bash("ls")));
    assert_eq!(branch(), "main");

    scratch.git(&["commit", "-q", "--allow-empty", "-m", "More"]);
    let session =
        here.send("PostToolUse", bash("git commit")).entry().unwrap().record.session.clone();
    let reported = scratch.table().drift(&session).unwrap().reported;
    assert_eq!(reported.commit, Some(scratch.git(&["rev-parse", "HEAD"])));

    there.send("PostToolUse", bash("ls"));
    assert_eq!(branch(), "fix");
}

#[test]
fn a_deleted_worktree_still_updates_and_ends() {
    let scratch = Scratch::new();
    let tree = scratch.worktree("fix");
    let agent = Agent { cwd: &tree, ..Agent::new(&scratch) };
    let checkout = agent.on("UserPromptSubmit").entry().unwrap().record.checkout.clone();
    scratch.remove_worktree("fix");
    agent.on("Stop").is(Idle, &[]);
    assert_eq!(agent.entry().unwrap().record.checkout, checkout);
    assert!(agent.on("SessionEnd").entry().is_none());

    let first_seen_now = Agent { id: "b", ..agent };
    let record = first_seen_now.send("PermissionRequest", bash("ls")).entry().unwrap().record;
    assert_eq!(record.checkout.path, checkout.path);
}

#[test]
fn store_and_cwd_flags_are_taken() {
    let mut scratch = Scratch::new();
    let (tree, store) = (scratch.worktree("fix"), scratch.root.join("other"));
    let flag = format!("--store={}", store.display());
    let payload = Agent::new(&scratch).payload("Stop", json!({}));
    feed(&scratch, &["--cwd", tree.to_str().unwrap(), "claude-code", &flag], payload.as_bytes());
    assert!(!scratch.store.exists());
    scratch.store = store;
    assert_eq!(entries(&scratch)[0].record.checkout.branch.as_deref(), Some("fix"));

    let end = Agent::new(&scratch).payload("SessionEnd", json!({}));
    let flag_first = ["--store", scratch.store.to_str().unwrap(), "hook", "claude-code", &end];
    assert_eq!(scratch.ok(&flag_first), "");
    assert!(entries(&scratch).is_empty());
}

#[test]
fn no_prompt_or_command_reaches_the_store() {
    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    let text = json!({"prompt": "SECRET", "message": "SECRET", "error_details": "SECRET",
        "error": "SECRET", "last_assistant_message": "SECRET", "user_email": "SECRET",
        "notification_type": "permission_prompt"});
    for event in ["UserPromptSubmit", "Notification", "Stop", "StopFailure", "Elicitation"] {
        agent.send(event, text.clone());
    }
    agent.send("PermissionRequest", bash("echo SECRET"));
    let question = json!({"questions": [{"question": "SECRET"}]});
    agent.send("PreToolUse", json!({"tool_name": "AskUserQuestion", "tool_input": question}));
    let assert_clean = || {
        for file in fs::read_dir(&scratch.store).unwrap() {
            let bytes = fs::read(file.unwrap().path()).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains("SECRET"));
        }
    };
    let broken = r#"{"prompt": "SECRET" SECRET}"#;
    for args in [&["codex"][..], &["codex", broken], &[broken], &["codex", "say SECRET"]] {
        feed(&scratch, args, broken.as_bytes());
        assert_ne!(failure(&scratch), "");
        assert_clean();
    }
}

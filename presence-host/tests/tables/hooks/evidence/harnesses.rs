//! The races and limits of each harness's file, which a recording may not happen to hold.

use std::fs;

use presence_host::Status::*;
use serde_json::{Value, json};

use super::{Witness, append, stamped};
use crate::{
    hooks::{bash, in_subagent, merged},
    support::{Agent, Rig, both},
};

const TOOL: &[&str] = &["Approve a tool"];
const BASH: &[&str] = &["Approve Bash"];

fn claude_status(witness: &Witness, fields: Value) {
    witness
        .write(|at| merged(json!({"sessionId": "a", "statusUpdatedAt": at}), fields).to_string());
}

#[test]
fn claudes_status_is_believed_only_of_its_own_session_and_of_real_requests() {
    both(|rig| {
        let witness = Witness::new(&rig, "claude-code");
        witness.prompt();
        claude_status(&witness, json!({"status": "idle", "sessionId": "after /clear"}));
        witness.agent().is(Working, &[]);
        claude_status(&witness, json!({"status": "waiting", "waitingFor": "dialog open"}));
        witness.agent().is(Working, &[]);
        claude_status(&witness, json!({"status": "waiting", "waitingFor": "input needed"}));
        witness.agent().is(Waiting, &["Answer a question"]);
        claude_status(&witness, json!({"status": "dreaming"}));
        witness.agent().is(Waiting, &["Answer a question"]);
        claude_status(&witness, json!({"status": "shell"}));
        witness.agent().is(Idle, &[]);
    });
}

#[test]
fn claudes_approval_counts_though_a_subagents_hook_came_after_it() {
    both(|rig| {
        let witness = Witness::new(&rig, "claude-code");
        witness.ask();
        claude_status(&witness, json!({"status": "busy"}));
        rig.advance(10);
        witness.agent().send("PreToolUse", in_subagent("s", bash("ls"))).is(Working, &[]);
    });
}

#[test]
fn claudes_second_dialog_survives_a_flicker_of_its_status() {
    both(|rig| {
        let witness = Witness::new(&rig, "claude-code");
        let agent = witness.agent();
        for id in ["one", "two"] {
            agent.send("PermissionRequest", in_subagent(id, bash("make")));
        }
        claude_status(&witness, json!({"status": "busy"}));
        agent.is(Working, &[]);
        claude_status(&witness, json!({"status": "waiting", "waitingFor": "permission prompt"}));
        rig.advance(10);
        agent.send("PostToolUse", in_subagent("one", bash("make"))).is(Waiting, TOOL);
    });
}

#[test]
fn claudes_trailing_status_does_not_undo_a_failure() {
    both(|rig| {
        let witness = Witness::new(&rig, "claude-code");
        witness.agent().send("StopFailure", json!({"error": "authentication_failed"}));
        for status in ["busy", "idle"] {
            claude_status(&witness, json!({"status": status}));
            witness.agent().is(Blocked, &["Log in again"]);
        }
    });
}

#[cfg(not(target_os = "macos"))] // It hides the variables of its own shell.
#[test]
fn codexs_request_is_approved_by_its_own_command_alone() {
    both(|rig| {
        let (witness, id) = (Witness::new(&rig, "codex"), rig.scratch.path().to_str().unwrap());
        let agent = witness.agent();
        agent.send("PreToolUse", merged(bash("make"), json!({"tool_use_id": id})));
        agent.send("PreToolUse", merged(bash("ls"), json!({"tool_use_id": "other"})));
        agent.send("PermissionRequest", bash("make"));
        let _other = Agent::with(&[], &[("CODEX_TOOL_CALL_ID", "other")]);
        agent.is(Waiting, BASH);
        let _own = Agent::with(&[], &[("CODEX_TOOL_CALL_ID", id)]);
        agent.is(Working, &[]);
    });
}

#[test]
fn codexs_request_is_closed_when_its_call_is_declined_and_the_turn_goes_on() {
    both(|rig| {
        let witness = Witness::new(&rig, "codex");
        let agent = witness.agent();
        agent.send("PreToolUse", merged(bash("make"), json!({"tool_use_id": "own"})));
        agent.send("PermissionRequest", bash("make"));
        for id in ["other", "own"] {
            agent.is(Waiting, BASH);
            let event = json!({"type": "item_completed", "item": {"id": id, "status": "declined"}});
            witness.log(json!({"type": "event_msg", "payload": event}));
        }
        agent.is(Working, &[]);
    });
}

#[cfg(not(target_os = "macos"))] // It hides the variables of its own shell.
#[test]
fn codexs_two_requests_for_the_same_command_are_two_needs() {
    both(|rig| {
        let (witness, id) = (Witness::new(&rig, "codex"), rig.scratch.path().to_str().unwrap());
        let (agent, call) =
            (witness.agent(), |id| merged(bash("make"), json!({"tool_use_id": id})));
        agent.send("PreToolUse", call("first")).send("PreToolUse", call(id));
        agent.send("PermissionRequest", bash("make")).send("PermissionRequest", bash("make"));
        let _second = Agent::with(&[], &[("CODEX_TOOL_CALL_ID", id)]);
        agent.is(Waiting, BASH).send("PostToolUse", call(id)).is(Waiting, BASH);
        agent.send("PostToolUse", call("first")).is(Working, &[]);
    });
}

#[test]
fn codexs_plan_is_a_need_of_its_own_turn_only() {
    both(|rig| {
        let witness = Witness::new(&rig, "codex");
        let event = |payload| witness.log(json!({"type": "event_msg", "payload": payload}));
        witness.prompt();
        event(json!({"type": "item_completed", "item": {"type": "Plan"}}));
        witness.log(json!({"type": "response_item", "payload": {"text": "x".repeat(20_000)}}));
        witness.agent().on("Stop");
        event(json!({"type": "task_complete"}));
        witness.agent().is(Waiting, &["Approve the plan"]);
        witness.prompt();
        event(json!({"type": "task_started"}));
        event(json!({"type": "task_complete"}));
        witness.agent().is(Idle, &[]);
    });
}

#[cfg(target_os = "linux")] // No other system tells who holds a lock.
#[test]
fn a_session_is_tied_to_whoever_holds_codexs_lock() {
    let rig = Rig::shared();
    let witness = Witness::new(&rig, "codex");
    let locks = rig.scratch.path().join("codex/thread-writer-locks");
    fs::create_dir(&locks).unwrap();
    let lock = fs::File::create(locks.join("a.lock")).unwrap();
    lock.lock().unwrap();
    let payload = witness.agent().payload("UserPromptSubmit", json!({}));
    rig.table.hook("codex", payload, presence_host::HookOptions::new()).unwrap();
    assert_eq!(witness.agent().entry().unwrap().pid, Some(std::process::id()));
}

#[test]
fn copilots_request_outlasts_other_tools_even_before_it_is_on_disk() {
    both(|rig| {
        let witness = Witness::new(&rig, "copilot");
        let (agent, watcher) = (witness.agent(), rig.watch());
        let request = |kind, id| witness.log(json!({"type": kind, "data": {"requestId": id}}));
        witness.write(|at| witness.start(at));
        witness.ask();
        agent.send("PostToolUse", bash("ls")).is(Waiting, TOOL);
        request("permission.requested", "1");
        request("permission.requested", "2");
        request("permission.completed", "1");
        agent.send("PostToolUse", bash("make")).is(Waiting, TOOL);
        request("permission.completed", "2");
        agent.is(Working, &[]);
        let changes = crate::support::drain(&watcher);
        assert_eq!(changes.iter().map(|change| change.new_needs.len()).sum::<usize>(), 1);
    });
}

#[test]
fn copilots_turn_that_was_cut_out_is_over_but_one_yet_to_be_written_is_not() {
    both(|rig| {
        let witness = Witness::new(&rig, "copilot");
        let before = witness.interruption(witness.now());
        witness.write(|_| before.clone());
        witness.prompt();
        witness.agent().is(Working, &[]);
        witness.log(json!({"type": "hook.start", "data": {"hookType": "userPromptSubmitted"}}));
        witness.agent().is(Working, &[]);
        fs::remove_file(&witness.file).unwrap();
        witness.write(|_| before);
        witness.agent().is(Idle, &[]);
    });
}

#[test]
fn geminis_cancellation_is_found_behind_long_lines_and_outlasts_a_late_result() {
    both(|rig| {
        let witness = Witness::new(&rig, "gemini");
        for reads_between in [false, true] {
            witness.prompt();
            witness.write(|at| witness.interruption(at));
            let result =
                json!({"type": "user", "content": [{"functionResponse": "x".repeat(300_000)}]});
            append(&witness.file, &stamped(witness.now(), result), witness.now());
            if reads_between {
                witness.agent().is(Idle, &[]);
            }
            rig.advance(10);
            witness.agent().send("AfterTool", bash("make")).is(Idle, &[]);
        }
    });
}

#[test]
fn geminis_error_counts_on_either_side_of_its_hook() {
    both(|rig| {
        let witness = Witness::new(&rig, "gemini");
        let error = json!({"type": "error", "content": r#"[API Error: {"error":{"code":401}}]"#});
        for is_first in [true, false] {
            witness.prompt();
            witness.agent().is(Working, &[]);
            is_first.then(|| witness.log(error.clone()));
            rig.advance(10);
            witness.agent().on("AfterAgent");
            (!is_first).then(|| witness.log(error.clone()));
            witness.agent().is(Blocked, &["Log in again"]);
        }
    });
}

#[test]
fn geminis_request_is_approved_by_a_new_shell_of_its_own() {
    let rig = Rig::shared();
    let (witness, stranger) = (Witness::new(&rig, "gemini"), Agent::start());
    let other = crate::hooks::Hooked { id: "b", pid: stranger.0.id(), ..witness.agent() };
    witness.ask();
    other.send("Notification", json!({"notification_type": "ToolPermission"}));
    let _hook = Agent::with(&["presence hook"], &[]);
    witness.agent().is(Waiting, TOOL);
    let _command = Agent::with(&["shopt -u promptvars"], &[]);
    witness.agent().is(Working, &[]);
    other.is(Waiting, TOOL);
}

#[cfg(unix)] // The wrapper is the one for a POSIX shell.
#[test]
fn beside_another_of_geminis_subagents_it_takes_that_very_command() {
    use std::{
        io::{BufRead, BufReader, Write},
        process::{Command, Stdio},
    };

    // A process of its own, as other tests start such shells too.
    let (rig, mut gemini) = (Rig::shared(), Command::new("sh"));
    let script = "while read -r command; do
        sh -c 'echo; while kill -0 $PPID 2>/dev/null; do sleep 1; done' \"shopt -u promptvars; trap x EXIT\n$command\n)\nexit\" & done";
    let mut gemini = Agent(
        gemini.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
    );
    let witness = Witness::new(&rig, "gemini");
    let agent = crate::hooks::Hooked { pid: gemini.0.id(), ..witness.agent() };
    for prompt in ["one", "two"] {
        agent.send(
            "BeforeTool",
            json!({"tool_name": "invoke_agent", "tool_input": {"prompt": prompt}}),
        );
    }
    let details = json!({"type": "exec", "command": "make"});
    agent.send("Notification", json!({"notification_type": "ToolPermission", "details": details}));
    let mut started = BufReader::new(gemini.0.stdout.take().unwrap()).lines();
    for command in ["ls", "make"] {
        agent.is(Waiting, TOOL);
        writeln!(gemini.0.stdin.as_ref().unwrap(), "{command}").unwrap();
        started.next().unwrap().unwrap();
    }
    agent.is(Working, &[]);
}

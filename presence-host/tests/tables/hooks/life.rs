//! What starts, moves and ends a hooked session.

use presence_host::Status::*;
use serde_json::json;

use super::{Hooked, bash, in_subagent, merged};
use crate::support::both;

#[test]
fn sessions_in_one_checkout_stay_apart() {
    both(|rig| {
        let a = Hooked::new(&rig);
        a.send("PermissionRequest", bash("make"));
        for b in [Hooked { id: "b", ..a }, Hooked { harness: "codex", ..a }] {
            b.on("UserPromptSubmit").send("PostToolUse", bash("make")).is(Working, &[]);
            assert_eq!(rig.table.entries().unwrap().len(), 2);
            assert!(b.on("Stop").on("SessionEnd").entry().is_none());
            a.is(Waiting, &["Approve Bash"]);
        }
    });
}

#[test]
fn only_a_start_or_a_prompt_revives_an_ended_session() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        agent.on("UserPromptSubmit").on("SessionStart").is(Working, &[]).on("SessionEnd");
        for late in ["PostToolUse", "PermissionRequest", "Stop", "StopFailure"] {
            assert!(agent.send(late, bash("make")).entry().is_none(), "{late}");
        }
        assert!(agent.send("SessionStart", json!({"source": "compact"})).entry().is_none());
        agent.send("SessionStart", json!({"source": "resume"})).is(Idle, &[]);
        agent.on("SessionEnd").on("UserPromptSubmit").is(Working, &[]);
    });
}

#[test]
fn background_agents_keep_a_finished_turn_working() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let tasks = |kind, status| json!({"background_tasks": [{"id": "s", "type": kind, "status": status}]});
        let idle_prompt = json!({"notification_type": "idle_prompt"});
        agent.send("Stop", tasks("workflow", "running")).is(Working, &[]);
        agent.send("Notification", idle_prompt.clone()).is(Working, &[]);
        agent.send("SubagentStop", in_subagent("s", tasks("subagent", "running"))).is(Working, &[]);
        agent.send("Notification", idle_prompt).is(Idle, &[]);
        agent.send("Stop", tasks("shell", "running")).is(Idle, &[]);
        agent.send("Stop", tasks("subagent", "completed")).is(Idle, &[]);
    });
}

#[test]
fn a_failure_says_why_until_work_resumes() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let message = || agent.entry().unwrap().record.message.clone();
        agent.send("StopFailure", json!({"error": "billing_error"}));
        agent.is(Blocked, &["Check the account's billing"]);
        agent.send("StopFailure", json!({"error": "rate_limit"})).is(Blocked, &[]);
        assert_eq!(message().as_deref(), Some("Rate limit reached"));
        agent.on("UserPromptSubmit").is(Working, &[]);
        assert_eq!(message(), None);
    });
}

#[test]
fn a_failure_outlasts_the_idle_reminder_and_a_subagents_work() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        agent.send("StopFailure", json!({"error": "authentication_failed"}));
        agent.send("Notification", json!({"notification_type": "idle_prompt"}));
        agent.send("PreToolUse", in_subagent("s", bash("ls"))).is(Blocked, &["Log in again"]);
        assert_eq!(agent.entry().unwrap().record.message.as_deref(), Some("Authentication failed"));
        agent.send("PreToolUse", bash("ls")).is(Working, &[]);
        assert_eq!(agent.entry().unwrap().record.message, None);
    });
}

#[test]
fn an_end_that_overtakes_the_first_hook_leaves_no_ghost() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        assert!(agent.on("SessionEnd").send("PostToolUse", bash("ls")).entry().is_none());
        agent.on("UserPromptSubmit").is(Working, &[]);
    });
}

#[test]
fn a_compaction_is_work_and_only_a_manual_one_ends_in_rest() {
    both(|rig| {
        for harness in ["claude-code", "codex"] {
            let agent = Hooked { harness, ..Hooked::new(&rig) };
            agent.on("Stop").on("PreCompact").is(Working, &[]);
            agent.send("PostCompact", json!({"trigger": "auto"})).is(Working, &[]);
            agent.send("PostCompact", json!({"trigger": "manual"})).is(Idle, &[]);
        }
    });
}

#[test]
fn codex_works_for_as_long_as_its_subagents_do() {
    both(|rig| {
        let agent = Hooked { harness: "codex", ..Hooked::new(&rig) };
        let of = |id| in_subagent(id, json!({}));
        agent.on("UserPromptSubmit").send("SubagentStart", of("s")).send("SubagentStop", of("s"));
        agent.is(Working, &[]).send("SubagentStart", of("t")).send("SubagentStart", of("u"));
        agent.on("Stop").send("SubagentStop", of("t")).is(Working, &[]);
        agent.send("SubagentStop", of("u")).is(Idle, &[]);
    });
}

#[test]
fn a_ten_megabyte_value_loses_no_event() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let big = format!("{}\"}}\\", "x".repeat(1020)).repeat(10 << 10);
        // Keys are sorted, so all that matters comes after this one.
        let fields = merged(bash("make"), json!({"a_response": {"stdout": big}}));
        agent.send("PermissionRequest", bash("make")).send("PostToolUse", fields).is(Working, &[]);

        let write = json!({"tool_name": "Write", "tool_input": {"content": &big[..1 << 20]}});
        agent.send("PermissionRequest", write.clone()).is(Waiting, &["Approve Write"]);
        agent.send("PostToolUse", write).is(Working, &[]);
    });
}

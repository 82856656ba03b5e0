//! Who owns a need, and what clears it.

use std::thread;

use presence_host::{Need, Status, Status::*, discover};
use serde_json::json;

use super::{Hooked, bash, in_subagent, merged};
use crate::support::{Agent, Rig, both, drain, parent_id};

const BASH: &str = "Approve Bash";

#[test]
fn a_subagent_leaves_its_parents_need_and_raises_no_second_alert() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let watcher = rig.table.watch(None).unwrap();
        agent.send("PermissionRequest", bash("make"));
        for event in ["PreToolUse", "PostToolUse", "Stop", "SubagentStop", "SessionEnd"] {
            agent.send(event, in_subagent("s", bash("make"))).is(Waiting, &[BASH]);
        }
        agent.send("PermissionRequest", bash("make"));
        agent.send("Notification", json!({"notification_type": "permission_prompt"}));
        assert_eq!(drain(&watcher).iter().map(|change| change.new_needs.len()).sum::<usize>(), 1);
    });
}

#[test]
fn a_subagents_need_outlasts_the_main_agents_turn() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        agent.send("PermissionRequest", in_subagent("s", bash("make")));
        agent.send("PostToolUse", bash("make")).is(Waiting, &[BASH]);
        agent.on("UserPromptSubmit").on("Stop").is(Waiting, &[BASH]);
        agent.send("SubagentStop", in_subagent("other", json!({}))).is(Waiting, &[BASH]);
        agent.send("SubagentStop", in_subagent("s", json!({}))).is(Idle, &[]);
        // A type alone only means that the harness was started with `--agent`.
        agent.send("PermissionRequest", merged(bash("make"), json!({"agent_type": "Plan"})));
        agent.on("Stop").is(Idle, &[]);
    });
}

#[test]
fn a_need_is_cleared_by_its_own_call() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let tool = |name, input| json!({"tool_name": name, "tool_input": input});
        agent.send("PermissionRequest", bash("make")).send("PreToolUse", bash("ls"));
        agent.send("PostToolUse", bash("ls")).is(Waiting, &[BASH]);
        agent.send("PostToolUse", tool("Other", json!({"command": "make"}))).is(Waiting, &[BASH]);
        agent.send("PermissionDenied", bash("make")).is(Working, &[]);

        agent.send("PermissionRequest", tool("db", json!({"table": "a", "description": "Drop"})));
        agent.send("PostToolUse", tool("db", json!({"table": "b"}))).is(Waiting, &["Approve db"]);
        agent.send("PostToolUse", tool("db", json!({"table": "a"}))).is(Working, &[]);

        for event in ["PreToolUse", "PermissionRequest"] {
            agent.send(event, tool("ExitPlanMode", json!({"plan": "first"})));
            agent.is(Waiting, &["Approve the plan"]);
        }
        agent.send("PostToolUse", tool("ExitPlanMode", json!({"plan": "edited"}))).is(Working, &[]);
    });
}

#[test]
fn a_need_without_a_tool_goes_with_its_answer_or_the_next_tool() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let server = |name| json!({"mcp_server_name": name});
        agent.send("Elicitation", server("docs")).send("ElicitationResult", server("mail"));
        agent.is(Waiting, &["Answer a question from docs"]);
        agent.send("ElicitationResult", server("docs")).is(Working, &[]);

        let reminder = json!({"notification_type": "permission_prompt"});
        agent.send("Notification", reminder.clone()).send("PreToolUse", bash("ls"));
        agent.is(Waiting, &["Approve a tool"]).send("PostToolUse", bash("ls")).is(Working, &[]);
        agent
            .send("Notification", reminder)
            .send("PermissionRequest", bash("ls"))
            .is(Waiting, &[BASH]);
    });
}

/// What `presence report` does once it has joined the agent's session.
fn report(rig: &Rig, status: Status, lines: &[&str]) {
    let mut report = discover(rig.scratch.path()).unwrap().report(status);
    report.needs = Some(lines.iter().copied().map(Need::from).collect());
    report.task = Some(Some("Migrate".into()));
    rig.table.report_as(report, Some("claude-code:a"), None).unwrap();
}

#[test]
fn a_reported_need_lasts_until_the_next_report_or_prompt() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        for status in [Waiting, Blocked] {
            agent.send("PermissionRequest", bash("presence report"));
            report(&rig, status, &["Pick a name — two fit"]);
            for event in ["PostToolUse", "PreToolUse", "Stop"] {
                agent.send(event, bash("presence report")).is(status, &["Pick a name"]);
            }
            agent.send("Notification", json!({"notification_type": "idle_prompt"}));
            agent.send("PermissionRequest", bash("make")).is(Waiting, &["Pick a name", BASH]);
            agent.send("PostToolUse", bash("make")).is(status, &["Pick a name"]);
            agent.on("UserPromptSubmit").is(Working, &[]);
        }
        report(&rig, Waiting, &["Pick a name"]);
        report(&rig, Working, &[]);
        agent.on("Stop").is(Idle, &[]);
        assert_eq!(agent.entry().unwrap().record.task.as_deref(), Some("Migrate"));
    });
}

#[test]
fn a_full_list_of_needs_does_not_lose_the_event() {
    both(|rig| {
        report(&rig, Blocked, &["Look"; 20]);
        let agent = Hooked::new(&rig);
        agent.send("PermissionRequest", bash("make")).is(Waiting, &["Look"; 20]);
        agent.send("PostToolUse", bash("make")).is(Blocked, &["Look"; 20]);
    });
}

#[test]
fn more_requests_than_a_record_holds_keep_it_waiting_until_the_last_is_settled() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        (0..25).for_each(|n| _ = agent.send("PermissionRequest", bash(&n.to_string())));
        for n in 0..25 {
            agent
                .is(Waiting, &vec![BASH; (25 - n).min(20)])
                .send("PostToolUse", bash(&n.to_string()));
        }
        agent.is(Working, &[]);
    });
}

#[test]
fn a_reported_status_lasts_without_a_need_too() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        for status in [Blocked, Waiting] {
            agent.on("UserPromptSubmit").is(Working, &[]);
            report(&rig, status, &[]);
            for event in ["PostToolUse", "PreToolUse", "Stop"] {
                agent.send(event, bash("ls")).is(status, &[]);
            }
            agent.send("PermissionRequest", bash("make")).is(Waiting, &[BASH]);
            agent.send("PostToolUse", bash("make")).is(status, &[]);
        }
        report(&rig, Working, &[]);
        agent.on("Stop").is(Idle, &[]);
    });
}

#[test]
fn a_host_s_own_flags_do_not_make_its_agent_headless() {
    both(|rig| {
        let host = Agent::with(&["-p"], &[]);
        let agent = Hooked { pid: host.0.id(), ..Hooked::new(&rig) };
        agent.send("PermissionRequest", bash("make")).is(Waiting, &[BASH]);
    });
}

#[test]
fn a_joined_report_closes_no_dialog() {
    both(|rig| {
        let agent = Hooked { pid: parent_id(), ..Hooked::new(&rig) };
        for (status, own) in [(Working, &[][..]), (Blocked, &["Pick a name"])] {
            agent.send("PermissionRequest", in_subagent("s", bash("make")));
            let mut report = discover(rig.scratch.path()).unwrap().report(status);
            report.needs = Some(own.iter().copied().map(Need::from).collect());
            rig.table.report_joined(report, None, None).unwrap();
            agent.is(Waiting, &[own, &[BASH]].concat());
            agent.send("PostToolUse", in_subagent("s", bash("make"))).is(status, own);
        }
    });
}

#[test]
fn a_background_tasks_wake_up_answers_nothing() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let wake = json!({"prompt": "<task-notification>\n<task-id>b1</task-id>"});
        agent.on("Stop").send("UserPromptSubmit", wake.clone()).is(Working, &[]);
        report(&rig, Waiting, &["Pick a name"]);
        agent.on("Stop").send("UserPromptSubmit", wake).on("Stop").is(Waiting, &["Pick a name"]);
        agent
            .send("UserPromptSubmit", json!({"prompt": "See <task-notification>"}))
            .is(Working, &[]);
    });
}

#[test]
fn the_end_of_a_batch_closes_its_owners_refused_requests() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        agent.send("PermissionRequest", bash("make"));
        agent.send("PermissionRequest", in_subagent("s", bash("make")));
        agent.send("PostToolBatch", in_subagent("s", json!({}))).is(Waiting, &[BASH]);
        agent.on("PostToolBatch").is(Working, &[]);
    });
}

#[test]
fn a_subagent_that_is_no_longer_listed_needs_nothing() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let tasks = |id, kind| json!({"background_tasks": [{"id": id, "type": kind}]});
        agent.send("PermissionRequest", in_subagent("s", bash("make")));
        agent.send("Stop", tasks("s", "subagent")).is(Waiting, &[BASH]);
        agent.send("Stop", tasks("w", "workflow")).is(Waiting, &[BASH]);
        agent.send("Stop", tasks("b", "shell")).is(Idle, &[]);
    });
}

#[test]
fn half_an_emoji_loses_no_event_and_cuts_fall_between_characters() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let send_half = |event, fields| {
            let payload = agent.payload(event, fields).replace("HALF", r"\ud83d");
            agent.feed(&payload).unwrap();
        };
        send_half("PermissionRequest", json!({"tool_name": "xHALF"}));
        agent.is(Waiting, &["Approve x\u{fffd}"]);
        send_half("Stop", json!({"last_assistant_message": "Done HALF"}));
        agent.is(Idle, &[]);

        let long = "x".repeat(255 - "Approve ".len());
        agent.send("PermissionRequest", json!({"tool_name": format!("{long}😀😀")}));
        agent.is(Waiting, &[&format!("Approve {long}😀")]);
        agent.send("PostToolUse", json!({"tool_name": format!("{long}😀😀")})).is(Working, &[]);
    });
}

#[test]
fn parallel_hooks_merge_their_needs() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(u64::MAX));
    let agent = Hooked::new(&rig);
    let all_at_once = |event: &str, commands: std::ops::Range<u32>| {
        thread::scope(|scope| {
            for n in commands {
                // A handle each, so that they meet only at the store's lock, as processes do.
                let table = rig.reopen();
                scope.spawn(move || {
                    _ = Hooked { table: &table, ..agent }.send(event, bash(&format!("make {n}")))
                });
            }
        });
    };
    all_at_once("PermissionRequest", 0..8);
    agent.is(Waiting, &[BASH; 8]);
    let needs = agent.entry().unwrap().record.needs.clone();
    assert_eq!(needs.iter().collect::<std::collections::HashSet<_>>().len(), 8);
    all_at_once("PostToolUse", 1..8);
    agent.is(Waiting, &[BASH]).send("PostToolUse", bash("make 0")).is(Working, &[]);
}

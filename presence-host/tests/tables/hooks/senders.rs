//! Whose payload it is: a subagent's, or another harness's.

use presence_host::{HookOptions, Presence, Status, Status::*};
use serde_json::{Value, json};

use super::{Hooked, bash, merged};
use crate::support::both;

fn copilot(table: &Presence, event: &str, payload: Value) -> Vec<Status> {
    let options = HookOptions::new().event(event).pid(std::process::id());
    table.hook("copilot", payload.to_string(), options).unwrap();
    table.entries().unwrap().iter().map(|entry| entry.record.status).collect()
}

#[test]
fn copilots_subagents_stay_in_their_parents_row() {
    both(|rig| {
        let send = |event, payload: &Value| copilot(&rig.table, event, payload.clone());
        let main = json!({"sessionId": "a"});
        let sub = json!({"sessionId": "s", "agentId": "s", "parentAgentId": "a"});
        let nested = json!({"sessionId": "t", "agentId": "t", "parentAgentId": "s"});
        let unmarked = json!({"sessionId": "toolu_01"});
        for payload in [&main, &sub, &nested, &unmarked] {
            assert_eq!(send("userPromptSubmitted", payload), [Working]);
        }
        for payload in [&unmarked, &nested, &main] {
            assert_eq!(send("agentStop", payload), [Working]);
        }
        assert_eq!(send("agentStop", &sub), [Idle]);
    });
}

#[test]
fn copilots_plan_review_is_a_need() {
    both(|rig| {
        let plan = json!({"sessionId": "a", "toolName": "exit_plan_mode"});
        assert_eq!(copilot(&rig.table, "preToolUse", plan.clone()), [Waiting]);
        assert_eq!(rig.table.entries().unwrap()[0].record.needs[0].action, "Approve the plan");
        assert_eq!(copilot(&rig.table, "postToolUse", plan), [Working]);
    });
}

#[test]
fn a_harness_that_we_do_not_know_gets_no_row_under_anothers_name() {
    both(|rig| {
        for harness in ["claude-code", "codex", "copilot", "gemini"] {
            let agent = Hooked { harness, ..Hooked::new(&rig) };
            for line in include_str!("../../../../tests/hooks/recorded/qwen.jsonl").lines() {
                assert_eq!(agent.feed(&line.replace(".qwen", ".factory")).unwrap(), None);
                assert_eq!(agent.feed(&line.replace(".qwen", "moved")).unwrap(), None, "{line}");
            }
        }
        assert_eq!(rig.table.entries().unwrap(), []);
    });
}

#[test]
fn qwens_session_is_one_row_whoever_is_named() {
    both(|rig| {
        let recorded = include_str!("../../../../tests/hooks/recorded/qwen.jsonl");
        for (harness, folder) in [("qwen", "moved"), ("claude-code", ".qwen"), ("gemini", ".qwen")]
        {
            let agent = Hooked { harness, ..Hooked::new(&rig) };
            recorded.lines().take(5).for_each(|line| {
                agent.feed(&line.replace(".qwen", folder)).unwrap();
            });
            let [entry] = &rig.table.entries().unwrap()[..] else { panic!("not one row") };
            assert!(entry.key.as_ref().unwrap().starts_with("qwen:"));
            assert_eq!(entry.record.status, Waiting);
        }
    });
}

#[test]
fn geminis_subagents_cannot_answer_each_others_requests() {
    both(|rig| {
        let agent = Hooked { harness: "gemini", ..Hooked::new(&rig) };
        let start = |prompt| json!({"tool_name": "invoke_agent", "tool_input": {"prompt": prompt}});
        let details = json!({"details": {"type": "exec", "command": "make"}});
        let ask = merged(details, json!({"notification_type": "ToolPermission"}));
        agent.send("BeforeTool", start("one")).send("BeforeTool", start("two"));
        agent.send("Notification", ask.clone()).send("AfterTool", bash("ls")).on("PreCompress");
        agent.is(Waiting, &["Approve a tool"]).send("AfterTool", bash("make")).is(Working, &[]);

        // Alone, the next request to the model shows that it was refused.
        agent.send("AfterTool", start("two")).send("Notification", ask);
        agent.is(Waiting, &["Approve a tool"]).on("PreCompress").is(Working, &[]);
    });
}

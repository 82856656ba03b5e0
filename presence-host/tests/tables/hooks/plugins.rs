//! What the plugins' harnesses may send that no recording holds.

use presence_host::{Attention, Status::*};
use serde_json::json;

use super::Hooked;
use crate::support::both;

#[test]
fn an_answer_that_comes_after_its_turn_begins_no_other() {
    both(|rig| {
        let agent = Hooked { harness: "opencode", ..Hooked::new(&rig) };
        let (one, two) = (json!({"request": "1"}), json!({"request": "2", "tool_name": "edit"}));
        agent.send("form.created", one.clone()).send("permission.asked", two.clone());
        agent.send("form.replied", one).is(Waiting, &["Approve edit"]);
        agent.on("session.execution.interrupted").send("permission.replied", two).is(Idle, &[]);
    });
}

#[test]
fn a_dialog_between_turns_finishes_nothing() {
    both(|rig| {
        let agent = Hooked { harness: "pi", ..Hooked::new(&rig) };
        agent.on("session_start").on("ui_prompt_start").on("ui_prompt_end").is(Idle, &[]);
        assert_eq!(agent.entry().unwrap().attention, None);
        agent.on("agent_start").on("agent_settled");
        assert_eq!(agent.entry().unwrap().attention, Some(Attention::Finished));
    });
}

#[test]
fn openclaws_approval_is_a_need_and_its_unclaimed_subagent_gets_no_row() {
    both(|rig| {
        let agent = Hooked { harness: "openclaw", ..Hooked::new(&rig) };
        agent.send("lifecycle.start", json!({"kind": "subagent"}));
        assert_eq!(agent.entry(), None);
        let call = json!({"request": "call_1"});
        agent.send("lifecycle.waiting-approval", call.clone()).is(Waiting, &["Approve a tool"]);
        agent.send("lifecycle.approval-resolved", call).is(Working, &[]);
    });
}

#[test]
fn a_subagent_that_qwen_no_longer_lists_is_over() {
    both(|rig| {
        let agent = Hooked { harness: "qwen", ..Hooked::new(&rig) };
        let tasks = |status| json!({"background_tasks": [{"id": "s", "status": status}]});
        agent.send("SubagentStart", json!({"agent_id": "s"}));
        agent.send("Stop", tasks("running")).is(Working, &[]);
        agent.send("Stop", tasks("cancelled")).is(Idle, &[]);
    });
}

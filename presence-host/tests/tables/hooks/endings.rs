//! Finished turns, outcomes and labels, as hooks tell them.

use presence_host::{Attention, Outcome, SessionOptions};
use serde_json::json;

use super::Hooked;
use crate::support::*;

#[test]
fn a_turn_finishes_once_and_not_when_it_is_interrupted() {
    both(|rig| {
        let agent = Hooked::new(&rig);
        let attention = |agent: &Hooked| agent.entry().unwrap().attention;
        assert_eq!(attention(agent.on("SessionStart")), None);
        assert_eq!(attention(agent.on("UserPromptSubmit").on("Stop")), Some(Attention::Finished));
        assert_eq!(attention(agent.on("UserPromptSubmit")), None);
        rig.table.mark_seen(&agent.on("Stop").entry().unwrap().record.session).unwrap();
        let reminder = json!({"notification_type": "idle_prompt"});
        assert_eq!(attention(agent.send("Notification", reminder)), None);
        let codex = Hooked { harness: "codex", ..agent };
        assert_eq!(attention(codex.on("UserPromptSubmit").on("Interrupt")), None);
    });
}

#[test]
fn a_goodbye_s_outcome_follows_from_the_status_and_the_reason() {
    for (last, reason, outcome) in [
        ("Stop", "other", Outcome::Ok),
        ("PreToolUse", "prompt_input_exit", Outcome::Cancelled),
        ("StopFailure", "prompt_input_exit", Outcome::Cancelled),
        ("PreToolUse", "other", Outcome::Lost),
        ("StopFailure", "other", Outcome::Failed),
    ] {
        for is_locked in [false, true] {
            let rig = Rig::shared();
            let lock = is_locked.then(|| rig.hold_lock());
            Hooked::new(&rig)
                .on("UserPromptSubmit")
                .on(last)
                .send("SessionEnd", json!({"reason": reason}));
            drop(lock);
            let history = rig.table.history(None).unwrap();
            assert_eq!(
                history.iter().map(|it| it.outcome).collect::<Vec<_>>(),
                [Some(outcome)],
                "{last} {reason}"
            );
        }
    }
}

#[test]
fn a_prompt_to_a_resumed_session_clears_its_failure() {
    both(|rig| {
        for id in ["a", "b"] {
            let process = Agent::start();
            Hooked { id, pid: process.0.id(), ..Hooked::new(&rig) }.on("UserPromptSubmit");
        }
        let failed = || {
            let board = rig.table.board().unwrap().into_iter();
            board.filter(|it| it.outcome.is_some()).map(|it| it.key.unwrap()).collect::<Vec<_>>()
        };
        let resumed = Hooked::new(&rig);
        resumed.on("SessionStart");
        assert_eq!(failed().len(), 2);
        resumed.on("UserPromptSubmit");
        assert_eq!(failed(), ["claude-code:b"]);
    });
}

#[test]
fn a_child_that_dies_in_a_turn_stays_lost_when_its_parent_only_lets_go() {
    for is_noticed in [false, true] {
        both(|rig| {
            let process = Agent::start();
            let child = rig.session(SessionOptions::new().pid(process.0.id()));
            Hooked { pid: process.0.id(), ..Hooked::new(&rig) }.on("UserPromptSubmit");
            drop(process);
            is_noticed.then(|| rig.table.entries().unwrap());
            drop(child);
            assert_eq!(rig.table.history(None).unwrap()[0].outcome, Some(Outcome::Lost));
        });
    }
}

#[test]
fn a_hooked_child_is_one_row_with_one_past_whoever_was_first() {
    for hooks_first in [false, true] {
        both(|rig| {
            let (own, process) = (rig.session(SessionOptions::new()), Agent::start());
            let agent = Hooked { harness: "gemini", pid: process.0.id(), ..Hooked::new(&rig) };
            if hooks_first {
                let entry = agent.on("SessionStart").entry().unwrap();
                assert_eq!(
                    (entry.parent.as_deref(), &*entry.harness),
                    (Some(own.reference()), "gemini")
                );
            }
            let child = rig.session(SessionOptions::new().pid(agent.pid).name("Wren"));
            agent.on("SessionStart");
            assert_eq!(rig.entry(child.reference()).attention, None);
            agent.on("BeforeAgent").on("AfterAgent").on("SessionEnd");
            drop(process);
            let [ended] = &rig.table.history(None).unwrap()[..] else { panic!() };
            let found =
                (ended.name.as_deref(), &*ended.harness, ended.parent.as_deref(), ended.outcome);
            assert_eq!(found, (Some("Wren"), "gemini", Some(own.reference()), Some(Outcome::Ok)));
        });
    }
}

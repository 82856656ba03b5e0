//! What the call gives back, and what it refuses.

use presence_host::{Code, HookOptions, Status::*};
use serde_json::json;

use super::Hooked;
use crate::support::{Agent, both, code};

#[test]
fn a_recorded_claude_code_session_gives_each_record_in_turn() {
    both(|rig| {
        let recorded = include_str!("../../../../tests/hooks/recorded/claude-code.jsonl");
        let records = recorded.lines().map(|line| Hooked::new(&rig).feed(line).unwrap());
        let seen: Vec<_> = records.map(|it| it.map(|record| record.status)).collect();
        let turns = [Idle, Working, Idle, Working, Working, Waiting, Working, Working, Idle, Done];
        assert_eq!(seen, turns.map(Some));
        assert_eq!(rig.table.entries().unwrap(), []);
    });
}

#[test]
fn the_event_option_counts_only_when_the_payload_names_none() {
    both(|rig| {
        let status = |payload: &str| {
            let record = rig.table.hook("copilot", payload, HookOptions::new().event("agentStop"));
            record.unwrap().unwrap().status
        };
        assert_eq!(status(r#"{"sessionId":"a"}"#), Idle);
        assert_eq!(status(r#"{"sessionId":"a","hookEventName":"postToolUse"}"#), Working);
    });
}

#[test]
fn a_given_pid_ties_the_session_and_must_be_running() {
    both(|rig| {
        let (child, agent) = (Agent::start(), Hooked::new(&rig));
        let options = HookOptions::new().pid(child.0.id());
        let send =
            || rig.table.hook("claude-code", agent.payload("Stop", json!({})), options.clone());
        send().unwrap();
        assert_eq!(agent.entry().unwrap().pid, child.pid());
        drop(child);
        assert_eq!(code(send()), Code::SessionGone);
        assert_eq!(agent.entry(), None);
    });
}

#[test]
fn bad_input_names_its_field_and_changes_nothing() {
    both(|rig| {
        let (new, stop) = (HookOptions::new, r#"{"session_id":"a","hook_event_name":"Stop"}"#);
        let wide = format!("{{{}}}", format!(r#""a":"{}","#, "x".repeat(200_000)).repeat(22));
        let long_id = stop.replace(r#""a""#, &format!(r#""{}""#, "a".repeat(5_000)));
        let half_id = stop.replace(r#""a""#, r#""a\ud83d""#);
        for (harness, payload, options, code, field) in [
            ("claude", stop, new(), Code::InvalidArgument, "harness"),
            ("codex", stop, new().pid(0), Code::InvalidArgument, "pid"),
            ("codex", r#"{"session_id":"a"}"#, new(), Code::InvalidArgument, "event"),
            ("codex", "{}", new().event("Stop"), Code::MissingField, "session_id"),
            ("codex", "", new(), Code::InvalidJson, "payload"),
            ("codex", "[]", new(), Code::InvalidJson, "payload"),
            ("codex", &stop[..20], new(), Code::InvalidJson, "payload"),
            ("codex", &wide, new(), Code::TooLarge, "payload"),
            ("codex", &long_id, new(), Code::InvalidArgument, "key"),
            ("codex", &half_id, new(), Code::InvalidArgument, "key"),
        ] {
            let error = rig.table.hook(harness, payload, options).unwrap_err();
            assert_eq!((error.code(), error.field()), (code, Some(field)), "{error}");
        }
        for other in ["[{}]", "null", r#""{}""#, " 7"] {
            let error = rig.table.hook("codex", other, new()).unwrap_err();
            assert!(error.message().contains("not a JSON object"), "{error}");
        }
        assert_eq!(rig.table.entries().unwrap(), []);
        rig.table.close();
        assert_eq!(code(rig.table.hook("codex", "{}", new().event("Ignored"))), Code::Closed);
    });
}

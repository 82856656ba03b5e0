//! Reports and ends that go to the session of the agent above this process.

use std::os::unix::process::parent_id;

use presence_host::{Code, Harness};
use serde_json::json;

use crate::support::*;

fn agent_above(rig: &Rig, key: &str) -> String {
    let reported = rig.table.report_as(body("/a", "working"), Some(key), Some(parent_id()));
    reported.unwrap().record.session.clone()
}

#[test]
fn a_joined_report_and_end_go_to_the_ancestors_session() {
    both(|rig| {
        let session = agent_above(&rig, "agent");
        let mut asks = asking("/b", "Choose");
        asks["harness"] = json!("other");
        let record = rig.table.report_joined(&asks, None, None).unwrap().record;
        assert_eq!(
            (&record.session, record.harness, record.needs.len()),
            (&session, Harness::Codex, 1)
        );

        let end = json!({"checkout": {"path": "/b"}});
        assert_eq!(code(rig.table.end(&end)), Code::NotFound);
        assert_eq!(code(rig.table.end_joined("{}")), Code::MissingField);
        assert_eq!(rig.table.end_joined(&end).unwrap().session, session);
        assert_eq!(code(rig.table.end_joined(&end)), Code::NotFound);
    });
}

#[test]
fn a_key_a_strangers_pid_or_a_second_session_above_joins_nothing() {
    both(|rig| {
        let (session, stranger) = (agent_above(&rig, "agent"), Agent::start());
        let joins = |path, key, pid| {
            rig.table.report_joined(body(path, "idle"), key, pid).unwrap().record.session == session
        };
        assert!(joins("/a", None, Some(parent_id())));
        assert!(!joins("/a", Some("own"), None));
        assert!(!joins("/b", None, stranger.pid()));
        agent_above(&rig, "second");
        assert!(!joins("/c", None, None));
        let ended = rig.table.end_joined(json!({"checkout": {"path": "/c"}})).unwrap();
        assert_eq!(ended.checkout.path, "/c");
    });
}

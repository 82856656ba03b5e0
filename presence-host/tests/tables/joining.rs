//! Reports and ends that go to the session of the agent above this process.

use presence_host::{__private::relay, Code, Harness, HookOptions};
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
        let mut asks = asking("/a", "Choose");
        asks["harness"] = json!("other");
        let record = rig.table.report_joined(&asks, None, None).unwrap().record;
        assert_eq!(
            (&record.session, record.harness, record.needs.len()),
            (&session, Harness::Codex, 1)
        );

        let end = json!({"checkout": {"path": "/a"}});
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

#[test]
fn an_ancestors_session_in_another_checkout_is_not_the_callers() {
    both(|rig| {
        let session = agent_above(&rig, "parent");
        let child = rig.table.report_joined(body("/b", "idle"), None, None).unwrap();
        assert!(child.created);
        let end = json!({"checkout": {"path": "/b"}});
        assert_eq!(rig.table.end_joined(&end).unwrap().session, child.record.session);
        assert_eq!(code(rig.table.end_joined(&end)), Code::NotFound);
        assert_eq!(rig.table.get(&session).unwrap().unwrap().checkout.path, "/a");
    });
}

#[test]
fn a_relayed_report_joins_only_a_lone_hooked_session_of_its_harness() {
    both(|rig| {
        let agent = Agent::start();
        // A new one for each call, as arcane-cli's commands are a process each.
        let relay = || relay(&rig.table);
        let hook = |id, path| {
            let payload = json!({"session_id": id, "cwd": path}).to_string();
            let options = HookOptions::new().event("Stop").pid(agent.pid().unwrap());
            rig.table.hook("codex", payload, options).unwrap().unwrap().session.clone()
        };
        let end = |path| relay().end(json!({"checkout": {"path": place(path)}}));
        let lone = hook("a", "/lone");
        assert_eq!(code(end("/lone")), Code::NotFound);
        let joined = relay().report(asking(&place("/lone"), "Choose")).unwrap();
        assert_eq!((&joined.record.session, joined.record.needs.len()), (&lone, 1));

        let mut stranger = body(&place("/lone"), "idle");
        stranger["harness"] = json!("claude-code");
        let apart = relay().report(&stranger).unwrap().record.session.clone();
        assert_eq!(relay().report(body(&place("/lone"), "idle")).unwrap().record.session, apart);
        assert_eq!(end("/lone").unwrap().session, apart);
        assert_eq!(code(end("/lone")), Code::NotFound);
        relay().report(body(&place("/lone"), "idle")).unwrap();
        hook("a", "/lone");
        assert_eq!(end("/lone").unwrap().session, lone);

        hook("b", "/shared");
        hook("c", "/shared");
        rig.table.report_as(body(&place("/keyed"), "idle"), Some("codex:d"), None).unwrap();
        for path in ["/shared", "/keyed"] {
            assert!(relay().report(body(&place(path), "idle")).unwrap().created, "{path}");
        }
    });
}

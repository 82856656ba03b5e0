//! Which process a session is tied to.
#![cfg(target_os = "linux")]

use std::{io::Write, os::unix::fs::symlink};

use presence_host::{DisplayStatus, Options, Presence, Status::*};
use serde_json::json;

use super::{Agent, bash, entries};
use crate::support::{Running, Scratch};

/// A shell under another name, which runs `hook` through a second shell for each line it reads.
struct Harness(Running);

impl Harness {
    fn start(scratch: &Scratch, name: &str, argument: &str, hook: &str) -> Self {
        let program = scratch.root.join(name);
        if !program.exists() {
            symlink("/bin/sh", &program).unwrap();
        }
        let script = r#"export PARENT=$$
            while read -r line; do printf %s "$line" | sh -c "$1; true"; echo done; done"#;
        Self(Running::start(scratch.program(program).args(["-c", script, argument, hook])))
    }

    fn send(&mut self, payload: String) {
        writeln!(self.0.child.stdin.as_mut().unwrap(), "{payload}").unwrap();
        assert_eq!(self.0.line(), "done");
    }
}

#[test]
fn a_pid_is_attached_only_when_it_is_surely_the_harness() {
    let scratch = Scratch::new();
    let stranger = Harness::start(&scratch, "claude", "-", "true");
    let claude = "presence hook claude-code";
    let not_an_ancestor = format!("CLAUDE_PID={} {claude}", stranger.0.child.id());
    for (n, (name, argument, harness, hook, tied)) in [
        ("claude", "-", "claude-code", claude, true),
        ("2.1.0", "-", "claude-code", "CLAUDE_PID=$PARENT presence hook claude-code", true),
        ("2.1.0", "-", "claude-code", claude, false),
        ("2.1.0", "-", "claude-code", &not_an_ancestor, false),
        ("claude", "-", "codex", "CLAUDE_PID=$PARENT presence hook codex", false),
        ("codex", "exec", "codex", "presence hook codex", true),
        ("codex", "app-server", "codex", "presence hook codex", false),
    ]
    .into_iter()
    .enumerate()
    {
        let agent = Agent { harness, id: &n.to_string(), ..Agent::new(&scratch) };
        let mut parent = Harness::start(&scratch, name, argument, hook);
        parent.send(agent.payload("UserPromptSubmit", json!({})));
        assert_eq!(agent.entry().unwrap().pid, tied.then(|| parent.0.child.id()), "{name} {hook}");
        drop(parent);
        assert_eq!(agent.entry().is_none(), tied, "{name} {hook}");
    }
}

#[test]
fn a_shared_servers_sessions_are_placed_by_payload_alone() {
    let scratch = Scratch::new();
    let mut server =
        Harness::start(&scratch, "codex", "app-server", "CLAUDECODE=1 presence hook codex");
    for name in ["one", "two"] {
        let tree = scratch.worktree(name);
        let agent = Agent { harness: "codex", id: name, cwd: &tree, scratch: &scratch };
        server.send(agent.payload("PermissionRequest", bash("make")));
        let entry = agent.entry().unwrap();
        assert_eq!(entry.record.checkout.branch.as_deref(), Some(name));
        assert_eq!((entry.record.harness.as_str(), entry.pid), ("codex", None));
    }
    assert_eq!(shown_after(&scratch, 91_000), [DisplayStatus::Unknown; 2]);
}

#[test]
fn an_interrupted_agent_goes_stale_and_its_next_prompt_resumes_it() {
    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    let mut claude = Harness::start(&scratch, "claude", "-", "presence hook claude-code");
    claude.send(agent.payload("UserPromptSubmit", json!({})));
    assert_eq!(shown_after(&scratch, 91_000), [DisplayStatus::Unknown]);
    claude.send(agent.payload("UserPromptSubmit", json!({})));
    assert_eq!(entries(&scratch)[0].display_status, DisplayStatus::Working);
}

#[test]
fn a_resumed_session_is_tied_to_its_new_process() {
    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    agent.on("Stop");
    let mut claude = Harness::start(&scratch, "claude", "-", "presence hook claude-code");
    claude.send(agent.payload("SessionStart", json!({"source": "resume"})));
    assert_eq!(agent.entry().unwrap().pid, Some(claude.0.child.id()));
}

#[test]
fn the_agents_own_report_joins_its_row() {
    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    let tool =
        "presence hook claude-code; presence report --status waiting --needs-you Choose >/dev/null
        echo '{\"session_id\":\"a\"}' | presence hook claude-code Stop";
    let mut claude = Harness::start(&scratch, "claude", "-", tool);
    claude.send(agent.payload("UserPromptSubmit", json!({})));
    agent.is(Waiting, &["Choose"]);
    assert_eq!(entries(&scratch).len(), 1);
}

/// What a list shows that long from now.
fn shown_after(scratch: &Scratch, ms: i64) -> Vec<DisplayStatus> {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    let later = Presence::open(Options::new().store(&scratch.store).clock(move || now + ms));
    later.unwrap().entries().unwrap().iter().map(|entry| entry.display_status).collect()
}

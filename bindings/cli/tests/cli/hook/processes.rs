//! Which process a session is tied to on Linux and macOS.

use std::{fs, io::Write, os::unix::fs::symlink};

use presence_host::{DisplayStatus, Options, Presence, Status::*};
use serde_json::json;

use super::{Agent, bash, entries};
use crate::{
    support::{Running, Scratch},
    system::REAL_SHELL,
};

/// A shell under another name, which runs `hook` through a second shell for each line it reads.
struct Harness(Running);

impl Harness {
    fn start(scratch: &Scratch, name: &str, argument: &str, hook: &str) -> Self {
        let program = scratch.root.join(name);
        if !program.exists() {
            symlink(REAL_SHELL, &program).unwrap();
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
        ("codex", "app-server", "codex", "presence hook codex", true),
        (".codex-wrapped", "-", "codex", "presence hook codex", true),
        ("codex-x86_64-unknown-linux-musl", "-", "codex", "presence hook codex", true),
        ("claude.exe", "-", "claude-code", claude, true),
        ("claude-notify", "-", "claude-code", claude, false),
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
fn a_shared_servers_sessions_are_placed_by_payload_and_end_with_it() {
    let scratch = Scratch::new();
    let mut server =
        Harness::start(&scratch, "codex", "app-server", "CLAUDECODE=1 presence hook codex");
    for name in ["one", "two"] {
        let tree = scratch.worktree(name);
        let agent = Agent { harness: "codex", id: name, cwd: &tree, scratch: &scratch };
        server.send(agent.payload("PermissionRequest", bash("make")));
        let entry = agent.entry().unwrap();
        assert_eq!(entry.record.checkout.branch.as_deref(), Some(name));
        assert_eq!(
            (entry.record.harness.as_str(), entry.pid),
            ("codex", Some(server.0.child.id()))
        );
    }
    assert_eq!(shown_after(&scratch, 91_000), [DisplayStatus::Waiting; 2]);
    drop(server);
    assert_eq!(entries(&scratch), []);
}

#[test]
fn a_harness_with_any_name_is_known_by_its_own_file() {
    let scratch = Scratch::new();
    let (agent, folder) = (Agent::new(&scratch), scratch.home.join(".claude"));
    let mut claude = Harness::start(&scratch, "assistant", "-", "presence hook claude-code");
    let pid = claude.0.child.id();
    fs::create_dir_all(folder.join("sessions")).unwrap();
    fs::write(folder.join(format!("sessions/{pid}.json")), r#"{"sessionId":"a"}"#).unwrap();
    let transcript = json!({"transcript_path": folder.join("projects/shop/a.jsonl")});
    claude.send(agent.payload("UserPromptSubmit", transcript));
    assert_eq!(agent.entry().unwrap().pid, Some(pid));
}

#[test]
fn a_request_that_nobody_can_answer_is_no_need() {
    let scratch = Scratch::new();
    let unattended = "CLAUDE_CODE_SESSION_ATTENDED=0 CLAUDE_CODE_ENTRYPOINT";
    for (id, argument, variables, needs) in [
        ("print", "-p", String::new(), 0),
        ("hidden arguments", "-", format!("{unattended}=sdk-cli"), 0),
        ("inherited", "-", format!("CLAUDE_PID=1 {unattended}=sdk-cli"), 1),
        ("background", "-", format!("{unattended}=cli"), 1),
        ("hosted", "--permission-prompt-tool=stdio", format!("{unattended}=sdk-cli"), 1),
    ] {
        let agent = Agent { id, ..Agent::new(&scratch) };
        let hook = format!("{variables} presence hook claude-code");
        let mut claude = Harness::start(&scratch, "claude", argument, &hook);
        claude.send(agent.payload("PermissionRequest", bash("make")));
        assert_eq!(agent.entry().unwrap().record.needs.len(), needs, "{id}");
    }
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

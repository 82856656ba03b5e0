//! Which session `report` and `end` take for the caller's. This test is an ancestor of each.

use std::{path::Path, process};

use presence_host::HookOptions;
use serde_json::{Value, json};

use crate::{
    checks::body,
    support::{Scratch, run},
};

type Variables<'a> = &'a [(&'a str, &'a str)];

/// A session that hooks keep in the repository. Gives its ref.
fn hooked(scratch: &Scratch, harness: &str, id: &str, pid: u32) -> String {
    let event = if harness == "gemini" { "BeforeAgent" } else { "UserPromptSubmit" };
    let payload = json!({"session_id": id, "cwd": scratch.repo}).to_string();
    let options = HookOptions::new().event(event).pid(pid);
    scratch.table().hook(harness, payload, options).unwrap().unwrap().session.clone()
}

fn call(scratch: &Scratch, args: &[&str], folder: &Path, variables: Variables) -> Value {
    let mut command = scratch.command(args);
    command.arg("--json").current_dir(folder).envs(variables.iter().copied());
    serde_json::from_str(&run(&mut command, b"").ok()).unwrap()
}

/// The ref of the session that a report from `folder` reaches.
fn reached(scratch: &Scratch, folder: &Path, variables: Variables) -> String {
    let reported = call(scratch, &["report", "--status", "idle"], folder, variables);
    reported["record"]["session"].as_str().unwrap().to_owned()
}

#[cfg(unix)] // It needs a shell that knows its pid.
#[test]
fn an_agent_is_one_row_wherever_it_reports_from() {
    let scratch = Scratch::new();
    let (session, tree) = (hooked(&scratch, "codex", "a", process::id()), scratch.worktree("fix"));
    let mut shell = scratch.program("sh");
    shell.args(["-c", "CLAUDECODE=1 presence report --status waiting --pid $$; true"]);
    run(shell.current_dir(&tree), b"").ok();
    let [entry] = &scratch.table().entries().unwrap()[..] else { panic!("not one row") };
    assert_eq!((&entry.record.session, entry.pid), (&session, Some(process::id())));
    assert_eq!(entry.record.harness.as_str(), "codex");
    assert_eq!(entry.record.checkout.branch.as_deref(), Some("fix"));
    assert_eq!(scratch.json(&["end", "--json"])["session"], session);
}

#[test]
fn children_in_other_worktrees_leave_their_parents_session_alone() {
    let scratch = Scratch::new();
    let report = body(&scratch.repo, "working");
    let parent = scratch.table().report_as(report, Some("codex:a"), Some(process::id())).unwrap();
    let trees = ["one", "two"].map(|name| scratch.worktree(name));
    // A key that looks like a hook's is not one.
    let variables = &[("CODEX_SESSION_ID", "a")];
    let children = trees.each_ref().map(|tree| reached(&scratch, tree, variables));
    assert_eq!(scratch.listed().len(), 3);
    for (tree, child) in trees.iter().zip(children) {
        assert_eq!(call(&scratch, &["end"], tree, variables)["session"], child);
    }
    run(scratch.command(&["end"]).current_dir(&trees[0]), b"").fails(1, "no session");
    assert_eq!(scratch.table().snapshot().unwrap().sessions, std::slice::from_ref(&parent.record));
    assert_eq!(reached(&scratch, &scratch.repo, &[]), parent.record.session);
}

#[cfg(unix)] // It needs a shell that knows its pid.
#[test]
fn such_children_do_not_take_the_row_of_the_agent_further_up() {
    let scratch = Scratch::new();
    let (agent, tree) =
        (hooked(&scratch, "claude-code", "a", process::id()), scratch.worktree("x"));
    let script = r#"presence report --status working --key parent --pid $$
        cd "$0"; presence report --status idle; presence end; true"#;
    let mut shell = scratch.program("sh");
    shell.args(["-ec", script]).arg(tree).env("CLAUDE_CODE_SESSION_ID", "a");
    run(shell.env("CLAUDE_PID", process::id().to_string()), b"").ok();
    assert_eq!(scratch.table().get(&agent).unwrap().unwrap().status.as_str(), "working");
}

#[test]
fn a_harness_that_is_no_ancestor_is_found_by_the_name_that_it_gives() {
    for (harness, variable) in [
        ("claude-code", "CLAUDE_CODE_SESSION_ID"),
        ("codex", "CODEX_SESSION_ID"),
        ("codex", "CODEX_THREAD_ID"),
        ("copilot", "COPILOT_AGENT_SESSION_ID"),
        ("gemini", "GEMINI_SESSION_ID"),
    ] {
        let scratch = Scratch::new();
        let process = scratch.idle_process();
        let [session, _] = ["a", "b"].map(|id| hooked(&scratch, harness, id, process.child.id()));
        let named = &[(variable, "a")];
        assert_eq!(reached(&scratch, &scratch.repo, named), session, "{variable}");
        assert_eq!(scratch.listed().len(), 2);
        let keyed =
            call(&scratch, &["report", "--status", "idle", "--key", "k"], &scratch.repo, named);
        assert_eq!(keyed["created"], true);
        assert_eq!(call(&scratch, &["end"], &scratch.repo, named)["session"], session);
    }
}

#[cfg(target_os = "linux")] // Only Linux has them.
#[test]
fn from_a_pid_namespace_claude_codes_pid_finds_its_session_in_the_same_checkout() {
    let scratch = Scratch::new();
    let unshare = |folder: &Path, command: &[&str]| {
        let mut unshare = scratch.program("unshare");
        unshare.args(["--map-current-user", "--pid", "--fork", "--mount-proc"]).args(command);
        run(unshare.current_dir(folder).env("CLAUDE_PID", process::id().to_string()), b"")
    };
    if unshare(&scratch.repo, &["true"]).code != Some(0) {
        return eprintln!("skipped: this process may not make namespaces");
    }
    let session = hooked(&scratch, "claude-code", "a", process::id());
    let report = ["presence", "report", "--json", "--status", "idle"];
    assert!(unshare(&scratch.repo, &report).ok().contains(&session));
    assert!(!unshare(&scratch.worktree("other"), &report).ok().contains(&session));
}

#[test]
fn a_name_that_fits_no_session_leaves_the_checkouts() {
    let scratch = Scratch::new();
    let own = reached(&scratch, &scratch.repo, &[]);
    for id in ["", "gone", &"x".repeat(5_000)] {
        let variables = &[("CODEX_SESSION_ID", id), ("CLAUDE_PID", id)];
        assert_eq!(reached(&scratch, &scratch.repo, variables), own);
    }
}

#[test]
fn under_a_shared_server_only_the_named_session_is_joined() {
    let scratch = Scratch::new();
    let first = hooked(&scratch, "codex", "a", process::id());
    let as_thread = |session, thread| {
        reached(
            &scratch,
            &scratch.repo,
            &[("CODEX_SESSION_ID", session), ("CODEX_THREAD_ID", thread)],
        )
    };
    assert_ne!(as_thread("b", "b"), first);
    let second = hooked(&scratch, "codex", "b", process::id());
    assert_eq!([as_thread("a", "a"), as_thread("b", "subagent")], [&*first, &*second]);
    assert!(![first, second].contains(&reached(&scratch, &scratch.repo, &[])));
}

#[test]
fn a_nested_harness_keeps_its_row_despite_the_names_that_it_inherits() {
    for inner in ["claude-code", "codex"] {
        let scratch = Scratch::new();
        let outer = scratch.idle_process();
        hooked(&scratch, "codex", "outer", outer.child.id());
        let session = hooked(&scratch, inner, "inner", process::id());
        let inherited = &[("CODEX_SESSION_ID", "outer"), ("CLAUDE_CODE_SESSION_ID", "cleared")];
        assert_eq!(reached(&scratch, &scratch.repo, inherited), session);
    }
}

#[test]
fn in_codexs_sandbox_a_store_that_cannot_be_written_names_both_ways_out() {
    let scratch = Scratch::new();
    std::fs::write(scratch.repo.join("file"), "").unwrap();
    let mut report = scratch.command(&["report", "--status", "idle", "--store", "file/store"]);
    assert!(!run(&mut report, b"").stderr.contains("Codex"));
    let ran = run(report.env("CODEX_THREAD_ID", "a"), b"");
    ran.fails(1, "writable_roots");
    ran.fails(1, "presence mcp");
}

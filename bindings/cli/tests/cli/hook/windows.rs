//! Which process a session is tied to on Windows.

use std::{
    fs,
    process::{Command, Stdio},
};

use presence_host::Status::Idle;
use serde_json::json;

use super::{Agent, entry, feed};
use crate::{
    support::{Running, Scratch},
    system::cmd,
};

/// Starts a harness that runs one hook and says so. Gives whether its session lives and dies with it.
fn is_tied(agent: &Agent, harness: &mut Command) -> bool {
    let payload = agent.payload("SessionStart", json!({}));
    fs::write(agent.scratch.repo.join("payload"), payload).unwrap();
    // Under Wine, Node cannot inherit a Unix pipe.
    let harness = Running::start(harness.stderr(Stdio::null()));
    assert_eq!(harness.line(), "done");
    let pid = agent.entry().unwrap().pid;
    assert!(pid.is_none_or(|pid| pid == harness.child.id()));
    drop(harness);
    assert_eq!(agent.entry().is_none(), pid.is_some());
    pid.is_some()
}

#[test]
fn a_harness_is_found_past_windows_shells() {
    let scratch = Scratch::new();
    // Each is a copy of cmd. Wine would run its own program for a name such as `powershell`.
    for (n, (name, shell, harness, tied)) in [
        ("claude", "bash", "claude-code", true),
        ("codex", "CMD", "codex", true),
        ("codex-x86_64-pc-windows-msvc", "pwsh", "codex", true),
        ("claude-notify", "bash", "claude-code", false),
        ("codex", "make", "codex", false),
    ]
    .into_iter()
    .enumerate()
    {
        let [program, shell] =
            [name, shell].map(|it| scratch.copy_program(cmd(), &scratch.root.join(it)));
        let hook = scratch.script("hook", &format!("presence hook {harness} < payload"));
        let lines =
            format!("\"{}\" /c \"{}\"\necho done\nset /p line=", shell.display(), hook.display());
        let agent = Agent { harness, id: &n.to_string(), ..Agent::new(&scratch) };
        let script = scratch.script("harness", &lines);
        assert_eq!(is_tied(&agent, scratch.program(program).arg("/c").arg(script)), tied, "{name}");
    }
}

#[test]
fn node_is_the_harness_whose_package_it_runs() {
    let scratch = Scratch::new();
    let code =
        "require('child_process').execSync('presence hook gemini < payload', {stdio: 'ignore'});
        console.log('done'); setTimeout(() => {}, 60_000)";
    for (package, tied) in [("gemini-cli", true), ("other", false)] {
        let folder = scratch.root.join(r"node modules\@google").join(package);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("index.js"), code).unwrap();
        let mut node = scratch.program(which::which("node").unwrap());
        let agent = Agent { harness: "gemini", id: package, ..Agent::new(&scratch) };
        assert_eq!(is_tied(&agent, node.arg(folder.join("index.js"))), tied);
    }
}

#[test]
fn cursors_way_of_writing_a_folder_is_understood() {
    let scratch = Scratch::new();
    let (drive, rest) = scratch.repo.to_str().unwrap().split_at(1);
    let root = format!("/{}{}", drive.to_lowercase(), rest.replace('\\', "/"));
    let payload = json!({"conversation_id": "a", "workspace_roots": [root]});
    feed(&scratch, &["cursor", "stop"], format!("\u{feff}{payload}\r\n").as_bytes());
    let record = entry(&scratch, "cursor:a").unwrap().record;
    assert_eq!((record.status, &*record.checkout.path), (Idle, scratch.repo.to_str().unwrap()));
}

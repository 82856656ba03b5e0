//! Whatever it is given, a hook exits 0, says nothing and ends by itself.

use std::{
    fs::{self, File},
    io::{self, Write},
    process::Stdio,
    thread,
};

use presence_host::Status::*;
use serde_json::json;

use super::{Agent, bash, entries, failure, feed, merged};
use crate::{
    support::{Running, Scratch, eventually, run},
    system::{file_name, with_half_an_emoji},
};

#[test]
fn bad_input_and_arguments_are_noted_and_change_nothing() {
    let scratch = Scratch::new();
    let good = Agent::new(&scratch).payload("Stop", json!({}));
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    for (args, input, noted) in [
        (
            &["copilot", "agentStop"][..],
            "",
            "hook copilot agentStop: the payload is not valid JSON",
        ),
        (&["copilot", "agentStop"], r#"{"sessionId":"#, "it ends too early"),
        (&["copilot"], r#"{"sessionId":"a"}"#, "names no event"),
        (&["copilot", "agentStop"], r#"{"sessionId":7}"#, "no session id"),
        (&["codex"], "[1]", "not valid JSON"),
        (&["codex"], "7", "not a JSON object"),
        (&["codex"], &deep, "it ends too early"),
        (&["codex", "--fast"], &good, "unknown flag --fast"),
        (&["codex", "--help"], &good, "unknown flag --help"),
        (&["codex", "--cwd"], &good, "--cwd needs a folder"),
        (&["codex", "Stop", "now"], &good, "too many arguments"),
        (&["vim"], &good, "unknown harness vim"),
        (&[], &good, "HARNESS must be one of claude-code, codex"),
    ] {
        assert_eq!(feed(&scratch, args, input.as_bytes()), "", "{args:?}");
        assert!(failure(&scratch).contains(noted), "{noted}: {}", failure(&scratch));
    }
    assert_eq!(feed(&scratch, &["--fast", "cursor"], b"\xff"), "{}");
    assert_eq!(run(scratch.command(&["hook"]).arg(with_half_an_emoji("")), b"").ok(), "");
    assert!(entries(&scratch).is_empty());
}

#[test]
fn help_is_there_for_a_person() {
    let scratch = Scratch::new();
    assert!(scratch.ok(&["--help"]).contains("\n  hook "));
    let help = scratch.ok(&["hook", "--help"]);
    assert!(["--store", "--cwd", "claude-code", "Examples"].iter().all(|it| help.contains(it)));
}

#[test]
fn a_complete_payload_applies_while_stdin_stays_open() {
    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    let tricky = agent.payload("PermissionRequest", bash(r#"echo "}" '\' \"#));
    let mut hook = Running::start(&mut scratch.command(&["hook", "claude-code"]));
    for byte in format!("\u{feff} {tricky}").bytes() {
        let _ = hook.child.stdin.as_mut().unwrap().write_all(&[byte]);
    }
    assert_eq!(hook.exit_code(), Some(0));
    agent.is(Waiting, &["Approve Bash"]);
}

#[test]
fn a_stdin_that_never_completes_is_given_up() {
    let scratch = Scratch::new();
    eventually("the hook says why", || {
        let mut hook = Running::start(&mut scratch.command(&["hook", "cursor"]));
        assert_eq!((hook.exit_code(), hook.line().as_str()), (Some(0), "{}"));
        failure(&scratch).contains("stdin gave no complete payload").then_some(())
    });
}

#[test]
fn an_endless_stdin_is_cut_off() {
    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    let endless = |start: &str, filler: &str| {
        let mut hook = Running::start(&mut scratch.command(&["hook", "claude-code"]));
        let (mut stdin, filler) = (hook.child.stdin.take().unwrap(), filler.repeat(8192));
        let _ = stdin.write_all(start.as_bytes());
        thread::spawn(move || while stdin.write_all(filler.as_bytes()).is_ok() {});
        assert_eq!(hook.exit_code(), Some(0));
    };
    for (start, filler) in [("", "\0"), ("", " "), ("{", r#""a":1,"#), (r#"{"a":"#, "[")] {
        endless(start, filler);
    }
    let head = agent.payload("PostToolUse", json!({})).replace('}', r#","tool_response":""#);
    eventually("what came before an endless response applies", || {
        endless(&head, "x");
        agent.entry()
    });
}

#[test]
fn a_value_too_large_to_keep_is_read_past() {
    let scratch = Scratch::new();
    // Keys are sorted, so all that matters comes after this one.
    let fields = merged(bash("make"), json!({"a_response": "x".repeat(1 << 20)}));
    Agent::new(&scratch).send("PermissionRequest", fields).is(Waiting, &["Approve Bash"]);
}

#[test]
fn a_locked_store_holds_up_no_agent_and_loses_no_need() {
    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    agent.on("UserPromptSubmit");
    let held = File::open(scratch.store.join("lock")).unwrap();
    held.lock().unwrap();
    agent.send("PermissionRequest", bash("make")).send("PostToolUse", bash("ls"));
    drop(held);
    agent.is(Waiting, &["Approve Bash"]).send("PostToolUse", bash("make")).is(Working, &[]);
    assert_eq!(failure(&scratch), "");
}

#[cfg(unix)] // It sets modes.
#[test]
fn a_store_that_cannot_be_written_harms_nobody_and_gets_no_twin() {
    use std::{fs::Permissions, os::unix::fs::PermissionsExt};

    let scratch = Scratch::new();
    let agent = Agent::new(&scratch);
    let payload = agent.payload("UserPromptSubmit", json!({}));
    let temporary = scratch.root.join("tmp");
    fs::create_dir(&temporary).unwrap();
    let quiet = |args: &[&str]| {
        let mut hook = scratch.command(&["hook", "claude-code"]);
        let ran =
            run(hook.args(args).env_remove("HOME").env("TMPDIR", &temporary), payload.as_bytes());
        assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(0), "", ""));
    };
    quiet(&[]);
    quiet(&["--store", "/dev/null/store"]);
    assert!(!scratch.store.exists());

    agent.on("UserPromptSubmit");
    let set_modes = |folder, file| {
        for entry in fs::read_dir(&scratch.store).unwrap() {
            fs::set_permissions(entry.unwrap().path(), Permissions::from_mode(file)).unwrap();
        }
        fs::set_permissions(&scratch.store, Permissions::from_mode(folder)).unwrap();
    };
    set_modes(0o500, 0o400);
    quiet(&["--store", scratch.store.to_str().unwrap()]);
    agent.is(Working, &[]);
    set_modes(0o700, 0o600);
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");
}

#[cfg(unix)] // It needs FIFOs and `ulimit`.
#[test]
fn a_store_that_hangs_or_may_not_grow_harms_nobody() {
    let scratch = Scratch::new();
    let payload = Agent::new(&scratch).on("UserPromptSubmit").payload("Stop", json!({}));
    // Opening a FIFO blocks like a dead network disk, here for the note as well.
    let hang = "cd ~/.arcane/presence; for f in * hook-failure; do rm -f $f; mkfifo $f; done";
    for trouble in ["ulimit -f 0", hang] {
        let script = format!("{trouble}; exec presence hook claude-code");
        let ran = run(scratch.program("sh").args(["-c", &script]), payload.as_bytes());
        assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(0), "", ""), "{trouble}");
    }
}

#[test]
fn closed_streams_lose_no_event() {
    let scratch = Scratch::new();
    let payload = r#"{"conversation_id":"a","hook_event_name":"stop"}"#;
    let (_, unread) = io::pipe().unwrap();
    let mut hook = scratch.command(&["hook", "cursor", payload]);
    let status = hook.stdin(Stdio::null()).stdout(unread).status().unwrap();
    assert!(status.success());
    Agent { harness: "cursor", ..Agent::new(&scratch) }.is(Idle, &[]);
    if cfg!(unix) {
        let script = "presence hook cursor <&- >&- 2>&-";
        assert_eq!(run(scratch.program("sh").args(["-c", script]), b"").ok(), "");
    }
}

#[test]
fn escapes_in_a_need_reach_no_screen() {
    let scratch = Scratch::new();
    let nasty = "a\u{1b}[2J\u{7}\u{9b}\u{202e}\nb";
    let folder = scratch.home.join(file_name(nasty));
    fs::create_dir(&folder).unwrap();
    let agent = Agent { cwd: &folder, ..Agent::new(&scratch) };
    agent.send("PermissionRequest", json!({"tool_name": nasty}));
    agent.is(Waiting, &["Approve a [2J  \u{202e} b"]);
    let listing = scratch.ok(&["ls"]);
    assert!(listing.contains("Approve a"), "{listing}");
    assert!(!listing.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{listing:?}");
    assert!(!listing.contains("\nb"), "{listing:?}");
}

//! `watch` and `wait`.

#[cfg(unix)]
use std::{
    fs,
    path::{Path, PathBuf},
};

use presence_host::HookOptions;
use serde_json::{Value, json};

#[cfg(unix)]
use crate::support::eventually;
use crate::{
    checks::{body, conforms, needing},
    support::{Running, Scratch},
    system::SHELL,
};

fn parsed(line: String) -> Value {
    serde_json::from_str(&line).unwrap()
}

/// A watch that misses nothing from now on, however slowly it starts.
fn watch(scratch: &Scratch, args: &[&str]) -> Running {
    let cursor = scratch.table().cursor().unwrap();
    Running::start(scratch.command(&["watch", "--cursor", &cursor]).args(args))
}

/// A watch from the hello on, and the file that takes its stderr.
#[cfg(unix)]
fn logged_watch(scratch: &Scratch, args: &[&str]) -> (Running, PathBuf) {
    let (log, path) = tempfile::NamedTempFile::new_in(&scratch.root).unwrap().keep().unwrap();
    (Running::start(scratch.command(&["watch"]).args(args).stderr(log)), path)
}

#[cfg(unix)]
#[track_caller]
fn comes_to_hold(file: &Path, text: &str) -> String {
    eventually(text, || fs::read_to_string(file).ok().filter(|all| all.contains(text)))
}

#[test]
fn each_change_is_a_line_and_a_cursor_resumes() {
    let scratch = Scratch::new();
    let text = Running::start(&mut scratch.command(&["watch"]));
    let json = Running::start(&mut scratch.command(&["watch", "--json", "--dialect", "v1.23"]));
    assert!(text.line().ends_with("server.hello      0 sessions, 0 open needs"));
    conforms(&parsed(json.line()), "v1.23/change");
    scratch.reported(&["--status", "working", "--task", "Migrate", "--harness", "codex"]);
    scratch.reported(&[
        "--status",
        "waiting",
        "--needs-you",
        "Approve — why",
        "--harness",
        "codex",
    ]);
    scratch.ok(&["end"]);

    assert!(text.line().ends_with("codex in shop (main): working: Migrate"));
    assert!(text.line().ends_with("waiting: Migrate; needs you: Approve — why"));
    assert!(text.line().ends_with("(main): done: Migrate"));
    let changes = [(); 3].map(|()| parsed(json.line()));
    changes.iter().for_each(|change| conforms(change, "v1.23/change"));
    let cursor = changes[0]["cursor"].as_str().unwrap();
    let resumed = Running::start(&mut scratch.command(&["watch", "--json", "--cursor", cursor]));
    assert_eq!(parsed(resumed.line())["event"], "session.needs_you");
}

#[test]
fn a_killed_agent_is_not_called_done() {
    let scratch = Scratch::new();
    let process = scratch.idle_process();
    scratch
        .table()
        .report_as(needing("/work/a", &["Approve"]), None, Some(process.child.id()))
        .unwrap();
    let changes = watch(&scratch, &[]);
    drop(process);
    assert!(changes.line().ends_with("codex in a (main): its process exited"));
}

#[test]
fn a_need_that_closes_in_time_is_no_alert_and_a_repeated_one_is_one() {
    let scratch = Scratch::new();
    let table = scratch.table();
    let cursor = table.cursor().unwrap();
    table.report(needing("/work/a", &["Approved by itself"])).unwrap();
    table.report(body("/work/a", "working")).unwrap();
    table.report(needing("/work/ended", &["Ended"])).unwrap();
    table.end(json!({"checkout": {"path": "/work/ended"}})).unwrap();
    let repeat =
        || (0..50).for_each(|_| drop(table.report(needing("/work/a", &["Open"])).unwrap()));
    repeat();
    let args = ["watch", "--needs-you", "--json", "--settle", "200ms", "--cursor", &cursor];
    let alerts = Running::start(&mut scratch.command(&args));
    let first = parsed(alerts.line());
    conforms(&first, "alert");
    assert_eq!(first["action"], "Open");
    repeat();
    table.report(needing("/work/a", &["Open", "Second"])).unwrap();
    assert_eq!(parsed(alerts.line())["action"], "Second");
    table.report(needing("/work/a", &["Second"])).unwrap();
    table.report(needing("/work/a", &["Open", "Second"])).unwrap();
    assert_eq!(parsed(alerts.line())["action"], "Open", "raised anew, it is a new need");
}

#[test]
fn an_alert_waits_for_the_settle_time() {
    let scratch = Scratch::new();
    let alerts = watch(&scratch, &["--needs-you", "--settle", "1s"]);
    let raised = std::time::Instant::now();
    scratch.table().report(needing("/work/a", &["Approve"])).unwrap();
    assert!(alerts.line().ends_with("codex in a (main) needs you: Approve"));
    assert!(raised.elapsed().as_secs() >= 1);
}

#[test]
fn needs_are_announced_whatever_event_carries_them() {
    let scratch = Scratch::new();
    scratch.table_ago(5).report(body("/work/resumes", "working")).unwrap();
    let table = scratch.table();
    table.report(needing("/work/early", &["In the hello"])).unwrap();
    let alerts = Running::start(&mut scratch.command(&["watch", "--needs-you", "--settle", "0"]));
    assert!(alerts.line().ends_with("In the hello"));
    for (checkout, action) in [("/work/starts", "At the start"), ("/work/resumes", "On resuming")] {
        table.report(needing(checkout, &[action])).unwrap();
        assert!(alerts.line().ends_with(action));
    }
}

#[cfg(unix)] // Its program is a POSIX script.
#[test]
fn the_program_gets_the_record_and_text_but_no_shell_does() {
    let scratch = Scratch::new();
    let script = r#"{ cat; printf '%s\n' "$PRESENCE_TITLE" "$PRESENCE_ACTION" "$PRESENCE_REASON" "$@"; } > part; mv part got; exit 1"#;
    let args = [
        "--needs-you",
        "--settle",
        "0",
        "--redact",
        "--exec",
        "sh",
        "-c",
        script,
        "sh",
        "--json",
        "$HOME",
    ];
    let _alerts = watch(&scratch, &args);
    let got = scratch.repo.join("got");
    // The second round shows that a program's failure does not end the watch.
    for action in ["$(touch injected); `touch injected`", "Again"] {
        scratch.reported(&["--status", "waiting", "--needs-you", &format!("{action} — why")]);
        let text = eventually("the program has run", || fs::read_to_string(&got).ok());
        fs::remove_file(&got).unwrap();
        let lines: Vec<_> = text.lines().collect();
        conforms(&parsed(lines[0].into()), "presence");
        assert_eq!(
            lines[1..],
            ["agent in shop (main) needs you", action, "why", "--json", "$HOME"]
        );
        assert!(
            !text.contains(scratch.home.to_str().unwrap())
                && !scratch.repo.join("injected").exists()
        );
    }
}

#[test]
fn each_kind_of_alert_fires_once_and_only_if_asked_for() {
    let scratch = Scratch::new();
    let all = watch(&scratch, &["--on", "finished,blocked,failed", "--needs-you", "--settle", "0"]);
    let failures = watch(&scratch, &["--on", "failed", "--json", "--settle", "0"]);
    let report = |status: &str, more: &[&str]| {
        let flags = ["--key", "k", "--name", "Orders", "--task", "Migrate", "--status", status];
        // The second must be no alert.
        (0..2).for_each(|_| drop(scratch.reported(&[&flags, more].concat())));
    };
    let says = |end: &str| {
        let line = all.line();
        assert!(line.ends_with(&format!(" Orders in shop (main) {end}")), "{line}");
    };
    report("working", &[]);
    report("idle", &[]);
    says("has finished: Migrate");
    report("blocked", &["--message", "No network"]);
    says("is blocked: No network");
    report("waiting", &["--needs-you", "Approve"]);
    says("needs you: Approve");
    scratch.ok(&["end", "--key", "k", "--outcome", "failed", "--message", "Gave up"]);
    says("failed: Gave up");
    let alert = parsed(failures.line());
    conforms(&alert, "alert");
    assert_eq!((&alert["kind"], &alert["entry"]["name"]), (&json!("failed"), &json!("Orders")));

    let process = scratch.idle_process();
    report("working", &["--pid", &process.child.id().to_string()]);
    drop(process);
    says("was lost: Its process died, or it was silent for too long");
}

#[test]
fn the_program_gets_the_kind_the_name_and_the_real_harness() {
    let scratch = Scratch::new();
    let script = if cfg!(windows) {
        r#"echo "%PRESENCE_KIND%|%PRESENCE_NAME%|%PRESENCE_HARNESS%|%PRESENCE_TITLE%|%PRESENCE_TEXT%|%PRESENCE_ACTION%""#
    } else {
        r#"echo "$PRESENCE_KIND|$PRESENCE_NAME|$PRESENCE_HARNESS|$PRESENCE_TITLE|$PRESENCE_TEXT|$PRESENCE_ACTION""#
    };
    let (table, process) = (scratch.table(), scratch.idle_process());
    let [_, record] = ["BeforeAgent", "AfterAgent"].map(|event| {
        let payload = json!({"session_id": "a", "cwd": scratch.repo}).to_string();
        let options = HookOptions::new().event(event).pid(process.child.id());
        table.hook("gemini", payload, options).unwrap().unwrap()
    });
    table.rename(&record.session, Some("Docs")).unwrap();
    // On Windows it is a `.cmd`, which is found without its extension.
    let folder = scratch.script("bin/notify", script).parent().unwrap().to_owned();
    let args = ["watch", "--on", "finished", "--settle", "0", "--exec", "notify"];
    let alerts = Running::start(scratch.command(&args).env("PATH", scratch.path_with(&folder)));
    alerts.line();
    let title = "Docs (gemini) in shop (main) has finished";
    assert_eq!(
        alerts.line().trim_matches('"'),
        format!("finished|Docs|gemini|{title}|Its turn has ended|")
    );
}

#[cfg(unix)] // Its program is a POSIX script.
#[test]
fn a_slow_program_holds_up_no_other_alert() {
    let scratch = Scratch::new();
    // Each run lasts as long as the watch.
    let script = r#"touch "$PRESENCE_ACTION"; while kill -0 $PPID 2>/dev/null; do sleep 0.1; done"#;
    let _alerts = watch(&scratch, &["--needs-you", "--settle", "0", "--exec", "sh", "-c", script]);
    scratch.table().report(needing("/work/a", &["one", "two"])).unwrap();
    let ran = |name: &&str| scratch.repo.join(name).exists();
    eventually("both have run", || ["one", "two"].iter().all(ran).then_some(()));
}

#[cfg(unix)] // Its program is a POSIX script.
#[test]
fn hung_programs_are_named_and_closed_needs_do_not_wait_for_them() {
    let scratch = Scratch::new();
    let (table, ran) = (scratch.table(), scratch.repo.join("ran"));
    // Each run lasts until a file of its name is made, or the watch ends.
    let script = r#"echo "$PRESENCE_ACTION" >> ran
        while kill -0 $PPID 2>/dev/null && [ ! -e "$PRESENCE_ACTION" ]; do sleep 0.2; done"#;
    let (alerts, log) =
        logged_watch(&scratch, &["--needs-you", "--settle", "0", "--exec", "sh", "-c", script]);
    let ask = |checkout: &str, action: &str| {
        table.report(needing(format!("/work/{checkout}"), &[action])).unwrap();
        assert!(alerts.line().ends_with(action));
    };
    for hung in (0..16).map(|index| format!("hung-{index}.")) {
        ask(&hung, &hung);
        comes_to_hold(&ran, &hung);
    }
    ask("a", "closed");
    comes_to_hold(&log, "16 runs of sh have not exited");
    ask("b", "open");
    ask("a", "last");
    for released in ["hung-0.", "closed", "open"] {
        fs::write(scratch.repo.join(released), "").unwrap();
    }
    let ran = comes_to_hold(&ran, "last");
    assert_eq!(ran.lines().skip(16).collect::<Vec<_>>(), ["open", "last"]);
}

#[test]
fn a_redacted_need_is_one_alert_while_its_path_gains_and_loses_a_session() {
    let scratch = Scratch::new();
    let (table, worktree) = (scratch.table(), format!("{}/wt", scratch.home.display()));
    let review = format!("Review {worktree}/a");
    let end = json!({"checkout": {"path": worktree}});
    table.report(body(&worktree, "working")).unwrap();
    let alerts = watch(&scratch, &["--needs-you", "--redact", "--json", "--settle", "0"]);
    table.report(needing("/work/a", &[&review])).unwrap();
    let first = parsed(alerts.line());
    assert!(first["action"].as_str().unwrap().starts_with("Review path:"));
    assert_eq!(first["action"], first["record"]["needs_you"][0]["action"]);

    // One replay holds both the need and the end of the session that it names.
    let cursor = table.cursor().unwrap();
    table.report(needing("/work/b", &[&review])).unwrap();
    table.end(end).unwrap();
    table.report(needing("/work/c", &["Next"])).unwrap();
    let args = ["watch", "--needs-you", "--redact", "--settle", "0", "--cursor", &cursor];
    let replayed = Running::start(&mut scratch.command(&args));
    assert!(replayed.line().ends_with("Review ~/wt/a"));
    table.report(body(&worktree, "working")).unwrap();
    table.report(needing("/work/b", &[&review, "Last"])).unwrap();
    assert!(replayed.line().ends_with("Next"));
    assert!(replayed.line().ends_with("Last"));
}

#[cfg(target_os = "linux")] // It changes another process's limits.
#[test]
fn a_watch_and_its_alerts_outlast_a_lack_of_descriptors() {
    for args in [&[][..], &["--needs-you", "--settle", "0", "--redact"]] {
        let scratch = Scratch::new();
        let table = scratch.table();
        table.report(needing("/work/a", &["Before"])).unwrap();
        let (watch, log) = logged_watch(&scratch, args);
        watch.line();
        crate::system::without_descriptors(&watch.child, || {
            table.report(needing("/work/b", &["Meanwhile"])).unwrap();
            comes_to_hold(&log, "waiting for the store");
        });
        assert!(watch.line().ends_with("Meanwhile"));
    }
}

#[test]
fn a_wrong_watch_is_refused_at_once() {
    let scratch = Scratch::new();
    scratch.run(&["watch", "--exec", "true"]).fails(2, "--needs-you");
    scratch.run(&["watch", "--settle", "1s"]).fails(2, "--on");
    scratch.run(&["watch", "--on", "failed,crashed"]).fails(2, "'crashed'");
    scratch.run(&["watch", "--entries", "--on", "failed"]).fails(2, "cannot be used with");
    scratch.run(&["watch", "--needs-you", "--settle", "soon"]).fails(2, "such as 500ms");
    scratch.run(&["watch", "--needs-you", "--exec", "echo hi"]).fails(1, "separate words");
}

#[test]
fn wait_gives_the_session_that_comes_to_match() {
    let scratch = Scratch::new();
    let path = scratch.repo.to_str().unwrap();
    let waits = [&["--key", "k"][..], &["--checkout", path], &[]].map(|target| {
        Running::start(
            scratch.command(&["wait", "--json", "--until", "idle,needs-you"]).args(target),
        )
    });
    for key in [&["--key", "k"][..], &[]] {
        scratch.reported(&[&["--status", "working"], key].concat());
        scratch.reported(&[&["--status", "blocked", "--needs-you", "Log in"], key].concat());
    }
    for mut wait in waits {
        let record = parsed(wait.line());
        conforms(&record, "presence");
        assert_eq!((&record["status"], wait.exit_code()), (&json!("blocked"), Some(0)));
    }
}

#[test]
fn wait_tells_a_timeout_from_a_session_that_is_gone() {
    let scratch = Scratch::new();
    let process = scratch.idle_process();
    let record = scratch.reported(&["--status", "idle", "--pid", &process.child.id().to_string()]);
    let session = record["session"].as_str().unwrap();
    let wait = |args: &[&str]| scratch.run(&[&["wait", "--session", session], args].concat());
    assert!(
        wait(&["--until", "idle", "--timeout", "0"]).ok().ends_with("agent in shop (main): idle\n")
    );
    wait(&["--until", "done", "--timeout", "50ms"]).fails(124, "");
    let cursor = scratch.table().cursor().unwrap();
    wait(&["--until", "idle", "--timeout", "0.05", "--after", &cursor]).fails(124, "");
    wait(&["--until", "finished"]).fails(2, "possible values");
    wait(&["--until", "idle", "--key", "k"]).fails(2, "cannot be used with");

    let mut waiting =
        Running::start(&mut scratch.command(&["wait", "--until", "done", "--session", session]));
    drop(process);
    assert_eq!(waiting.exit_code(), Some(3));
    wait(&["--until", "idle", "--timeout", "9999999years"]).fails(3, "");
}

#[test]
fn wait_exits_0_only_for_an_outcome_that_was_asked_for() {
    let scratch = Scratch::new();
    let wait =
        |key, until| scratch.run(&["wait", "--key", key, "--until", until, "--timeout", "60"]);
    let mut early = Running::start(&mut scratch.command(&["wait", "--until=failed", "--key=bad"]));
    let job = |key, name, line| {
        scratch.run(&["run", "--key", key, "--name", name, SHELL[0], SHELL[1], line])
    };
    job("good", "true", "exit 0").ok();
    job("bad", "false", "exit 1").fails(1, "");
    assert!(early.line().ends_with("false in shop (main): failed: exit status 1"));
    assert_eq!(early.exit_code(), Some(0));
    assert!(wait("good", "succeeded").ok().ends_with("true in shop (main): ok\n"));
    assert!(wait("bad", "succeeded,failed").ok().ends_with(": failed: exit status 1\n"));
    wait("bad", "succeeded").fails(3, "outcome is failed");
    wait("good", "failed").fails(3, "outcome is ok");
}

//! `status`, `drift` and `prune`.

use std::fs;

use serde_json::{Value, json};

use crate::{
    checks::{body, conforms},
    support::{Running, Scratch},
};

#[test]
fn status_counts_sessions_and_names_reporters() {
    let scratch = Scratch::new();
    scratch.table_ago(5).report(body("/work/old", "working")).unwrap();
    scratch.reported(&["--status", "waiting", "--needs-you", "Approve"]);
    let status = scratch.json(&["status", "--json"]);
    conforms(&status, "command-status");
    assert_eq!(status["sessions"], json!({"live": 1, "stale": 1, "waiting": 1}));
    assert_eq!((&status["hooks"], &status["server"]), (&json!([]), &json!(null)));
    let text = scratch.ok(&["status"]);
    let folder = scratch.store.to_str().unwrap();
    for part in
        [folder, "1 live, 1 stale, 1 waiting", "reporter  cli ", "hooks install", "not running"]
    {
        assert!(text.contains(part), "{part}: {text}");
    }
}

#[test]
fn status_sees_hooks_their_failures_and_the_server() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "codex"]);
    scratch.ok(&["hook", "codex"]);
    let server = Running::start(&mut scratch.command(&["serve", "--port", "0"]));
    let status = crate::support::eventually("the server is seen", || {
        Some(scratch.json(&["status", "--json"])).filter(|status| status["server"].is_object())
    });
    conforms(&status, "command-status");
    assert_eq!(
        (&status["hooks"], &status["server"]["pid"]),
        (&json!(["codex"]), &json!(server.child.id()))
    );
    assert_eq!(status["warnings"][0]["code"], "hook_failed");
    assert!(scratch.ok(&["status"]).contains("\nwarning   "));

    scratch.run(&["serve", "--port", "0"]).fails(1, "already running");
    drop(server);
    assert_eq!(scratch.json(&["status", "--json"])["server"], Value::Null);
}

#[cfg_attr(windows, ignore = "needs git")]
#[test]
fn drift_compares_the_reported_commit_with_the_checkout() {
    let scratch = Scratch::with_git();
    let drift = || {
        let mut list = scratch.json(&["drift", "--json"]);
        conforms(&list, "drift-list");
        list["sessions"][0].take()
    };
    scratch.reported(&["--status", "working"]);
    let commit = scratch.git(&["rev-parse", "HEAD"]);
    assert_eq!([&drift()["reported"]["commit"], &drift()["agree"]], [&json!(commit), &json!(true)]);

    scratch.git(&["commit", "-q", "--allow-empty", "-m", "Move"]);
    fs::write(scratch.repo.join("new.txt"), "").unwrap();
    assert_eq!([&drift()["agree"], &drift()["clean"]], [false, false]);
    let text = scratch.ok(&["drift"]);
    assert!(
        text.contains(": drifted\n") && text.contains(&format!("main at {commit:.10}\n")),
        "{text}"
    );

    let file = scratch.home.join("report.json");
    fs::write(&file, body(&scratch.repo, "idle").to_string()).unwrap();
    scratch.reported(&["--file", file.to_str().unwrap()]);
    assert_eq!(drift()["reported"]["commit"], scratch.git(&["rev-parse", "HEAD"]));
}

#[test]
fn drift_points_out_shared_and_missing_checkouts() {
    let scratch = Scratch::new();
    let [a, b] = ["a", "b"]
        .map(|key| scratch.reported(&["--status", "idle", "--key", key])["session"].take());
    let gone = scratch.table().report(body("/work/gone", "idle")).unwrap().record.session.clone();
    let all = scratch.json(&["drift", "--json"]);
    assert_eq!(all["shared_checkouts"], json!([{"checkout": scratch.repo, "sessions": [a, b]}]));
    assert!(scratch.ok(&["drift", a.as_str().unwrap()]).contains("2 agents share"));
    let one = scratch.json(&["drift", "--json", &gone]);
    conforms(&one, "drift-list");
    assert_eq!(
        (&one["sessions"][0]["agree"], &one["shared_checkouts"]),
        (&json!(null), &json!([]))
    );
    scratch.run(&["drift", "nobody"]).fails(1, "no session");
}

/// Each candidate's repository, reasons and outcome.
fn pruned(scratch: &Scratch, args: &[&str]) -> Value {
    let pruning = scratch.json(&[&["prune", "--json"], args].concat());
    conforms(&pruning, "pruning");
    let brief =
        |one: &Value| json!([one["record"]["repository"]["name"], one["reasons"], one["outcome"]]);
    pruning["sessions"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn prune_previews_and_then_ends_exactly_the_abandoned() {
    let scratch = Scratch::new();
    let (process, recent) = (scratch.idle_process(), scratch.worktree("recent"));
    scratch
        .table_ago(130)
        .report_as(body("/work/alive", "idle"), None, Some(process.child.id()))
        .unwrap();
    scratch.table_ago(120).report(body(&scratch.repo, "working")).unwrap();
    scratch.table_ago(20).report(body("/work/gone", "idle")).unwrap();
    scratch.table_ago(10).report(body(recent, "idle")).unwrap();
    scratch.table().report(body("/work/fresh", "idle")).unwrap();

    let expected =
        |outcome| json!([["shop", ["silent"], outcome], ["gone", ["checkout_gone"], outcome]]);
    assert_eq!(pruned(&scratch, &[]), expected("previewed"));
    assert_eq!(pruned(&scratch, &["--stale-for", "5m"]).as_array().unwrap().len(), 3);
    let text = scratch.ok(&["prune"]);
    for part in ["silent for 2h", "its checkout /work/gone is gone", "--yes would end 2 sessions"] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert_eq!(scratch.listed().len(), 5);

    let table = scratch.table();
    let watcher = table.watch(Some(&table.cursor().unwrap())).unwrap();
    assert_eq!(pruned(&scratch, &["--yes"]), expected("ended"));
    assert_eq!(watcher.poll().unwrap().unwrap().cause, Some(presence_host::Cause::Prune));
    assert_eq!(
        (scratch.listed().len(), scratch.ok(&["prune", "--yes"])),
        (3, "nothing to prune\n".into())
    );
}

#[cfg(unix)] // It needs a pseudo-terminal.
#[test]
fn prune_asks_and_skips_whoever_has_reported_since() {
    let scratch = Scratch::new();
    for checkout in ["/work/wakes", "/work/sleeps"] {
        scratch.table_ago(120).report(body(checkout, "idle")).unwrap();
    }
    let asked = || {
        let terminal = crate::terminal::Terminal::start(&scratch.command(&["prune"]), 120, 24);
        terminal.shows("End 2 sessions? [y/N]");
        terminal
    };
    let declined = asked();
    declined.press("\n");
    declined.shows("nothing was ended");

    let confirmed = asked();
    scratch.table().report(body("/work/wakes", "working")).unwrap();
    confirmed.press("y\n");
    assert!(
        confirmed
            .shows("ended 1 session")
            .contents()
            .contains("wakes (main): it has reported since")
    );
    assert_eq!(scratch.listed()[0]["repository"]["name"], "wakes");
}

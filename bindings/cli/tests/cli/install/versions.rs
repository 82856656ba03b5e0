//! An older Claude Code ignores a settings file that names an event it does not know.

use serde_json::Value;

use super::{CLAUDE, settings, text, write};
use crate::support::{Scratch, run};

const RULES: &str = "{\"permissions\": {\"deny\": [\"Read(./private.txt)\"]}}\n";
const SINCE_2_0_56: [&str; 4] =
    ["Elicitation", "ElicitationResult", "PermissionDenied", "StopFailure"];

fn says(version: &str) -> String {
    format!(r#"echo {version} "(Claude Code)""#)
}

fn presence(scratch: &Scratch, args: &[&str]) -> String {
    let path = std::env::join_paths(["bin", "other"].map(|it| scratch.home.join(it))).unwrap();
    run(scratch.command(args).env("PATH", path), b"").ok()
}

fn install(scratch: &Scratch) -> String {
    presence(scratch, &["hooks", "install", "claude-code"])
}

fn events(scratch: &Scratch) -> Vec<String> {
    settings(scratch, CLAUDE)["hooks"].as_object().unwrap().keys().cloned().collect()
}

fn newer_events(scratch: &Scratch) -> Vec<String> {
    events(scratch).into_iter().filter(|event| SINCE_2_0_56.contains(&event.as_str())).collect()
}

fn warning(scratch: &Scratch) -> Option<String> {
    let status: Value = serde_json::from_str(&presence(scratch, &["status", "--json"])).unwrap();
    let found = status["warnings"].as_array()?.iter().find(|it| it["code"] == "settings_refused");
    Some(found?["message"].as_str()?.to_owned())
}

#[test]
fn each_event_is_written_from_the_version_that_knows_it() {
    let scratch = Scratch::new();
    for (before, first, added) in [
        ("1.0.40", "1.0.41", &["SubagentStop"][..]),
        ("1.0.51", "1.0.53", &["UserPromptSubmit"]),
        ("1.0.61", "1.0.62", &["SessionStart"]),
        ("1.0.84", "1.0.85", &["SessionEnd"]),
        ("2.0.44", "2.0.45", &["PermissionRequest", "SubagentStart"]),
        ("2.0.55", "2.0.56", &["PostToolUseFailure"]),
        ("2.1.62", "2.1.63", &["Elicitation", "ElicitationResult"]),
        ("2.1.75", "2.1.76", &["PostCompact", "PreCompact"]),
        ("2.1.77", "2.1.78", &["StopFailure"]),
        ("2.1.87", "2.1.88", &["PermissionDenied"]),
        ("2.1.117", "2.1.118", &["PostToolBatch"]),
        ("2.1.118", "10.0.0", &[]),
    ] {
        let [old, mut new] = [before, first].map(|version| {
            scratch.script("bin/claude", &says(version));
            install(&scratch);
            assert_eq!(warning(&scratch), None);
            events(&scratch)
        });
        new.retain(|event| !old.contains(event));
        assert_eq!(new, added, "{first}");
    }
    assert_eq!(events(&scratch).len(), 18);
}

#[test]
fn in_doubt_only_old_events_are_written_and_the_person_is_told() {
    for script in [None, Some("exit 1"), Some("echo 'Claude Code'"), Some("echo 2.2")] {
        let scratch = Scratch::new();
        if let Some(script) = script {
            scratch.script("bin/claude", script);
        }
        assert!(install(&scratch).contains("`claude --version` gave no version"));
        assert_eq!((events(&scratch).len(), newer_events(&scratch)), (11, vec![]), "{script:?}");
        assert_eq!(warning(&scratch), None);
        assert!(presence(&scratch, &["status"]).contains("some hooks are left out"));
    }
}

#[test]
fn a_malformed_file_with_no_hook_of_ours_is_a_note_in_status() {
    let scratch = Scratch::new();
    write(&scratch, CLAUDE, r#"{"a":"#);
    let status = presence(&scratch, &["status"]);
    assert!(status.contains("no hooks") && status.contains("mend that file"), "{status}");
}

#[test]
fn the_oldest_copy_decides() {
    for (path, script, newer) in [
        ("other/claude", says("2.1.76"), 2),
        (".claude/local/claude", says("2.1.78"), 3),
        ("other/claude", "exit 1".into(), 0),
    ] {
        let scratch = Scratch::new();
        scratch.script("bin/claude", &says("2.1.358"));
        scratch.script(path, &script);
        install(&scratch);
        assert_eq!(newer_events(&scratch).len(), newer, "{path}: {script}");
    }
}

#[test]
fn status_warns_of_a_refused_file_and_installing_again_repairs_it() {
    let scratch = Scratch::new();
    write(&scratch, CLAUDE, RULES);
    scratch.script("bin/claude", &says("2.1.358"));
    assert!(!install(&scratch).contains("left out"));
    assert_eq!(newer_events(&scratch), SINCE_2_0_56);

    scratch.script("bin/claude", &says("2.1.76"));
    let problem = "2.1.76 does not know PermissionDenied, PostToolBatch, StopFailure";
    let warned = warning(&scratch).unwrap();
    assert!(warned.contains(problem) && warned.contains("hooks install claude-code"), "{warned}");
    assert!(presence(&scratch, &["status"]).contains(problem));

    assert!(install(&scratch).contains(problem));
    assert_eq!(newer_events(&scratch), ["Elicitation", "ElicitationResult"]);
    assert_eq!(warning(&scratch), None);
    presence(&scratch, &["hooks", "uninstall"]);
    assert_eq!(text(&scratch, CLAUDE), RULES);
}

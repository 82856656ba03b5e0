//! What `status` says of hooks that have been moved, synced, adjusted or left behind.

use std::fs;

use serde_json::{Value, json};

use super::{CLAUDE, CURSOR, health, install_all, settings, text, write};
#[cfg(unix)]
use super::{FILES, GEMINI, tree};
use crate::{
    support::{Scratch, binary},
    system::in_posix_line,
};

/// The built binary, as Claude Code's lines name it.
fn ours() -> String {
    in_posix_line(binary())
}

/// Installs Claude Code's hooks, and then rewrites the text of its settings.
fn adjusted(edit: impl Fn(String) -> String) -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir(scratch.home.join("bin")).unwrap();
    scratch.link_program(binary(), &scratch.home.join("bin/presence"));
    scratch.ok(&["hooks", "install", "claude-code"]);
    write(&scratch, CLAUDE, edit(text(&scratch, CLAUDE)));
    scratch
}

fn with_program(program: &str) -> Scratch {
    let quoted = json!(program).to_string();
    adjusted(|text| text.replace(&ours(), &quoted[1..quoted.len() - 1]))
}

fn stop_hooks(scratch: &Scratch) -> Vec<Value> {
    let groups = settings(scratch, CLAUDE)["hooks"]["Stop"].as_array().unwrap().clone();
    groups.iter().map(|group| group["hooks"][0]["command"].clone()).collect()
}

#[test]
fn a_harness_without_hooks_is_told_from_one_whose_hooks_work() {
    let scratch = Scratch::new();
    write(&scratch, CLAUDE, "{}");
    health(&scratch, "claude-code").is("absent", &[]);
    assert!(scratch.ok(&["status"]).contains("`presence hooks install claude-code` adds them"));
    install_all(&scratch);
    for harness in ["claude-code", "copilot", "cursor"] {
        health(&scratch, harness).is("working", &[]);
        assert!(scratch.ok(&["status"]).contains(&format!("{harness}: working\n")));
    }
}

#[test]
fn a_program_that_cannot_run_is_named_and_installing_again_replaces_it() {
    for (script, state, code, why) in [
        (None, "broken", "program_missing", "does not exist"),
        (Some(""), "broken", "program_missing", "is not executable"),
        (Some("exit 127"), "broken", "program_missing", "fails when it is run"),
        (Some("echo presence 0.0.9"), "limited", "program_outdated", "release 0.0.9"),
    ] {
        let scratch = Scratch::new();
        let program = match script {
            None => scratch.home.join("presence-1"),
            Some("") => write(&scratch, "presence-1", "text"),
            Some(script) => scratch.script("presence-1", script),
        };
        scratch.ok(&["hooks", "install", "claude-code"]);
        let good = text(&scratch, CLAUDE);
        write(&scratch, CLAUDE, good.replace(&ours(), &in_posix_line(program.to_str().unwrap())));
        let found = health(&scratch, "claude-code");
        found.is(state, &[code]).says(why).says("run `presence hooks install claude-code`");
        scratch.ok(&["hooks", "install", "claude-code"]);
        assert_eq!(text(&scratch, CLAUDE), good);
    }
}

#[test]
fn lines_adjusted_by_hand_are_kept_once_and_can_be_uninstalled() {
    for program in [
        "presence",
        "~/bin/presence",
        "\"$HOME/bin/presence\"",
        "${HOME}/bin/presence",
        "\"$TOOLS\"/presence",
        "LANG=C ~/bin/presence",
        "timeout 2 presence",
        "/usr/bin/env LANG=C presence",
    ] {
        let scratch = with_program(program);
        health(&scratch, "claude-code").is("working", &[]);
        let said = scratch.ok(&["hooks", "install", "claude-code"]);
        assert!(said.contains("already installed"), "{program}: {said}");
        scratch.ok(&["hooks", "uninstall", "claude-code"]);
        assert!(!scratch.home.join(CLAUDE).exists(), "{program}");
    }
}

#[test]
fn another_tools_line_that_looks_like_ours_is_left_alone() {
    for program in ["/opt/discord-presence", "/opt/presence-bot", "echo /opt/presence"] {
        let scratch = with_program(program);
        health(&scratch, "claude-code").is("absent", &[]);
        let theirs = stop_hooks(&scratch);
        scratch.ok(&["hooks", "install", "claude-code"]);
        assert_eq!(stop_hooks(&scratch).len(), 2, "{program}");
        scratch.ok(&["hooks", "uninstall", "claude-code"]);
        assert_eq!(stop_hooks(&scratch), theirs);
    }
}

#[test]
fn an_adjusted_line_whose_program_is_gone_keeps_its_adjustment() {
    let scratch = with_program("LANG=C $HOME/presence");
    let gone = scratch.home.join("presence");
    health(&scratch, "claude-code").is("broken", &["program_missing"]).says(gone.to_str().unwrap());
    scratch.ok(&["hooks", "install", "claude-code"]);
    let line = format!("LANG=C {} hook claude-code Stop 2>/dev/null || true", ours());
    assert_eq!(stop_hooks(&scratch), [json!(line)]);
}

#[test]
fn a_hook_of_the_persons_own_takes_the_place_of_ours_and_is_never_changed() {
    for own in [
        json!({"command": "presence hook claude-code"}),
        json!({"command": "say done; ~/bin/presence hook claude-code Stop 2>/dev/null || true"}),
        json!({"command": "command -v presence >/dev/null && presence hook claude-code Stop"}),
        json!({"command": "bash -lc 'presence hook claude-code Stop'"}),
        json!({"command": "presence", "args": ["hook", "claude-code"]}),
    ] {
        let group = json!({"hooks": [own]});
        let scratch = adjusted(|text| {
            let mut settings: Value = serde_json::from_str(&text).unwrap();
            settings["hooks"]["Stop"].as_array_mut().unwrap().push(group.clone());
            settings.to_string()
        });
        health(&scratch, "claude-code").is("limited", &["hooks_doubled"]).says("Stop");
        for _ in 0..2 {
            scratch.ok(&["hooks", "install", "claude-code"]);
            assert_eq!(settings(&scratch, CLAUDE)["hooks"]["Stop"], json!([group]));
        }
        health(&scratch, "claude-code").is("working", &[]);
        assert!(scratch.ok(&["hooks", "uninstall", "claude-code"]).contains("wrote yourself"));
        assert_eq!(settings(&scratch, CLAUDE), json!({"hooks": {"Stop": [group]}}));
    }
}

#[test]
fn the_persons_own_hook_for_one_tool_or_another_store_does_not_displace_ours() {
    for group in [
        json!({"matcher": "Bash", "hooks": [{"command": "presence hook claude-code"}]}),
        json!({"hooks": [{"command": "presence hook claude-code --store /elsewhere"}]}),
    ] {
        let scratch = adjusted(|text| {
            let mut settings: Value = serde_json::from_str(&text).unwrap();
            settings["hooks"]["PreToolUse"].as_array_mut().unwrap().push(group.clone());
            settings.to_string()
        });
        health(&scratch, "claude-code").is("working", &[]);
        assert!(scratch.ok(&["hooks", "install", "claude-code"]).contains("already installed"));
    }
}

#[test]
fn what_only_the_person_can_mend_is_left_to_them() {
    let scratch = adjusted(|it| it.replace(&ours(), "~/gone/presence").replace(" || true", ""));
    health(&scratch, "claude-code").is("broken", &["program_missing"]).says("lines that you wrote");

    let scratch = adjusted(|text| {
        let mut settings: Value = serde_json::from_str(&text).unwrap();
        settings["hooks"]["PostToolUse"][0]["matcher"] = "Edit".into();
        settings["hooks"]["PreToolUse"][0]["matcher"] = "*".into();
        settings.to_string()
    });
    health(&scratch, "claude-code").is("limited", &["hooks_narrowed"]).says("of PostToolUse from");

    let scratch = adjusted(|text| text + ",");
    health(&scratch, "claude-code").is("broken", &["settings_unreadable"]).says("not valid JSON");
}

#[test]
fn hooks_that_report_to_another_store_are_pointed_out() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "cursor", "--store", "~/table"]);
    let table = scratch.home.join("table");
    health(&scratch, "cursor").is("broken", &["other_store"]).says(table.to_str().unwrap());
    let status = || scratch.json(&["status", "--json", "--store", "~/table"])["warnings"].take();
    assert_eq!(status(), json!([]));

    let gone = json!(scratch.root.join("presence")).to_string();
    write(
        &scratch,
        CURSOR,
        text(&scratch, CURSOR)
            .replace(json!(binary()).to_string().trim_matches('"'), gone.trim_matches('"')),
    );
    let quote = if cfg!(windows) { "'" } else { "" };
    let fix = format!("`presence hooks install cursor --store {quote}{}{quote}`", table.display());
    assert!(status()[0]["message"].as_str().unwrap().contains(&fix));
}

#[cfg(unix)] // That release wrote only POSIX lines.
#[test]
fn the_first_releases_entries_are_completed_in_place() {
    let scratch = Scratch::new();
    let line = |words| format!("{} hook {words} 2>/dev/null || true", ours());
    let copilot = json!({"type": "command", "bash": line("copilot agentStop"), "timeoutSec": 5});
    let file = FILES[2].1;
    write(&scratch, file, json!({"version": 1, "hooks": {"agentStop": [copilot]}}).to_string());
    let mut gemini = json!({"type": "command", "command": line("gemini AfterTool"), "timeout": 9});
    write(&scratch, GEMINI, json!({"hooks": {"AfterTool": [{"hooks": [gemini]}]}}).to_string());
    health(&scratch, "copilot").is("limited", &["events_missing"]).says("preToolUse");

    scratch.ok(&["hooks", "install", "copilot", "gemini"]);
    health(&scratch, "copilot").is("working", &[]);
    let hooks = settings(&scratch, file)["hooks"].take();
    assert_eq!(hooks["agentStop"], json!([copilot]));
    let matchers = hooks.as_object().unwrap().iter();
    let matchers = matchers.filter_map(|(event, list)| Some((&**event, list[0].get("matcher")?)));
    assert_eq!(Vec::from_iter(matchers), [("preToolUse", &json!("exit_plan_mode"))]);
    let hooks = settings(&scratch, GEMINI)["hooks"].take();
    gemini["name"] = "presence".into();
    assert_eq!(hooks["AfterTool"], json!([{"hooks": [gemini]}]));
    assert!(hooks.as_object().unwrap().values().all(|it| it[0]["hooks"][0]["name"] == "presence"));
}

#[cfg(unix)] // It needs symbolic links and modes.
#[test]
fn read_only_settings_get_the_json_to_paste() {
    use std::{fs::Permissions, os::unix::fs::PermissionsExt};

    for (locked, mode) in [("store/settings.json", 0o444), ("store", 0o555), (".gemini", 0o555)] {
        let scratch = Scratch::new();
        fs::create_dir(scratch.home.join(".gemini")).unwrap();
        if locked != ".gemini" {
            let real = write(&scratch, "store/settings.json", "{}");
            std::os::unix::fs::symlink(real, scratch.home.join(GEMINI)).unwrap();
        }
        let set =
            |mode| fs::set_permissions(scratch.home.join(locked), Permissions::from_mode(mode));
        set(mode).unwrap();
        let before = tree(&scratch.home);
        let install =
            |more: &[&str]| scratch.run(&[&["hooks", "install", "gemini"], more].concat());
        let edits: Value = serde_json::from_str(&install(&["--json"]).stdout).unwrap();
        crate::checks::conforms(&edits, "hook-edits");
        let paste = &edits["harnesses"][0]["paste"];
        for ran in [install(&[]), install(&["--dry-run"])] {
            ran.fails(1, "is read-only");
            let (head, json) = ran.stdout.split_once('\n').unwrap();
            assert!(head.contains("read-only") && !head.contains("would install"), "{head}");
            assert_eq!(&serde_json::from_str::<Value>(json).unwrap(), paste);
        }
        assert_eq!(tree(&scratch.home), before);

        set(0o755).unwrap();
        write(&scratch, GEMINI, paste.to_string());
        set(mode).unwrap();
        assert!(install(&[]).ok().contains("already installed"));
        set(0o755).unwrap();
    }
}

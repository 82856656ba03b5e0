//! Hooks that their harness has been told not to run, or has not been told to trust.

use std::fs;

use serde_json::{Value, json};

use super::{CLAUDE, FILES, GEMINI, Health, health, settings, write};
use crate::{checks::conforms, support::Scratch};

const CODEX: &str = ".codex/config.toml";
const OFF: &str = r#"{"disableAllHooks": true}"#;

#[test]
fn install_and_status_name_each_switch_and_its_file() {
    let off = r#"/* for now */ {"hooksConfig": {"enabled": false}}"#;
    for (harness, file, content, state, switch) in [
        ("claude-code", CLAUDE, OFF, "broken", "disableAllHooks"),
        ("claude-code", "shop/.claude/settings.json", OFF, "limited", "disableAllHooks"),
        ("claude-code", "shop/.claude/settings.local.json", OFF, "limited", "disableAllHooks"),
        ("codex", CODEX, "[features]\nhooks = false", "broken", "[features]"),
        ("codex", CODEX, "features = { codex_hooks = false }", "broken", "codex_hooks"),
        ("codex", "shop/.codex/config.toml", "features.hooks = false", "broken", "this project"),
        ("copilot", FILES[2].1, OFF, "broken", "disableAllHooks"),
        ("copilot", ".copilot/settings.json", OFF, "limited", "disableAllHooks"),
        ("copilot", ".copilot/config.json", OFF, "limited", "disableAllHooks"),
        ("copilot", "shop/.github/copilot/settings.json", OFF, "limited", "disableAllHooks"),
        ("copilot", "shop/.claude/settings.local.json", OFF, "limited", "disableAllHooks"),
        ("gemini", GEMINI, off, "broken", "hooksConfig.enabled"),
        ("gemini", "shop/.gemini/settings.json", off, "limited", "hooksConfig.enabled"),
        ("gemini", GEMINI, r#"{"hooksConfig":{"disabled":["presence"]}}"#, "broken", ".disabled"),
    ] {
        let scratch = Scratch::new();
        let path = write(&scratch, file, content);
        let edits = scratch.json(&["hooks", "install", harness, "--dry-run", "--json"]);
        conforms(&edits, "hook-edits");
        assert_eq!(edits["harnesses"][0]["problems"][0]["code"], "hooks_disabled", "{file}");
        assert!(scratch.ok(&["hooks", "install", harness]).contains(switch), "{file}");
        let found = health(&scratch, harness);
        assert_eq!(found.says(switch).says(path.to_str().unwrap()).0["state"], state, "{file}");
    }
}

#[test]
fn a_switch_that_is_on_outranked_or_unreadable_is_not_mentioned() {
    let scratch = Scratch::new();
    write(&scratch, CLAUDE, r#"{"disableAllHooks": false, "allowManagedHooksOnly": true}"#);
    write(&scratch, "shop/.claude/settings.json", "[".repeat(100_000) + &"]".repeat(100_000));
    write(&scratch, CODEX, "# hooks = false\n[features]\nhooks = true\ncodex_hooks = false");
    write(&scratch, GEMINI, r#"{"hooksConfig": {"enabled": false, "disabled": ["other"]}}"#);
    write(&scratch, "shop/.gemini/settings.json", r#"{"hooksConfig": {"enabled": true}}"#);
    write(&scratch, ".copilot/config.json", "{");
    #[cfg(unix)]
    crate::support::run(scratch.program("mkfifo").arg("../.copilot/settings.json"), b"").ok();
    super::install_all(&scratch);
    let status = scratch.ok(&["status", "--json"]);
    assert!(status.contains("hooks_untrusted") && !status.contains("hooks_disabled"), "{status}");
}

#[test]
fn the_environment_can_switch_hooks_off() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "claude-code", "gemini"]);
    let system = write(&scratch, "system.json", r#"{"hooksConfig": {"enabled": false}}"#);
    for (harness, name, value, said) in [
        ("claude-code", "CLAUDE_CODE_SIMPLE", "1", "CLAUDE_CODE_SIMPLE=1"),
        ("claude-code", "CLAUDE_CODE_SAFE_MODE", "true", "CLAUDE_CODE_SAFE_MODE=true"),
        ("gemini", "GEMINI_CLI_TRUST_WORKSPACE", "false", "GEMINI_CLI_TRUST_WORKSPACE=false"),
        ("gemini", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", system.to_str().unwrap(), "system.json"),
    ] {
        let found = Health::of(scratch.command(&[]).env(name, value), harness);
        found.is("broken", &["hooks_disabled"]).says(said);
    }
}

#[test]
fn gemini_runs_hooks_only_in_folders_that_it_trusts() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "gemini"]);
    let (home, repo) = (scratch.home.to_str().unwrap(), scratch.repo.to_str().unwrap());
    let trusting = |rules: Value| {
        write(&scratch, ".gemini/trustedFolders.json", rules.to_string());
        health(&scratch, "gemini")
    };
    trusting(json!({})).is("working", &[]).says("does not yet name");
    assert!(scratch.ok(&["status"]).contains("\nnote      gemini: no hook runs"));
    for rules in [
        json!({home: "DO_NOT_TRUST", repo: "TRUST_FOLDER"}),
        json!({format!("{home}/other"): "TRUST_PARENT"}),
    ] {
        trusting(rules).is("working", &[]);
    }
    assert_eq!(health(&scratch, "gemini").0["problems"], json!([]));
    trusting(json!({repo: "TRUST_FOLDER", "/vendor": "DO_NOT_TRUST"})).says("/vendor");
    let refused = trusting(json!({home: "TRUST_FOLDER", repo: "DO_NOT_TRUST"}));
    refused.is("limited", &["folder_untrusted"]).says(repo);

    let mut own = settings(&scratch, GEMINI);
    own["security"] = json!({"folderTrust": {"enabled": false}});
    write(&scratch, GEMINI, own.to_string());
    assert_eq!(health(&scratch, "gemini").0["problems"], json!([]));
}

/// The hashes are those that Codex 0.177.3 lists for these hooks.
#[test]
fn codex_runs_a_hook_only_as_and_where_it_was_trusted() {
    let scratch = Scratch::new();
    let hook = |event: &str| {
        let line = format!("/opt/presence hook codex {event} 2>/dev/null || true");
        json!({"type": "command", "command": line})
    };
    let mut hooks = json!({
        "PreToolUse": [{"hooks": [hook("PreToolUse")]}],
        "PostToolUse": [{"matcher": "Bash", "hooks": [{"command": "true"}, hook("PostToolUse")]}],
        "Stop": [{"hooks": []}, {"matcher": "zz", "hooks": [hook("Stop")]}],
        "SessionEnd": [{"hooks": [hook("SessionEnd")]}],
    });
    hooks["PreToolUse"][0]["hooks"][0]["timeout"] = 3.into();
    hooks["PostToolUse"][0]["hooks"][1]["timeout"] = 9.into();
    hooks["PostToolUse"][0]["hooks"][1]["statusMessage"] = "é \"hi\"".into();
    let file = write(&scratch, FILES[1].1, json!({"hooks": hooks}).to_string());
    let trust = [
        ("pre_tool_use:0:0", "3ba82e2485c856119e7f7dbf84bfa45da31ca8777fe363d9864d44f8de3a8890"),
        ("post_tool_use:0:1", "1b1c4384c92edc7641fb601d0ad1e3363f905f1c4ea91aa29fafa8095683852f"),
        ("stop:1:0", "61e280fa2fe189f9cb4ad7d8e7cf412409a2df4cb42dc54fc692d19c8e97c80f"),
        ("session_end:0:0", "0c047582ed142a9501e9c2dfbffdea57f65aa0a7ec53d7dfdb8627ba20df20f0"),
    ]
    .map(|(place, hash)| {
        format!("[hooks.state.'{}:{place}']\ntrusted_hash = \"sha256:{hash}\"\n", file.display())
    });
    let with = |config: String| {
        write(&scratch, CODEX, config);
        health(&scratch, "codex")
    };
    let skips = |found: Health| found.0.to_string().contains("hooks_untrusted");
    with(String::new()).says("has not been told to trust the hooks, and");
    with(trust[1..].concat()).says("to trust the hooks for PreToolUse, and");
    with(trust.concat() + "enabled = false").says("switches off the hooks for SessionEnd");
    assert!(skips(with(trust.concat().replace(".codex", ".another"))));
    assert!(!skips(with(trust.concat())));

    let moved = |folder| Health::of(scratch.command(&[]).env("CODEX_HOME", folder), "codex");
    assert!(!skips(moved(scratch.home.join(".codex"))));
    #[cfg(unix)]
    {
        let link = scratch.home.join("link");
        std::os::unix::fs::symlink(file.parent().unwrap(), &link).unwrap();
        assert!(!skips(moved(link)));
    }

    assert!(scratch.ok(&["hooks", "install", "codex"]).contains("with another command line"));
    assert_eq!(health(&scratch, "codex").0["state"], "broken");
    fs::remove_file(scratch.home.join(CODEX)).unwrap();
    health(&scratch, "codex").says("accept them in /hooks");
}

//! The harnesses that take a plugin, and Qwen Code.

use std::fs;

use serde_json::json;

use super::{health, text, tree, write};
use crate::support::{Scratch, binary, run};

const PI: &str = ".pi/agent/extensions/presence.js";
const MANIFEST: &str = ".openclaw/extensions/presence/openclaw.plugin.json";
const OPENCLAW: &str = ".openclaw/openclaw.json";
const ALL: [&str; 4] = ["openclaw", "opencode", "pi", "qwen"];

fn edit(scratch: &Scratch, action: &str) -> String {
    scratch.ok(&[&["hooks", action], &ALL[..]].concat())
}

#[test]
fn uninstalling_gives_back_every_byte() {
    let lived_in = [
        (".config/opencode/plugins/mine.js", "export default {}"),
        (".pi/agent/settings.json", "{}"),
        (OPENCLAW, "{ gateway: { mode: 'local', }, }"),
        (".qwen/settings.json", "\u{feff}{\r\n\t// Mine.\r\n\t\"hooks\": { }\r\n}"),
    ];
    for files in [&[][..], &lived_in] {
        let scratch = Scratch::new();
        files.iter().for_each(|(file, content)| _ = write(&scratch, file, content));
        let before = tree(&scratch.home);
        let planned = scratch.ok(&[&["hooks", "install", "--dry-run"], &ALL[..]].concat());
        assert_eq!(planned.matches(" hook pi").count(), 1, "{planned}");
        assert!(!planned.contains("is not as this release"), "{planned}");
        assert_eq!(tree(&scratch.home), before);

        assert_eq!(edit(&scratch, "install").matches(": installed in").count(), ALL.len());
        let installed = tree(&scratch.home);
        assert_eq!(edit(&scratch, "install").matches("already installed").count(), ALL.len());
        assert_eq!(tree(&scratch.home), installed);
        assert!(edit(&scratch, "uninstall").contains("openclaw config unset"));
        assert_eq!(tree(&scratch.home), before);
    }
}

#[test]
fn a_file_of_that_name_that_is_not_ours_is_left_alone() {
    for (harness, file) in [("pi", PI), ("openclaw", MANIFEST)] {
        let scratch = Scratch::new();
        write(&scratch, file, "Shows your presence in a chat");
        let before = tree(&scratch.home);
        let refused = run(&mut scratch.command(&["hooks", "install", harness]), b"");
        assert!(refused.stderr.contains("not a plugin that presence wrote"), "{}", refused.stderr);
        assert!(scratch.ok(&["hooks", "uninstall", harness]).contains("not installed"));
        assert_eq!(tree(&scratch.home), before);
        health(&scratch, harness).is("absent", &[]);
    }
}

#[test]
fn a_plugin_that_was_reformatted_or_half_deleted_is_still_removed() {
    let scratch = Scratch::new();
    let before = tree(&scratch.home);
    scratch.ok(&["hooks", "install", "pi", "openclaw"]);
    write(&scratch, PI, text(&scratch, PI).replace("\"program\"", "\n  program"));
    fs::remove_file(scratch.home.join(MANIFEST).with_file_name("index.mjs")).unwrap();
    edit(&scratch, "uninstall");
    assert_eq!(tree(&scratch.home), before);
}

#[cfg(unix)]
#[test]
fn a_linked_plugin_loses_its_link_and_not_its_text() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "pi"]);
    let (link, kept) = (scratch.home.join(PI), scratch.home.join("dotfile.js"));
    fs::rename(&link, &kept).unwrap();
    std::os::unix::fs::symlink(&kept, &link).unwrap();
    scratch.ok(&["hooks", "uninstall", "pi"]);
    assert!(kept.exists() && !link.is_symlink());
}

#[test]
fn status_tells_a_changed_plugin_from_one_that_was_only_saved_again() {
    let scratch = Scratch::new();
    edit(&scratch, "install");
    let good = text(&scratch, PI);
    write(&scratch, PI, format!("\u{feff}{}", good.replace('\n', "\r\n")));
    health(&scratch, "pi").is("working", &[]);
    write(&scratch, PI, good.replace("MOST_QUEUED", "OLDER"));
    health(&scratch, "pi").is("limited", &["plugin_outdated"]).says("hooks install pi");
    let with_program = |path: String| good.replace(&json!(binary()).to_string(), &path);
    write(&scratch, PI, with_program(json!("~/bin/presence").to_string()));
    health(&scratch, "pi").is("limited", &["plugin_outdated"]);
    write(&scratch, PI, with_program(json!(scratch.home.join("presence")).to_string()));
    health(&scratch, "pi").is("broken", &["program_missing"]);

    write(&scratch, OPENCLAW, r#"{"plugins": {"allow": ["presence"]}}"#);
    fs::remove_file(scratch.home.join(MANIFEST)).unwrap();
    health(&scratch, "openclaw").is("limited", &["plugin_outdated"]);
    edit(&scratch, "install");
    ALL.iter().for_each(|harness| _ = health(&scratch, harness).is("working", &[]));

    scratch.ok(&["hooks", "install", "pi", "--store", scratch.repo.to_str().unwrap()]);
    health(&scratch, "pi").is("broken", &["other_store"]);
}

#[test]
fn openclaw_must_have_enabled_the_plugin() {
    let scratch = Scratch::new();
    assert!(edit(&scratch, "install").contains("`openclaw plugins enable presence`"));
    let on = r#""entries": {"presence": {"enabled": true}}"#;
    for (plugins, state, warnings) in [
        (String::new(), "broken", &["hooks_untrusted"][..]),
        (on.into(), "working", &[]),
        (format!(r#"{on}, "allow": ["other"]"#), "broken", &["hooks_untrusted"]),
        (format!(r#"{on}, "deny": ["presence"]"#), "broken", &["hooks_disabled"]),
        (format!(r#"{on}, "enabled": false"#), "broken", &["hooks_disabled"]),
        (r#""$include": "./plugins.json""#.into(), "working", &[]),
        ("entries: {}".into(), "working", &[]),
    ] {
        write(&scratch, OPENCLAW, format!(r#"{{"plugins": {{{plugins}}}}}"#));
        health(&scratch, "openclaw").is(state, warnings);
    }
}

#[test]
fn qwens_switches_are_named() {
    let scratch = Scratch::new();
    edit(&scratch, "install");
    super::Health::of(scratch.command(&[]).env("QWEN_CODE_SAFE_MODE", "1"), "qwen")
        .is("broken", &["hooks_disabled"]);
    let off = text(&scratch, ".qwen/settings.json").replacen('{', r#"{"disableAllHooks":true,"#, 1);
    write(&scratch, ".qwen/settings.json", off);
    health(&scratch, "qwen").is("broken", &["hooks_disabled"]).says("disableAllHooks");
}

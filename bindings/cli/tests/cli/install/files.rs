//! Which files are touched, and how.

use std::fs;

use presence_host::__private::HOME_VARIABLE;
use serde_json::json;

use super::{CLAUDE, FILES, install_all, text, tree, write};
use crate::support::{Scratch, native, run};

#[test]
fn an_uninstall_removes_the_files_and_folders_that_an_install_made() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.home.join(".copilot")).unwrap();
    let before = tree(&scratch.home);
    assert!(install_all(&scratch).contains("accept them in /hooks"));
    assert!(FILES.iter().all(|(_, file)| scratch.home.join(file).is_file()));
    assert_eq!(scratch.ok(&["hooks", "uninstall"]).matches("removed from").count(), 5);
    assert_eq!(tree(&scratch.home), before);
    assert!(scratch.ok(&["hooks", "uninstall", "codex"]).contains("not installed"));

    install_all(&scratch);
    write(&scratch, ".codex/auth.json", "{}");
    scratch.ok(&["hooks", "uninstall"]);
    assert_eq!(tree(&scratch.home).len(), before.len() + 2);
}

#[test]
fn a_dry_run_changes_nothing() {
    let scratch = Scratch::new();
    let before = tree(&scratch.home);
    let said = scratch.ok(&["hooks", "install", "codex", "--dry-run"]);
    assert!(said.contains("would install in") && said.contains(" hook codex Stop "), "{said}");
    assert_eq!(tree(&scratch.home), before);

    scratch.ok(&["hooks", "install", "claude-code"]);
    let before = tree(&scratch.home);
    let file = native(scratch.home.join(CLAUDE));
    let line = json!({"harness": "claude-code", "file": file, "changed": true, "error": null});
    let said = scratch.json(&["hooks", "uninstall", "claude-code", "--dry-run", "--json"]);
    assert_eq!(said, json!({"dry_run": true, "harnesses": [line]}));
    assert_eq!(tree(&scratch.home), before);
}

#[test]
fn without_a_name_it_takes_the_harnesses_it_finds() {
    let scratch = Scratch::new();
    let install = || {
        let path = scratch.home.join("bin");
        run(scratch.command(&["hooks", "install"]).env("PATH", path), b"")
    };
    install().fails(1, "found no harness");
    fs::create_dir(scratch.home.join(".gemini")).unwrap();
    scratch.script("bin/codex", "");
    install().ok();
    let made = FILES.iter().filter(|(_, file)| scratch.home.join(file).exists());
    assert_eq!(made.map(|(name, _)| *name).collect::<Vec<_>>(), ["codex", "gemini"]);

    scratch.run(&["hooks", "install", "claude"]).fails(2, "claude-code");
    run(scratch.command(&["hooks", "install", "codex"]).env_remove(HOME_VARIABLE), b"")
        .fails(1, HOME_VARIABLE);
}

#[test]
fn the_harnesses_own_variables_move_their_settings() {
    let scratch = Scratch::new();
    let (before, moved) = (tree(&scratch.root), scratch.root.join("moved"));
    let variables = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"];
    let hooks = |action| {
        let mut command =
            scratch.command(&["hooks", action, "claude-code", "codex", "copilot", "gemini"]);
        run(command.envs(variables.map(|name| (name, moved.join(name)))), b"").ok()
    };
    hooks("install");
    let files = ["settings.json", "hooks.json", "hooks/presence.json", ".gemini/settings.json"];
    assert!(variables.iter().zip(files).all(|(name, file)| moved.join(name).join(file).is_file()));
    hooks("uninstall");
    assert_eq!(tree(&scratch.root), before);
}

#[cfg(unix)] // It needs symbolic links and modes.
#[test]
fn links_and_permissions_stay() {
    use std::{
        fs::Permissions,
        os::unix::fs::{PermissionsExt, symlink},
    };

    let scratch = Scratch::new();
    let real = write(&scratch, "dotfiles/claude.json", "{\"a\": 1}\n");
    fs::set_permissions(&real, Permissions::from_mode(0o664)).unwrap();
    let link = scratch.home.join(CLAUDE);
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink("../dotfiles/claude.json", &link).unwrap();
    for action in ["install", "uninstall"] {
        scratch.ok(&["hooks", action, "claude-code"]);
        assert_eq!(text(&scratch, "dotfiles/claude.json").contains("hooks"), action == "install");
        assert!(link.is_symlink());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o664);
    }
    fs::set_permissions(&real, Permissions::from_mode(0o444)).unwrap();
    scratch.run(&["hooks", "install", "claude-code"]).fails(1, "read-only");

    fs::remove_file(&real).unwrap();
    for action in ["install", "uninstall"] {
        scratch.ok(&["hooks", action, "claude-code"]);
        assert!(link.is_symlink() && real.exists() == (action == "install"));
    }
}

#[test]
fn a_read_only_file_is_left_as_it_is() {
    let scratch = Scratch::new();
    let file = write(&scratch, CLAUDE, "{}");
    let usual = file.metadata().unwrap().permissions();
    let mut locked = usual.clone();
    locked.set_readonly(true);
    fs::set_permissions(&file, locked).unwrap();
    scratch.run(&["hooks", "install", "claude-code"]).fails(1, "read-only");
    assert_eq!(text(&scratch, CLAUDE), "{}");
    fs::set_permissions(&file, usual).unwrap();
}

#[test]
fn status_names_the_harnesses_that_have_our_hooks() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "codex", "gemini"]);
    let status = scratch.ok(&["status"]);
    assert!(status.contains("\nhooks     codex, gemini\n"), "{status}");
}

#[cfg(unix)] // They are written for a POSIX shell.
#[test]
fn the_manuals_examples_run() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.home.join(".claude")).unwrap();
    let manual = fs::read_to_string(crate::support::project("docs/hooks.md")).unwrap();
    let blocks = manual.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let script: String = blocks.collect();
    let said = run(scratch.program("sh").args(["-ec", &script]), b"").ok();
    assert!(said.contains("Approve Bash") && said.contains("not valid JSON"), "{said}");
    assert_eq!(tree(&scratch.home.join(".claude")).len(), 0);
}

//! Hooks that are installed from a folder that may be thrown away.

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use serde_json::{Value, json};

use super::{CLAUDE, text, tree, write};
use crate::{
    checks::conforms,
    support::{Scratch, binary, run},
};

const CODEX: &str = ".codex/hooks.json";

/// The built program in a folder below the scratch root.
fn placed(scratch: &Scratch, folder: &str) -> PathBuf {
    let program = scratch.root.join(folder).join(format!("presence{EXE_SUFFIX}"));
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    // A link is never open for writing, which would keep another test's child from running it.
    // Windows would not delete one while any test runs the program.
    if cfg!(windows) || fs::hard_link(binary(), &program).is_err() {
        fs::copy(binary(), &program).unwrap();
    }
    program
}

fn packaged(scratch: &Scratch) -> PathBuf {
    placed(scratch, "env/node_modules/package/native")
}

fn copy(scratch: &Scratch) -> PathBuf {
    scratch.home.join(".arcane").join("presence-bin").join(format!("presence{EXE_SUFFIX}"))
}

#[track_caller]
fn hooks(scratch: &Scratch, program: &Path, args: &[&str]) -> String {
    run(scratch.program(program).arg("hooks").args(args), b"").ok()
}

#[track_caller]
fn copy_edit(scratch: &Scratch, program: &Path, args: &[&str]) -> Value {
    let said = hooks(scratch, program, &[args, &["--json"]].concat());
    let edits: Value = serde_json::from_str(&said).unwrap();
    conforms(&edits, "hook-edits");
    assert!(!said.contains("program_"), "{said}");
    edits["copy"].clone()
}

#[test]
fn only_a_program_in_an_environment_is_copied() {
    for (folder, mark, is_copied) in [
        ("env/bin", "env/pyvenv.cfg", true),
        ("env/Scripts", "env/pyvenv.cfg", true),
        ("env/bin", "env/conda-meta", true),
        ("env/arcane_presence-0.1.0.data/scripts", "env/other", true),
        ("env/_npx/1f/node_modules/package/native", "env/other", true),
        ("env/bin", "env/other", false),
        ("env/tools/bin", "env/pyvenv.cfg", false),
    ] {
        let scratch = Scratch::new();
        let (program, before) = (placed(&scratch, folder), tree(&scratch.home));
        fs::write(scratch.root.join(mark), "").unwrap();
        let said = hooks(&scratch, &program, &["install", "codex"]);
        let seen = [
            said.contains("Copied this program to"),
            text(&scratch, CODEX).contains("presence-bin"),
            copy(&scratch).exists(),
        ];
        assert_eq!(seen, [is_copied; 3], "{folder} with {mark}: {said}");
        scratch.ok(&["hooks", "uninstall"]);
        assert_eq!(tree(&scratch.home), before);
    }
}

#[test]
fn the_copy_outlasts_its_package_and_writes_the_same_lines() {
    let scratch = Scratch::new();
    hooks(&scratch, &packaged(&scratch), &["install", "codex"]);
    fs::remove_dir_all(scratch.root.join("env")).unwrap();
    let said = hooks(&scratch, &copy(&scratch), &["install", "codex"]);
    assert!(said.starts_with("codex: already installed") && !said.contains("does not exist"));
}

#[test]
fn a_dry_run_writes_nothing_and_misses_no_program() {
    let scratch = Scratch::new();
    let (program, before) = (packaged(&scratch), tree(&scratch.home));
    let edit = copy_edit(&scratch, &program, &["install", "codex", "--dry-run"]);
    assert_eq!(edit, json!({"file": copy(&scratch), "changed": true}));
    assert_eq!(tree(&scratch.home), before);

    hooks(&scratch, &program, &["install", "codex"]);
    let installed = tree(&scratch.home);
    hooks(&scratch, &program, &["uninstall", "--dry-run"]);
    assert!(tree(&scratch.home) == installed);
}

#[test]
fn installing_again_replaces_a_copy_that_is_running() {
    let scratch = Scratch::new();
    let (program, copy) = (packaged(&scratch), copy(&scratch));
    // Another build: the same program, with a byte after its end.
    let upgrade = scratch.root.join("env/node_modules").join(program.file_name().unwrap());
    let bytes = [fs::read(binary()).unwrap(), vec![0]].concat();
    fs::copy(binary(), &upgrade).unwrap();
    fs::write(&upgrade, &bytes).unwrap();
    hooks(&scratch, &program, &["install", "codex"]);
    assert_eq!(copy_edit(&scratch, &program, &["install", "codex"])["changed"], false);
    let lines = text(&scratch, CODEX);

    let mut running = scratch.program(&copy).arg("mcp").stdin(Stdio::piped()).spawn().unwrap();
    let edit = copy_edit(&scratch, &upgrade, &["install", "codex"]);
    assert!(running.try_wait().unwrap().is_none());
    running.wait().unwrap();
    assert_eq!((&edit["changed"], text(&scratch, CODEX)), (&json!(true), lines));
    assert!(fs::read(&copy).unwrap() == bytes);

    hooks(&scratch, &program, &["uninstall"]);
    assert!(!copy.parent().unwrap().exists());
}

#[test]
fn the_copy_stays_while_any_settings_name_it() {
    let scratch = Scratch::new();
    let (program, copy) = (packaged(&scratch), copy(&scratch));
    let elsewhere = |action| {
        let mut command = scratch.program(&program);
        command.args(["hooks", action, "codex"]).env("CODEX_HOME", scratch.root.join("work"));
        run(&mut command, b"").ok()
    };
    hooks(&scratch, &program, &["install", "codex", "cursor"]);
    elsewhere("install");
    for harness in ["codex", "cursor"] {
        assert_eq!(copy_edit(&scratch, &program, &["uninstall", harness]), Value::Null);
        assert!(copy.exists());
    }
    assert!(elsewhere("uninstall").contains("which no hook runs any more"));
    assert!(!copy.exists());
}

#[test]
fn a_lasting_program_takes_the_hooks_over() {
    let scratch = Scratch::new();
    hooks(&scratch, &packaged(&scratch), &["install", "codex"]);
    assert_eq!(copy_edit(&scratch, Path::new(binary()), &["install", "codex"])["changed"], true);
    assert!(!copy(&scratch).exists() && !text(&scratch, CODEX).contains("presence-bin"));
}

#[test]
fn a_failed_install_leaves_nothing() {
    for (file, says) in [(CLAUDE, "cannot edit"), (".arcane", "cannot keep a copy")] {
        let scratch = Scratch::new();
        write(&scratch, file, "{");
        let before = tree(&scratch.home);
        let mut install = scratch.program(packaged(&scratch));
        let ran = run(install.args(["hooks", "install", "claude-code"]), b"");
        assert!(ran.stderr.contains(says) && ran.stdout.is_empty(), "{}", ran.stderr);
        assert_eq!(tree(&scratch.home), before);
    }
}

#[test]
fn hooks_to_paste_have_their_copy() {
    let scratch = Scratch::new();
    let settings = write(&scratch, CODEX, "{}");
    let mut mode = fs::metadata(&settings).unwrap().permissions();
    mode.set_readonly(true);
    fs::set_permissions(&settings, mode).unwrap();
    let ran = run(scratch.program(packaged(&scratch)).args(["hooks", "install", "codex"]), b"");
    assert!(ran.stdout.contains("merge this") && ran.stdout.contains("presence-bin"));
    assert!(copy(&scratch).exists());
}

#[cfg(unix)]
#[test]
fn status_tells_of_an_older_copy_in_its_private_folder() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let (program, copy) = (packaged(&scratch), copy(&scratch));
    hooks(&scratch, &program, &["install", "cursor"]);
    assert_eq!(fs::metadata(copy.parent().unwrap()).unwrap().permissions().mode() & 0o777, 0o700);
    let older = r#"printf '#!/bin/sh\necho presence 0.0.9\n' > "$0""#;
    run(scratch.program("sh").args(["-c", older]).arg(&copy), b"").ok();
    let health = || super::Health::of(&mut scratch.program(&program), "cursor");
    health().is("limited", &["program_outdated"]).says("older release 0.0.9");
    hooks(&scratch, &program, &["install", "cursor"]);
    health().is("working", &[]);
}

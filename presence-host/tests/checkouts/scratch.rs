//! A scratch home for each test, and shorthands for making repositories in it.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use presence_host::{Dialect, Discovery, Status, discover, validate_report};

const MARK: &str = "PRESENCE_TEST_SCRATCH";

/// Runs the calling test again in a process of its own, whose home and working folder are one
/// empty folder, because discovery reads the environment and the user's git settings.
pub fn in_scratch(test: impl FnOnce()) {
    if env::var_os(MARK).is_some() {
        return test();
    }
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().canonicalize().unwrap();
    // An emulator must be named again, or the kernel would be asked to run another machine's code.
    let runner = env::var("PRESENCE_TEST_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().map(PathBuf::from).chain(env::current_exe());
    let output = Command::new(words.next().unwrap())
        .args(words)
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
        .env_clear()
        .envs([(MARK, "1".into()), ("PATH", env::var_os("PATH").unwrap())])
        .env("HOME", &home)
        .current_dir(&home)
        .output()
        .unwrap();
    let said = [output.stdout, output.stderr].concat();
    let said = String::from_utf8_lossy(&said);
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}

pub fn set_env(name: &str, value: impl AsRef<OsStr>) {
    assert!(env::var_os(MARK).is_some());
    // SAFETY: the process runs this one test, so no other thread reads the environment.
    unsafe { env::set_var(name, value) }
}

/// An absolute path in the scratch folder.
pub fn at(path: &str) -> String {
    format!("{}/{path}", env::var("HOME").unwrap())
}

/// Runs a shell script in the scratch folder; its output if it succeeds.
pub fn try_sh(script: &str) -> Option<String> {
    let identity =
        ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
    let output = Command::new("/bin/sh")
        .args(["-ec", &format!("{PRELUDE}{script}")])
        .envs(identity.map(|name| (name, "test")))
        .output()
        .unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}

/// `repo DIR [OPTIONS]` makes a repository with one commit on `trunk`, and `commit DIR` adds one.
const PRELUDE: &str = r#"
git() { command git -c protocol.file.allow=always -c gc.auto=0 "$@"; }
commit() { git -C "$1" commit -q --allow-empty -m "${2:-next}"; }
repo() { git init -q -b trunk "$@"; commit "$1" "$1"; }
"#;

pub fn sh(script: &str) -> String {
    try_sh(script).unwrap_or_else(|| panic!("failed: {script}"))
}

pub fn write(path: impl Into<PathBuf>, contents: impl AsRef<[u8]>) {
    let path = path.into();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// Discovers a folder, and checks that the result is a report which validation leaves as it is.
pub fn found(folder: impl AsRef<Path>) -> Discovery {
    let found = discover(folder).unwrap();
    let report = found.report(Status::Working);
    let text = serde_json::to_string(&report).unwrap();
    assert_eq!(validate_report(text.as_str(), Dialect::default()).unwrap(), report);
    found
}

/// Discovers a folder inside a working tree, and checks the result against git's own answers.
#[track_caller]
pub fn as_git_says(folder: &str) -> Discovery {
    let ask = |question: &str| try_sh(&format!("git -C '{folder}' {question}"));
    let paths = ask("rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir");
    let paths = paths.unwrap();
    let real: Vec<_> = paths.lines().map(|path| fs::canonicalize(path).unwrap()).collect();
    let found = found(folder);
    assert_eq!(Path::new(&found.checkout.path), real[0], "{folder}");
    assert_eq!(found.checkout.linked_worktree, real[1] != real[2], "{folder}");
    let branch = ask("symbolic-ref -q --short HEAD").or_else(|| ask("rev-parse --short HEAD"));
    assert_eq!(found.checkout.branch, branch, "{folder}");
    assert_eq!(found.commit, ask("rev-parse -q --verify HEAD"), "{folder}");
    assert_eq!(presence_host::__private::checkout_path(folder.as_ref()), found.checkout.path);
    found
}

/// Checks the checkout, the root and whether it is linked.
#[track_caller]
pub fn assert_place(found: &Discovery, checkout: &str, root: &str, linked: bool) {
    assert_eq!(found.checkout.path, at(checkout));
    assert_eq!(found.repository.root, at(root));
    assert_eq!(Some(&*found.repository.name), root.rsplit('/').next());
    assert_eq!(found.checkout.linked_worktree, linked);
}

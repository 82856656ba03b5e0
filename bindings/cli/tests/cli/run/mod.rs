//! `run`.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use presence_host::{Entry, Outcome};

use crate::{
    support::{Scratch, run},
    system::SHELL,
};

fn live(scratch: &Scratch) -> Entry {
    let mut entries = scratch.table().entries().unwrap();
    assert_eq!(entries.len(), 1, "{entries:#?}");
    entries.remove(0)
}

/// The outcome and message of the last job to end. None may be left running.
#[track_caller]
fn ended(scratch: &Scratch) -> (Outcome, String) {
    assert_eq!(scratch.listed().len(), 0);
    let entry = scratch.table().history(None).unwrap().remove(0);
    (entry.outcome.unwrap(), entry.record.message.clone().unwrap_or_default())
}

#[test]
fn the_exit_status_is_passed_on_and_is_the_outcome() {
    let scratch = Scratch::new();
    for (code, outcome, message) in [(0, Outcome::Ok, ""), (3, Outcome::Failed, "exit status 3")] {
        let ran = scratch.run(&["run", SHELL[0], SHELL[1], &format!("exit {code}")]);
        assert_eq!((ran.code, ran.stdout + &ran.stderr), (Some(code), String::new()));
        assert_eq!(ended(&scratch), (outcome, message.into()));
    }
}

#[test]
fn a_program_that_cannot_start_is_a_failure_and_a_wrong_flag_starts_nothing() {
    let scratch = Scratch::new();
    scratch.run(&["run"]).fails(2, "PROGRAM");
    scratch.run(&["run", "--key", "", "touch", "ran"]).fails(2, "key");
    scratch.run(&["run", "--nmae", "x", "touch", "ran"]).fails(2, "--nmae");
    assert!(!scratch.repo.join("ran").exists() && !scratch.store.exists());

    scratch.run(&["run", "no-such-job"]).fails(127, r#"cannot run "no-such-job": no such program"#);
    assert_eq!(ended(&scratch), (Outcome::Failed, "could not start: no such program".into()));
}

#[test]
fn the_flag_names_a_job_then_the_variable_then_a_program_that_is_no_harness() {
    let scratch = Scratch::new();
    let path = scratch.path_with(&scratch.home);
    ["job", "codex"].iter().for_each(|name| drop(scratch.script(name, "exit 0")));
    let named = |variable: &str, args: &[&str]| {
        let mut command = scratch.command(&["run"]);
        run(command.args(args).env("ARCANE_PRESENCE_NAME", variable).env("PATH", &path), b"").ok();
        let entry = scratch.table().history(None).unwrap().remove(0);
        (entry.name.unwrap_or_default(), entry.harness)
    };
    assert_eq!(named("B", &["--name", "A", "job"]), ("A".into(), "other".into()));
    assert_eq!(named("B", &["--harness", "copilot", "job"]), ("B".into(), "copilot".into()));
    assert_eq!(named(" ", &["job"]), ("job".into(), "other".into()));
    assert_eq!(named("", &["../codex"]), (String::new(), "codex".into()));
    assert_eq!(named("", &["--harness", "gemini", "job"]), ("job".into(), "gemini".into()));
}

#[test]
fn a_job_that_a_job_runs_is_its_child() {
    let scratch = Scratch::new();
    let script = scratch.script("outer", "presence run presence --version\nexit 0");
    scratch.ok(&["run", script.to_str().unwrap()]);
    let [outer, inner] = &scratch.table().history(None).unwrap()[..] else { panic!("not two") };
    assert_eq!((&outer.parent, inner.parent.as_ref()), (&None, Some(&outer.record.session)));
}

#[test]
fn a_report_in_a_jobs_first_line_finds_its_row() {
    let scratch = Scratch::new();
    scratch.table().entries().unwrap();
    let script = scratch.script("job", "presence report --status working --task Mine\nexit 0");
    scratch.ok(&["run", script.to_str().unwrap()]);
    let [entry] = &scratch.table().history(None).unwrap()[..] else { panic!("not one row") };
    assert_eq!((entry.record.task.as_deref(), scratch.listed().len()), (Some("Mine"), 0));
}

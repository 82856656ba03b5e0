//! What `run` does with Windows' statuses, scripts and console.

use std::{io::Write, os::windows::process::CommandExt};

use presence_host::{Outcome, Status};
use windows_sys::Win32::{Foundation::STATUS_CONTROL_C_EXIT, System::Threading::CREATE_NO_WINDOW};

use super::{ended, live};
use crate::{
    support::{Running, Scratch, eventually, run},
    system::{IDLE, cmd},
};

#[test]
fn a_wide_status_is_passed_on_whole() {
    let scratch = Scratch::new();
    for (code, outcome, message) in [
        (3010, Outcome::Failed, "exit status 3010"),
        (-1, Outcome::Failed, "exit status -1"),
        (0xC000_0005_u32 as i32, Outcome::Failed, "exit status 0xC0000005"),
        (STATUS_CONTROL_C_EXIT, Outcome::Cancelled, "killed by SIGINT"),
    ] {
        assert_eq!(scratch.run(&["run", "cmd", "/c", &format!("exit {code}")]).code, Some(code));
        assert_eq!(ended(&scratch), (outcome, message.into()));
    }
}

#[test]
fn ctrl_c_cancels_a_job() {
    let scratch = Scratch::new();
    let press = "import ctypes, time; ctypes.windll.kernel32.GenerateConsoleCtrlEvent(0, 0); time.sleep(60)";
    // It may have been started with Ctrl-C ignored, as under a CI runner.
    let script =
        format!("import ctypes; ctypes.windll.kernel32.SetConsoleCtrlHandler(None, 0); {press}");
    let mut job = scratch.command(&["run"]);
    job.arg(which::which("python").unwrap()).args(["-c", &script]);
    // In a console of its own, the key reaches no test.
    let ran = run(job.creation_flags(CREATE_NO_WINDOW), b"");
    assert_eq!(ran.code, Some(STATUS_CONTROL_C_EXIT), "{ran:?}");
    assert_eq!(ended(&scratch).0, Outcome::Cancelled);
}

#[test]
fn whoever_kills_the_command_kills_the_job() {
    let scratch = Scratch::new();
    let mut job = Running::start(scratch.command(&["run"]).args(IDLE));
    let _open = job.child.stdin.take();
    eventually("it is listed", || scratch.table().entries().unwrap().pop());
    drop(job);
    let entry = eventually("it ends", || scratch.table().history(None).unwrap().pop());
    assert_eq!(entry.outcome, Some(Outcome::Lost));
}

#[test]
fn a_script_on_path_runs_and_its_harnesses_hooks_drive_its_row() {
    let scratch = Scratch::new();
    let worker = scratch.copy_program(cmd(), &scratch.root.join("codex"));
    let hook = r#"echo {"session_id": "a"}> payload
        presence hook codex PermissionRequest < payload
        echo asked
        set /p line="#;
    let agent = scratch.script("agent", hook);
    let shim = format!("\"{}\" /c \"{}\"\nexit 4", worker.display(), agent.display());
    let folder = scratch.script("npm/codex", &shim).parent().unwrap().to_owned();
    let mut command = scratch.command(&["run", "codex"]);
    let mut job = Running::start(command.env("PATH", scratch.path_with(&folder)));
    assert_eq!(job.line(), "asked");
    let entry = live(&scratch);
    assert_eq!((&*entry.harness, entry.record.status), ("codex", Status::Waiting));
    write!(job.child.stdin.take().unwrap(), "go\r\n").unwrap();
    assert_eq!(job.exit_code(), Some(4));
    assert_eq!(ended(&scratch), (Outcome::Failed, "exit status 4".into()));
}

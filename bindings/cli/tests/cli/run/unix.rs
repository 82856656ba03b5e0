//! What `run` does with signals, terminals and POSIX scripts.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::process::ExitStatusExt,
    process::ExitStatus,
};

use presence_host::{Outcome, Status};
use rustix::process::{Pid, Signal, kill_process};

use super::{ended, live};
use crate::{
    support::{Running, Scratch, eventually, project, run},
    system::REAL_SHELL,
    terminal::Terminal,
};

/// Prints each signal that it gets and who sent it, until SIGUSR2.
#[cfg(target_os = "linux")]
const LISTENER: &str = r#"
import os, signal, sys
def say(*words): os.write(1, " ".join(map(str, words)).encode() + b"\n")
wanted = {getattr(signal, "SIG" + name) for name in "HUP INT QUIT TERM USR1 USR2".split()}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
if "apart" in sys.argv: os.setpgid(0, 0)
say("ready")
while True:
    got = signal.sigwaitinfo(wanted)
    say(signal.Signals(got.si_signo).name, "passed on" if got.si_pid else "direct")
    if got.si_signo == signal.SIGUSR2: break
"#;

fn send(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

fn is_stopped(pid: u32) -> bool {
    let mut ps = std::process::Command::new("ps");
    run(ps.args(["-o", "stat=", "-p", &pid.to_string()]), b"").ok().trim().starts_with('T')
}

fn exit(job: &mut Running) -> ExitStatus {
    eventually("the job ends", || job.child.try_wait().unwrap())
}

/// `presence run -- sh -c SCRIPT`, once the script has printed a line.
fn started(scratch: &Scratch, script: &str) -> (Running, String) {
    let job = Running::start(&mut scratch.command(&["run", "--", "sh", "-c", script]));
    let line = job.line();
    (job, line)
}

#[test]
fn a_job_is_listed_under_its_own_pid_and_gets_its_input() {
    let scratch = Scratch::new();
    let script = r#"echo $$; read line; echo "got $line""#;
    let args = ["run", "--task", "Back up", "--key", "k", "/bin/sh", "-c", script, "hunter2"];
    let mut job = Running::start(&mut scratch.command(&args));
    let pid = job.line().parse().ok();
    let entry = eventually("it is listed", || scratch.table().entries().unwrap().pop());
    assert_eq!(
        (entry.pid, entry.name.as_deref(), entry.key.as_deref()),
        (pid, Some("sh"), Some("k"))
    );
    assert_eq!(
        (entry.record.status, entry.record.task.as_deref()),
        (Status::Working, Some("Back up"))
    );
    writeln!(job.child.stdin.as_ref().unwrap(), "this").unwrap();
    assert_eq!((job.line().as_str(), job.exit_code()), ("got this", Some(0)));
    assert_eq!(ended(&scratch), (Outcome::Ok, String::new()));
    let stored = fs::read(scratch.store.join("presence.db")).unwrap();
    let holds = |text: &str| stored.windows(text.len()).any(|bytes| bytes == text.as_bytes());
    assert!(holds("Back up") && !holds("hunter2") && !holds("read line"));
}

#[test]
fn a_signal_that_ends_the_job_is_passed_on_and_is_the_outcome() {
    let scratch = Scratch::new();
    let cases = [
        ("exit 130", Some(130), Outcome::Failed, "exit status 130"),
        ("ulimit -c 0; kill -SEGV $$", Some(139), Outcome::Failed, "killed by SIGSEGV"),
        ("kill -KILL $$", None, Outcome::Failed, "killed by SIGKILL"),
        ("kill -TERM $$", None, Outcome::Failed, "killed by SIGTERM"),
    ];
    for (script, code, outcome, message) in cases {
        let ran = scratch.run(&["run", "sh", "-c", script]);
        assert_eq!((ran.code, ran.stdout + &ran.stderr), (code, String::new()), "{script}");
        assert_eq!(ended(&scratch), (outcome, message.into()));
    }
    assert_eq!(scratch.table().history(None).unwrap().len(), cases.len());
}

#[test]
fn a_file_that_is_not_executable_is_a_failure() {
    let scratch = Scratch::new();
    fs::write(scratch.repo.join("plain"), "").unwrap();
    scratch.run(&["run", "./plain"]).fails(126, "permission denied");
    assert_eq!(ended(&scratch), (Outcome::Failed, "could not start: permission denied".into()));
}

#[test]
fn a_failure_is_recorded_whatever_has_become_of_the_jobs_row() {
    for mishap in ["presence run --key k true", "presence end --message done", "rm -r ~/.arcane"] {
        let scratch = Scratch::new();
        let ran = scratch.run(&["run", "--key", "k", "sh", "-c", &format!("{mishap}; exit 9")]);
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(9), ""));
        assert_eq!(ended(&scratch), (Outcome::Failed, "exit status 9".into()), "{mishap}");
    }
    let scratch = Scratch::new();
    scratch.run(&["run", "sh", "-c", "presence end --outcome failed --message mine; exit 9"]);
    assert_eq!(ended(&scratch), (Outcome::Failed, "mine".into()));
}

#[test]
fn a_script_works_on_after_its_agent_has_left() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(REAL_SHELL, scratch.repo.join("codex")).unwrap();
    let agent = r#"for event in UserPromptSubmit Stop SessionEnd; do
        echo '{"session_id": "a"}' | presence hook codex $event; done"#;
    fs::write(scratch.repo.join("agent"), agent).unwrap();
    let (mut job, _) = started(&scratch, "./codex agent; echo; read line");
    let entry = live(&scratch);
    assert_eq!(
        (&*entry.harness, entry.record.status, entry.attention),
        ("codex", Status::Working, None)
    );
    writeln!(job.child.stdin.as_ref().unwrap()).unwrap();
    assert_eq!((job.exit_code(), ended(&scratch).0), (Some(0), Outcome::Ok));
}

#[test]
fn hooks_and_reports_from_the_first_line_on_drive_the_jobs_row_in_its_store() {
    let mut scratch = Scratch::new();
    std::os::unix::fs::symlink(REAL_SHELL, scratch.repo.join("codex")).unwrap();
    let usual = std::mem::replace(&mut scratch.store, scratch.repo.join("other"));
    scratch.table().entries().unwrap();
    let script = r#"presence report --status working --task Mine; repo=$PWD; cd /
        echo "{\"session_id\": \"a\", \"cwd\": \"$repo\"}" | presence hook codex PermissionRequest
        echo asked; read line; exit 4"#;
    let args = ["run", "--store", "other", "--name", "Agent", "./codex", "-c", script];
    let mut job = Running::start(&mut scratch.command(&args));
    while job.line() != "asked" {}
    let entry = live(&scratch);
    assert_eq!(
        (entry.name.as_deref(), entry.record.task.as_deref()),
        (Some("Agent"), Some("Mine"))
    );
    assert_eq!(entry.record.status, Status::Waiting);
    drop(job.child.stdin.take());
    assert_eq!(job.exit_code(), Some(4));
    let [entry] = &scratch.table().history(None).unwrap()[..] else { panic!("not one row") };
    assert_eq!((entry.outcome, usual.exists()), (Some(Outcome::Failed), false));
}

#[cfg(target_os = "linux")] // Its listener needs `sigwaitinfo`.
#[test]
fn signals_sent_to_the_command_reach_the_job() {
    let scratch = Scratch::new();
    let mut job = Running::start(&mut scratch.command(&["run", "python3", "-c", LISTENER]));
    assert_eq!(job.line(), "ready");
    for (signal, name) in [
        (Signal::HUP, "HUP"),
        (Signal::INT, "INT"),
        (Signal::QUIT, "QUIT"),
        (Signal::TERM, "TERM"),
        (Signal::USR1, "USR1"),
        (Signal::USR2, "USR2"),
    ] {
        send(job.child.id(), signal);
        assert_eq!(job.line(), format!("SIG{name} passed on"));
    }
    assert_eq!((job.exit_code(), ended(&scratch).0), (Some(0), Outcome::Ok));
}

#[test]
fn a_job_is_cancelled_only_if_it_ends_as_it_was_asked_to() {
    let scratch = Scratch::new();
    let trapping = |code| format!("trap 'exit {code}' TERM; echo; while :; do sleep 0.05; done");
    for (script, signal, status, outcome) in [
        ("echo; exec cat".into(), Signal::TERM, (None, Some(15)), Outcome::Cancelled),
        ("echo; exec cat".into(), Signal::HUP, (None, Some(1)), Outcome::Failed),
        (trapping(143), Signal::TERM, (Some(143), None), Outcome::Cancelled),
        (trapping(1), Signal::TERM, (Some(1), None), Outcome::Failed),
    ] {
        let (mut job, _) = started(&scratch, &script);
        send(job.child.id(), signal);
        let exit = exit(&mut job);
        assert_eq!(
            ((exit.code(), exit.signal()), ended(&scratch).0),
            (status, outcome),
            "{script}"
        );
    }
}

#[cfg(target_os = "linux")] // It needs `/proc` and GNU's `env`.
#[test]
fn a_job_inherits_the_dispositions_mask_and_descriptors_that_it_would_have_had() {
    let scratch = Scratch::new();
    let changed = ["--ignore-signal=HUP,INT,PIPE,CHLD,TSTP", "--block-signal=USR1,TERM"];
    let mut seen = Vec::new();
    for flags in [&["--default-signal"][..], &changed] {
        for job in [&["grep", "^Sig[IB]", "/proc/self/status"][..], &["ls", "/proc/self/fd"]] {
            let under = |wrapper: &[&str]| {
                run(scratch.program("env").args(flags).args(wrapper).args(job), b"").ok()
            };
            seen.push(under(&[]));
            assert_eq!(Some(&under(&["presence", "run"])), seen.last());
        }
    }
    assert_ne!(seen[0], seen[2]);
}

#[cfg(target_os = "linux")] // Its listener needs `sigwaitinfo`.
#[test]
fn ctrl_c_reaches_the_job_once_even_in_a_group_of_its_own() {
    let scratch = Scratch::new();
    for (group, how) in [("ours", "direct"), ("apart", "passed on")] {
        let command = scratch.command(&["run", "python3", "-c", LISTENER, group]);
        let mut terminal = Terminal::start(&command, 80, 24);
        terminal.shows("ready");
        // Held back, a second one cannot merge with the first.
        if group == "ours" {
            send(terminal.child.id(), Signal::STOP);
        }
        terminal.press("\x03");
        terminal.shows(&format!("SIGINT {how}"));
        send(terminal.child.id(), Signal::CONT);
        send(terminal.child.id(), Signal::USR2);
        assert_eq!(terminal.shows("SIGUSR2").contents().matches("SIGINT").count(), 1);
        assert!(terminal.exit().success());
    }
}

#[test]
fn ctrl_c_cancels_a_job_and_the_loop_around_it() {
    let scratch = Scratch::new();
    let mut shell = scratch.program("bash");
    shell.args(["-c", "for n in 1 2; do presence run sh -c 'echo ready; exec cat'; done"]);
    let mut terminal = Terminal::start(&shell, 80, 24);
    terminal.shows("ready");
    terminal.press("\x03");
    assert_eq!(terminal.exit().signal(), Some(2));
    assert_eq!(ended(&scratch), (Outcome::Cancelled, "killed by SIGINT".into()));
}

#[test]
fn a_terminal_that_closes_hangs_up_the_job() {
    let scratch = Scratch::new();
    // We lead the terminal's session, so the kernel tells us alone.
    let script = "import os, pty
pid, terminal = pty.fork()
if not pid: os.execlp('presence', 'presence', 'run', 'sh', '-c', 'echo; exec sleep 600')
os.read(terminal, 1); os.close(terminal); print(os.wait()[1])";
    assert_eq!(Running::start(scratch.program("python3").args(["-c", script])).line(), "1");
    assert_eq!(ended(&scratch), (Outcome::Failed, "killed by SIGHUP".into()));
}

#[test]
fn a_suspended_job_gives_the_shell_back_and_fg_resumes_it() {
    // The second stops only itself, as a program does that reads Ctrl-Z as a key.
    for (stop, key) in [("", "\x1a"), ("kill -STOP $$;", "")] {
        let scratch = Scratch::new();
        let terminal = Terminal::start(scratch.program("bash").args(["--norc", "-i"]), 200, 24);
        let job = format!("echo re''ady; {stop} read line; echo got-$line; exit 7");
        fs::write(scratch.repo.join("job"), job).unwrap();
        terminal.press("presence run sh job\n");
        terminal.shows("ready");
        terminal.press(key);
        terminal.shows("Stopped");
        let pid = live(&scratch).pid.unwrap();
        assert!(is_stopped(pid));
        terminal.press("fg; echo status-$?\n");
        eventually("it goes on", || (!is_stopped(pid)).then_some(()));
        terminal.press("this\n");
        assert!(terminal.shows("status-7").contents().contains("got-this"));
    }
}

#[test]
fn a_job_that_another_process_stops_and_continues_is_still_waited_for() {
    let scratch = Scratch::new();
    let (mut job, pid) = started(&scratch, "echo $$; kill -STOP $$; exit 5");
    let pid = pid.parse().unwrap();
    eventually("it stops", || is_stopped(pid).then_some(()));
    send(pid, Signal::CONT);
    assert_eq!(job.exit_code(), Some(5));
}

#[test]
fn a_job_runs_with_one_warning_when_the_store_cannot_be_used() {
    let scratch = Scratch::new();
    let job = ["sh", "-c", "echo out; exit 3"];
    let check = |command: &mut std::process::Command| {
        let ran = run(command.args(job), b"");
        ran.fails(3, "warning: cannot record this job");
        assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("out\n", 1), "{ran:#?}");
    };
    check(&mut scratch.command(&["run", "--store", "/dev/null/store"]));
    check(scratch.command(&["run"]).env_remove("HOME"));
    check(scratch.program("sh").args(["-c", r#"ulimit -f 0; exec presence run "$@""#, "sh"]));
    scratch.ok(&["run", "true"]);
    let lock = File::open(scratch.store.join("lock")).unwrap();
    lock.lock().unwrap();
    check(&mut scratch.command(&["run"]));
}

#[test]
fn a_job_that_began_behind_a_lock_is_listed_once_that_is_released() {
    let scratch = Scratch::new();
    scratch.ok(&["run", "true"]);
    let lock = File::open(scratch.store.join("lock")).unwrap();
    lock.lock().unwrap();
    let (mut job, pid) = started(&scratch, "echo $$; read line; exit 6");
    drop(lock);
    let entry = eventually("it is listed", || scratch.table().entries().unwrap().pop());
    assert_eq!(entry.pid, pid.parse().ok());
    drop(job.child.stdin.take());
    assert_eq!(job.exit_code(), Some(6));
    assert_eq!(ended(&scratch), (Outcome::Failed, "exit status 6".into()));
}

#[test]
fn jobs_that_start_in_a_crowd_all_reach_history() {
    let scratch = Scratch::new();
    let script = "for n in $(seq 20); do presence run true & presence run false & done; wait";
    assert_eq!(run(scratch.program("sh").args(["-c", script]), b"").stderr, "");
    let history = scratch.table().history(None).unwrap();
    let count = |outcome| history.iter().filter(|entry| entry.outcome == Some(outcome)).count();
    assert_eq!((count(Outcome::Ok), count(Outcome::Failed), history.len()), (20, 20, 40));
}

#[test]
fn a_job_that_ended_before_it_could_be_listed_is_in_history() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.store.parent().unwrap()).unwrap();
    fs::write(&scratch.store, "in the way").unwrap();
    let ran = scratch.run(&["run", "sh", "-c", "rm ~/.arcane/presence; exit 6"]);
    ran.fails(6, "warning");
    assert_eq!(ended(&scratch), (Outcome::Failed, "exit status 6".into()));
}

fn block(language: &str) -> String {
    let page = fs::read_to_string(project("docs/jobs.md")).unwrap();
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.into()
}

#[test]
fn the_manuals_transcript_is_what_the_command_prints() {
    let text = block("console");
    let (script, expected): (Vec<_>, Vec<_>) =
        text.lines().partition(|line| line.starts_with("$ "));
    let script: Vec<_> = script.iter().map(|line| &line[2..]).collect();
    let printed = run(Scratch::new().program("sh").args(["-c", &script.join("\n")]), b"").ok();
    let id = printed.lines().last().unwrap().split(' ').next().unwrap();
    assert_eq!(printed.replace(id, "3f9a1c").lines().collect::<Vec<_>>(), expected);
}

#[cfg(target_os = "linux")] // It needs `setsid`.
#[test]
fn the_cron_recipe_runs_with_what_cron_gives() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.home.join(".cargo/bin")).unwrap();
    std::os::unix::fs::symlink(crate::support::binary(), scratch.home.join(".cargo/bin/presence"))
        .unwrap();
    scratch.script("bin/backup", "exit 2");
    let line = block("crontab");
    let mut cron = scratch.program("setsid");
    cron.args(["--wait", "/bin/sh", "-c", line.splitn(6, ' ').last().unwrap()]);
    let ran = run(cron.env("PATH", "/usr/bin:/bin").current_dir(&scratch.home), b"");
    assert_eq!((ran.code, ran.stdout + &ran.stderr), (Some(2), String::new()));
    let [entry] = &scratch.table().board().unwrap()[..] else { panic!("not one row") };
    assert_eq!(
        (entry.name.as_deref(), entry.outcome),
        (Some("Nightly backup"), Some(Outcome::Failed))
    );

    // With neither a home nor git.
    let mut bare =
        scratch.command(&["run", "--store", scratch.store.to_str().unwrap(), "/bin/true"]);
    assert_eq!(run(bare.env_clear().current_dir("/"), b"").stderr, "");
    assert_eq!(ended(&scratch).0, Outcome::Ok);
}

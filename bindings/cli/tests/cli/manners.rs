//! What holds for every subcommand: safe output, closed pipes, the store and help.

use std::{
    fs,
    io::{self, BufRead, BufReader},
    process::Stdio,
};

use presence_host::__private::HOME_VARIABLE;
use serde_json::{Value, json};

use crate::{
    checks::body,
    support::{Running, Scratch, eventually, run},
    system::{PRINT_VARIABLE, file_name},
};

const HOSTILE: &str = "a\x1b[2Jb\x07c\u{9b}d\u{202e}e\nf";

#[track_caller]
fn assert_harmless(text: &str, lines: usize) {
    assert!(!text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{text:?}");
    assert_eq!(text.lines().count(), lines, "{text:?}");
}

#[test]
fn an_agents_text_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    let folder = scratch.home.join(file_name(HOSTILE));
    fs::create_dir(&folder).unwrap();
    let cwd = folder.to_str().unwrap();
    scratch.reported(&[
        "--status",
        "waiting",
        "--task",
        HOSTILE,
        "--needs-you",
        HOSTILE,
        "--cwd",
        cwd,
    ]);

    assert_harmless(&scratch.ok(&["ls"]), 3);
    assert_harmless(&scratch.ok(&["drift"]), 5);
    assert_harmless(&scratch.ok(&["wait", "--until", "waiting"]), 1);
    assert_harmless(&scratch.run(&["end", "--session", HOSTILE]).stderr, 1);
    assert_harmless(&scratch.run(&["validate", cwd]).stderr, 1);
    assert_harmless(&run(&mut scratch.command(&["validate", "-"]), HOSTILE.as_bytes()).stdout, 4);
    let json = scratch.ok(&["ls", "--json"]);
    assert_harmless(&json, 1);
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["sessions"][0]["checkout"]["path"],
        cwd
    );

    #[cfg(unix)]
    {
        let top = crate::terminal::Terminal::start(&scratch.command(&["top"]), 120, 9)
            .shows("quit")
            .contents();
        assert!(top.starts_with("1 needs you") && !top.contains('\u{202e}'), "{top:?}");
    }
    let alerts = ["watch", "--needs-you", "--settle", "0", "--exec"];
    let alerts =
        Running::start(scratch.command(&alerts).args(PRINT_VARIABLE).arg("PRESENCE_CHECKOUT"));
    for line in [alerts.line(), alerts.line()] {
        assert_harmless(&line, 1);
        assert!(line.ends_with("e f"), "{line:?}");
    }
    fs::remove_dir(&folder).unwrap();
    scratch.table_ago(5).report_as(body(&folder, "idle"), Some("old"), None).unwrap();
    assert_harmless(&scratch.ok(&["prune"]), 2);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let scratch = Scratch::new();
    scratch.reported(&["--status", "idle"]);
    for args in
        ["ls", "ls --json", "status", "drift", "prune", "watch", "completions bash", "--help"]
    {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = scratch.command(&[]).args(args.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{args}");
    }
    let mut idle = scratch.command(&["watch"]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(idle.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(eventually("an idle watch ends", || idle.try_wait().unwrap()).success());
}

#[cfg(unix)] // It sets modes and owners.
#[test]
fn a_read_only_store_is_read_and_a_report_names_the_fix() {
    use std::os::unix::{
        fs::{PermissionsExt, chown},
        process::CommandExt,
    };

    let scratch = Scratch::new();
    scratch.reported(&["--status", "working", "--task", "Before"]);
    // Permissions do not bind root, so root hands the store to `nobody` and runs a copy as that.
    let nobody = rustix::process::geteuid().is_root().then_some(65_534);
    let binary = scratch.copy_program(crate::support::binary(), &scratch.root.join("presence"));
    let set = |path: &std::path::Path, mode| {
        chown(path, nobody, nobody).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    };
    fs::read_dir(&scratch.store).unwrap().for_each(|file| set(&file.unwrap().path(), 0o400));
    set(&scratch.store, 0o500);
    set(scratch.store.parent().unwrap(), 0o700);
    set(&scratch.root, 0o700);
    let sandboxed = |args: &[&str]| {
        let mut command = scratch.program(&binary);
        if let Some(id) = nobody {
            command.uid(id).gid(id);
        }
        run(command.args(args), b"")
    };

    assert!(sandboxed(&["ls"]).ok().contains("Before"));
    assert!(sandboxed(&["status"]).ok().contains("read-only"));
    sandboxed(&["report", "--status", "idle"]).fails(1, "ARCANE_PRESENCE_STORE");
    sandboxed(&["end"]).fails(1, "read-only");
    sandboxed(&["run", "sh", "-c", "exit 5"]).fails(5, "cannot record this job");
    assert!(sandboxed(&["jump"]).ok().contains("shop (main) is "));
    assert_eq!(fs::read_dir(scratch.store.parent().unwrap()).unwrap().count(), 1);
    set(&scratch.store, 0o700);
}

#[test]
fn without_a_home_there_is_no_silent_second_store() {
    let scratch = Scratch::new();
    let homeless = |args: &[&str]| run(scratch.command(args).env_remove(HOME_VARIABLE), b"");
    homeless(&["report", "--status", "idle"]).fails(1, "ARCANE_PRESENCE_STORE");
    assert_eq!(fs::read_dir(&scratch.repo).unwrap().count(), 1);
    let store = scratch.store.to_str().unwrap();
    homeless(&["report", "--status", "idle", "--store", store]).ok();
    assert_eq!(homeless(&["--store", store, "ls", "--summary"]).ok(), "1 idle\n");
    assert!(homeless(&["status", "--store", store]).ok().contains("1 live"));
}

#[test]
fn the_flag_beats_the_variable_which_beats_the_home() {
    let scratch = Scratch::new();
    let folder = |flags: &[&str]| {
        let mut command = scratch.command(&["status", "--json"]);
        command.args(flags).env("ARCANE_PRESENCE_STORE", scratch.root.join("variable"));
        serde_json::from_str::<Value>(&run(&mut command, b"").ok()).unwrap()["store"]["folder"]
            .take()
    };
    assert_eq!(folder(&[]), json!(scratch.root.join("variable")));
    assert_eq!(folder(&["--store", "flag"]), json!(scratch.repo.join("flag")));
    assert!(!scratch.store.exists());
}

#[test]
fn completions_work_in_bash_and_exist_for_other_shells() {
    let scratch = Scratch::new();
    #[cfg(unix)]
    {
        let script = r#"eval "$(presence completions bash)"
        COMP_WORDS=(presence report --status w) COMP_CWORD=3
        _presence presence w --status; echo "${COMPREPLY[*]}""#;
        assert_eq!(
            run(scratch.program("bash").args(["-c", script]), b"").ok(),
            "working waiting\n"
        );
    }
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(scratch.ok(&["completions", shell]).contains("stale-for"), "{shell}");
    }
}

#[test]
fn top_refuses_a_pipe() {
    Scratch::new().run(&["top"]).fails(2, "needs a terminal");
}

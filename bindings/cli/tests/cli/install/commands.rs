//! The installed command lines, run through a shell as a harness runs them.

use std::fs;

use serde_json::{Value, json};

use super::{FILES, settings, tree};
use crate::{
    support::{Ran, Scratch, binary, run},
    system::file_name,
};

/// Each event of a settings file with its one handler.
fn handlers(scratch: &Scratch, file: &str) -> Vec<(String, Value)> {
    let handler = |(event, list): (&String, &Value)| {
        assert_eq!(list.as_array().unwrap().len(), 1, "{event}");
        (event.clone(), list[0].get("hooks").map_or(&list[0], |group| &group[0]).clone())
    };
    settings(scratch, file)["hooks"].as_object().unwrap().iter().map(handler).collect()
}

#[cfg(unix)]
fn run_line(scratch: &Scratch, _: &str, line: &str, input: &str) -> Ran {
    run(scratch.program("sh").args(["-c", line]), input.as_bytes())
}

#[cfg(windows)]
fn run_line(scratch: &Scratch, harness: &str, line: &str, input: &str) -> Ran {
    if harness == "claude-code" {
        let programs = std::path::PathBuf::from(std::env::var_os("ProgramFiles").unwrap());
        let mut bash = scratch.program(programs.join(r"Git\bin\bash.exe"));
        return run(bash.args(["-c", line]), input.as_bytes());
    }
    fs::write(scratch.root.join("payload"), input).unwrap();
    let piped = format!("Get-Content payload -Raw | & {{ $input | {line} }}");
    let mut shell = scratch.program("powershell");
    shell.args([
        "-NoProfile",
        "-NonInteractive",
        "-Command",
        if harness == "cursor" { &piped } else { line },
    ]);
    // It keeps caches in its home, which must stay as it is.
    shell
        .current_dir(&scratch.root)
        .env("LOCALAPPDATA", &scratch.root)
        .env("APPDATA", &scratch.root);
    let ran = run(shell.env("USERPROFILE", &scratch.root), input.as_bytes());
    Ran { stdout: ran.stdout.trim_end().into(), ..ran }
}

#[track_caller]
fn run_handler(scratch: &Scratch, harness: &str, handler: &Value, payload: &Value) {
    let line =
        ["command", "bash", "powershell"].iter().find_map(|key| handler[key].as_str()).unwrap();
    let ran = run_line(scratch, harness, line, &payload.to_string());
    assert_eq!(ran.stderr, "");
    assert_eq!(ran.ok(), if harness == "cursor" { "{}" } else { "" }, "{line}");
}

#[cfg_attr(windows, ignore = "needs PowerShell and Git Bash")]
#[test]
fn every_installed_line_reports_and_outlives_the_binary() {
    let mut scratch = Scratch::new();
    let folder = scratch.root.join(file_name(r#"it's "my" $HOME %OS% & `id` \n; é hook codex "#));
    fs::create_dir(&folder).unwrap();
    let program = scratch.copy_program(binary(), &folder.join("presence"));
    let store = folder.join("the store");
    let before = tree(&scratch.home);
    let mut install = scratch.program(&program);
    install.args(["hooks", "install", "--store"]).arg(&store).args(FILES.map(|(name, _)| name));
    run(&mut install, b"").ok();
    scratch.store = store;

    for (harness, file) in FILES {
        for (event, handler) in handlers(&scratch, file) {
            let timeout = handler.get("timeoutSec").unwrap_or(&handler["timeout"]).as_u64();
            let unit = if harness == "gemini" { 1000 } else { 1 };
            assert!((1..=5).contains(&(timeout.unwrap() / unit)) && handler.get("async").is_none());

            // No event name, so only the installed argument can tell it.
            let payload = json!({"session_id": event, "notification_type": "permission_prompt"});
            run_handler(&scratch, harness, &handler, &payload);
            let key = Some(format!("{harness}:{event}"));
            let listed = scratch.table().entries().unwrap().iter().any(|entry| entry.key == key);
            let ends = ["End", "SubagentStop", "PostCompact", "PostToolBatch", "PreCompress"];
            let creates = !ends.iter().any(|end| event.ends_with(end));
            assert_eq!(listed, creates, "{key:?}");
        }
    }

    fs::remove_file(&program).unwrap();
    for (harness, file) in FILES {
        run_handler(&scratch, harness, &handlers(&scratch, file)[0].1, &json!({}));
    }
    scratch.ok(&["hooks", "uninstall"]);
    assert_eq!(tree(&scratch.home), before);
}

#[cfg(unix)] // It needs a symbolic link.
#[test]
fn a_link_on_path_is_preferred_to_where_it_points() {
    let scratch = Scratch::new();
    let link = scratch.root.join("presence");
    std::os::unix::fs::symlink(binary(), &link).unwrap();
    run(scratch.command(&["hooks", "install", "copilot"]).env("PATH", &scratch.root), b"").ok();
    let handlers = handlers(&scratch, FILES[2].1);
    assert!(handlers[0].1["bash"].as_str().unwrap().contains(link.to_str().unwrap()));
}

#[cfg_attr(windows, ignore = "needs PowerShell and Git Bash")]
#[test]
fn a_store_under_the_home_folder_is_the_one_that_other_subcommands_open() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "copilot", "--store=~/table"]);
    let (_, stop) =
        handlers(&scratch, FILES[2].1).into_iter().find(|it| it.0 == "agentStop").unwrap();
    run_handler(&scratch, "copilot", &stop, &json!({"sessionId": "a"}));
    assert_eq!(scratch.ok(&["ls", "--summary", "--store=~/table"]), "1 idle\n");
    assert!(!scratch.repo.join("~").exists());
}

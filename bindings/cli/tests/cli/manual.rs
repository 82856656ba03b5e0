//! The examples of `docs/command.md`, run.
#![cfg(unix)] // They are written for a POSIX shell.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::{
    checks::needing,
    support::{Running, Scratch, eventually, project, run},
};

fn blocks(language: &str) -> Vec<String> {
    let page = fs::read_to_string(project("docs/command.md")).unwrap();
    let fenced = page.split("```").skip(1).step_by(2);
    let found: Vec<_> =
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect();
    assert!(!found.is_empty(), "no {language} block");
    found.into_iter().map(str::to_owned).collect()
}

/// The words of each line, with IDs and ages masked.
fn shape(text: &str) -> Vec<Vec<&str>> {
    let varies = |word: &str| {
        let age =
            word.trim_end_matches(':').strip_suffix('s').is_some_and(|n| n.parse::<u8>().is_ok());
        age || (word.len() == 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let mask = |word| if varies(word) { "*" } else { word };
    text.lines().map(|line| line.split_whitespace().map(mask).collect()).collect()
}

#[test]
fn the_transcripts_are_what_the_command_prints() {
    let (mut script, mut expected) = (String::new(), String::new());
    for line in blocks("console").concat().split_inclusive('\n') {
        match line.strip_prefix("$ ") {
            Some(command) => script += command,
            None if script.ends_with("\\\n") => script += line,
            None => expected += line,
        }
    }
    let ran = run(Scratch::new().program("bash").args(["-c", &script]), b"");
    assert_eq!(ran.stderr, "");
    assert_eq!(shape(&ran.ok()), shape(&expected));
}

#[test]
fn the_notification_recipes_pass_text_as_text() {
    let text = "@file \"quoted\" $(touch injected)";
    for recipe in blocks("sh") {
        let scratch = Scratch::new();
        let stand_in = "#!/bin/sh\nprintf '%s\\n' \"$@\" > part; mv part arguments\n";
        for name in ["notify-send", "osascript", "curl"] {
            fs::write(scratch.root.join(name), stand_in).unwrap();
            fs::set_permissions(scratch.root.join(name), fs::Permissions::from_mode(0o755))
                .unwrap();
        }
        scratch.table().report(needing("/work/shop", &[text])).unwrap();
        let mut shell = scratch.program("sh");
        shell.arg("-c").arg(format!("PATH=$0:$PATH; exec {recipe}")).arg(&scratch.root);
        let _watch = Running::start(&mut shell);
        let read = || fs::read_to_string(scratch.repo.join("arguments")).ok();
        let arguments = eventually("the notifier has run", read);
        assert!(arguments.contains("codex in shop (main) needs you\n"), "{arguments}");
        assert!(arguments.lines().any(|argument| argument == text), "{arguments}");
        assert!(!scratch.repo.join("injected").exists());
    }
}

#[test]
fn the_tmux_status_line_runs() {
    let settings = blocks("tmux").concat();
    let command = settings.split_once("#(").unwrap().1.split_once(')').unwrap().0;
    assert_eq!(run(Scratch::new().program("sh").args(["-c", command]), b"").ok(), "no sessions\n");
}

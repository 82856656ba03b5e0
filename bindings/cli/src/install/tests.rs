//! Every shell's lines, written and read back on whichever system this is.

use std::{fs, path::Path, process::Command};

use presence_harness::__private::find;

use super::{
    call::{Author, Call},
    hook_line::HookLine,
    installation::adapters,
    shell::Shell::{self, Pipeline, Posix, PowerShell},
};

const AWKWARD: &str = "it's ‘my’ $HOME$ %PATH% & `b` (c) + {d}; [é] #";

fn read(line: &str, shell: Shell, harness: &str) -> Option<Call> {
    Call::read(line, shell, find(harness).unwrap(), &HookLine::new(None).unwrap())
}

/// Codex's trust is tied to these bytes.
#[test]
fn the_lines_are_these() {
    let (unix, windows) = ("/opt/it's $A/presence", r"C:\it's $A\presence.exe");
    for (shell, harness, program, store, line) in [
        (Posix, "codex", "/bin/presence", None, "/bin/presence hook codex E 2>/dev/null || true"),
        (
            Posix,
            "cursor",
            unix,
            Some(r"/a\b"),
            r"'/opt/it'\''s '\$'A/presence' hook cursor E --store '/a'\\'b' 2>/dev/null || printf '{}'",
        ),
        (
            Posix,
            "claude-code",
            windows,
            Some(r"\\nas\a"),
            r"'C:/it'\''s '\$'A/presence.exe' hook claude-code E --store //nas/a 2>/dev/null || true",
        ),
        (
            PowerShell,
            "codex",
            windows,
            Some(r"D:\a b\"),
            r"try { & ('C:\it''s $' + 'A\presence.exe') hook codex E --store 'D:\a b' 2>$null } catch {}; exit 0",
        ),
        (
            Pipeline,
            "cursor",
            r"C:\presence.exe",
            Some(r"D:\"),
            r"& 'C:\presence.exe' hook cursor E --store 'D:\' 2>$null; trap { '{}'; continue }; exit 0",
        ),
    ] {
        assert_eq!(shell.compose(program, find(harness).unwrap(), "E", store), line);
    }
}

#[test]
fn every_line_is_read_back_as_ours_whichever_shell_is_expected() {
    let folders = ["a", AWKWARD, "hook codex"];
    for (adapter, shell) in adapters().flat_map(|it| Shell::ALL.map(|shell| (it, shell))) {
        for (folder, root) in folders.iter().flat_map(|it| ["/", "C:/"].map(|root| (it, root))) {
            let (program, store) =
                (format!("{root}{folder}/presence.exe"), format!("{root}{folder}"));
            let line = shell.compose(&program, adapter, "Stop", Some(&store));
            for expected in Shell::ALL {
                let call = read(&line, expected, adapter.name).expect(&line);
                assert!(call.author == Author::Installer && call.shell == shell, "{line}");
                assert_eq!((&call.word, call.event.as_deref()), (&program, Some("Stop")));
                if Path::new(root).is_absolute() {
                    assert_eq!(call.store().unwrap(), Path::new(&store));
                }
            }
        }
    }
}

#[test]
fn a_powershell_line_is_the_persons_as_far_as_they_wrote_it() {
    let guarded = |command| format!("try {{ {command} 2>$null }} catch {{}}; exit 0");
    for (line, author) in [
        (guarded("presence hook codex Stop"), Some(Author::Both)),
        (guarded(r#"& "$env:USERPROFILE\my bin\presence.exe" hook codex"#), Some(Author::Both)),
        (guarded("beep; presence hook codex Stop"), Some(Author::Person)),
        (r"C:\my` bin\presence.exe hook codex".into(), Some(Author::Person)),
        ("if ($env:CI) { beep } else { presence hook codex }".into(), Some(Author::Person)),
        ("beep && presence hook codex".into(), Some(Author::Person)),
        ("cmd /c presence hook codex".into(), Some(Author::Person)),
        ("pwsh -Command 'presence hook codex'".into(), Some(Author::Person)),
        (r"Write-Output C:\presence.exe hook codex".into(), None),
        (guarded(r"& 'C:\discord-presence.exe' hook codex Stop"), None),
        ("& 'presence hook codex".into(), None),
        ("presence hook codex)".into(), None),
    ] {
        assert!(read(&line, PowerShell, "codex").map(|call| call.author) == author, "{line}");
    }
}

/// Runs a line as its harness does on Windows, with the payload in `folder`.
fn run_in_powershell(line: &str, shell: Shell, folder: &Path) -> String {
    let script = match shell {
        Pipeline => format!("Get-Content payload -Raw | & {{ $input | {line} }}"),
        _ => format!("{line}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}"),
    };
    let mut pwsh = Command::new("pwsh");
    pwsh.args(["-NoProfile", "-NonInteractive", "-Command", &script]).current_dir(folder);
    pwsh.env("HOME", folder).env("POWERSHELL_TELEMETRY_OPTOUT", "1");
    let ran = pwsh.stdin(fs::File::open(folder.join("payload")).unwrap()).output().unwrap();
    assert!(ran.status.success() && ran.stderr.is_empty(), "{line}: {ran:?}");
    String::from_utf8(ran.stdout).unwrap().trim_end().to_owned()
}

#[test]
#[ignore = "needs pwsh, on a Unix"]
fn powershell_passes_on_words_and_stdin_and_outlives_the_program() {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("payload"), r#"{"é": "😀"}"#).unwrap();
    let folder = scratch.path().join(AWKWARD);
    fs::create_dir(&folder).unwrap();
    let (program, store) = (folder.join("presence"), folder.to_str().unwrap());
    for (shell, harness, reply) in [(PowerShell, "gemini", ""), (Pipeline, "cursor", "{}")] {
        fs::write(&program, "#!/bin/sh\nprintf '%s|' \"$@\"; cat; echo noise >&2; exit 2").unwrap();
        assert!(Command::new("chmod").arg("+x").arg(&program).status().unwrap().success());
        let line =
            shell.compose(program.to_str().unwrap(), find(harness).unwrap(), "E", Some(store));
        let heard = format!(r#"hook|{harness}|E|--store|{store}|{{"é": "😀"}}"#);
        assert_eq!(run_in_powershell(&line, shell, scratch.path()), heard);
        fs::remove_file(&program).unwrap();
        assert_eq!(run_in_powershell(&line, shell, scratch.path()), reply);
    }
}

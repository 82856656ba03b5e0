//! Which shell each harness gets its lines for, and lines that were written for another.

use serde_json::{Value, json};

use super::{FILES, health, settings, text, write};
use crate::support::Scratch;

/// The first hook of the first event.
fn handler(scratch: &Scratch, file: &str) -> Value {
    let first =
        &settings(scratch, file)["hooks"].as_object().unwrap().values().next().unwrap()[0].clone();
    first.get("hooks").map_or(first, |group| &group[0]).clone()
}

#[test]
fn another_systems_lines_are_pointed_out_and_replaced() {
    for (harness, file, event) in
        [("copilot", FILES[2].1, "agentStop"), ("cursor", FILES[3].1, "stop")]
    {
        let theirs = match (cfg!(windows), harness) {
            (true, "copilot") => {
                json!({"bash": "/bin/presence hook copilot agentStop 2>/dev/null || true"})
            }
            (true, _) => {
                json!({"command": "~/presence hook cursor stop 2>/dev/null || printf '{}'"})
            }
            (false, "copilot") => {
                json!({"powershell": r"try { & 'C:\presence.exe' hook copilot agentStop 2>$null } catch {}; exit 0"})
            }
            (false, _) => {
                json!({"command": "presence hook cursor stop 2>$null; trap { '{}'; continue }; exit 0"})
            }
        };
        let scratch = Scratch::new();
        scratch.ok(&["hooks", "install", harness]);
        let fresh = settings(&scratch, file);
        let synced = json!({"version": 1, "hooks": {event: [theirs]}}).to_string();
        write(&scratch, file, &synced);
        health(&scratch, harness).is("broken", &["other_shell", "events_missing"]);
        scratch.ok(&["hooks", "install", harness]);
        assert_eq!(settings(&scratch, file), fresh);

        write(&scratch, file, &synced);
        assert!(scratch.ok(&["hooks", "uninstall", harness]).contains("removed from"));
        assert!(!scratch.home.join(file).exists() || !text(&scratch, file).contains("presence"));
    }
}

#[test]
fn each_harness_gets_the_shell_that_it_uses_here() {
    let scratch = Scratch::new();
    super::install_all(&scratch);
    let on_windows = [
        ("command", "|| true"),
        ("command", "catch {}; exit 0"),
        ("powershell", "catch {}; exit 0"),
        ("command", "continue }; exit 0"),
        ("command", "catch {}; exit 0"),
    ];
    let (plain, bash) = (("command", "|| true"), ("bash", "|| true"));
    let on_unix = [plain, plain, bash, ("command", "|| printf '{}'"), plain];
    for ((_, file), (key, end)) in
        FILES.into_iter().zip(if cfg!(windows) { on_windows } else { on_unix })
    {
        let handler = handler(&scratch, file);
        assert!(
            handler[key].as_str().unwrap().ends_with(end) && handler["shell"].is_null(),
            "{handler}"
        );
    }
}

#[cfg(windows)]
#[test]
fn claude_code_gets_powershell_only_without_git_bash() {
    use super::CLAUDE;
    use crate::{support::run, system::GIT_BASH_VARIABLE};

    let scratch = Scratch::new();
    let install = || {
        let mut command = scratch.command(&["hooks", "install", "claude-code"]);
        command.env("PATH", scratch.home.join(r"Git\cmd")).env("ProgramFiles", &scratch.root);
        run(command.env_remove(GIT_BASH_VARIABLE), b"").ok();
        assert_eq!(text(&scratch, CLAUDE).matches(" hook claude-code Stop ").count(), 1);
        handler(&scratch, CLAUDE)["shell"].take()
    };
    scratch.script("Git/cmd/git", "");
    assert_eq!(install(), "powershell");
    // The entry names its shell, so it works on when Git Bash arrives.
    health(&scratch, "claude-code").is("working", &[]);
    write(&scratch, "Git/bin/bash.exe", "");
    assert_eq!(install(), Value::Null);
    scratch.ok(&["hooks", "uninstall"]);
    assert!(!scratch.home.join(".claude").exists());
}

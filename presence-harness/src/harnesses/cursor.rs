//! Cursor. None of its events tells that the person is being asked.

use presence_core::Harness;

use crate::{
    adapter::{Adapter, Program},
    payload::Payload,
    settings::{Form, Hooks, Settings, WindowsShell},
    step::Step,
};

pub static ADAPTER: Adapter = Adapter {
    name: "cursor",
    harness: Harness::Other,
    sent: |payload, _| payload.has("conversation_id") || payload.has("cursor_version"),
    session_keys: &["conversation_id", "session_id"],
    step,
    refine: |told, payload| {
        told.happening.is_interruption = payload.word("status") == "aborted";
        true
    },
    evidence: None,
    tells_every_stop: false,
    titles: &[],
    reply: "{}",
    // The editor serves many sessions, so only the command-line agent counts.
    program: Program {
        name: "cursor-agent",
        package: None,
        server_arguments: &["acp"],
        pid_variable: None,
        is_unattended: |_, _| false,
        shared_server: None,
    },
    settings: Settings {
        folder: ".cursor",
        moved_by: None,
        file: "hooks.json",
        events: &["sessionStart", "beforeSubmitPrompt", "postToolUse", "stop", "sessionEnd"],
        form: Form::Hooks(Hooks {
            allows_comments: false,
            versioned: true,
            entry: r#"{"command":COMMAND,"timeout":5}"#,
            powershell_entry: None,
            windows_shell: WindowsShell::Pipeline,
            strictness: None,
            hook_name: None,
            matchers: &[],
        }),
        problems: |_| Vec::new(),
    },
};

// The second spellings are for when it runs Claude Code's hooks.
fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match event {
        "sessionStart" | "SessionStart" => Step::Start,
        "beforeSubmitPrompt" | "UserPromptSubmit" => Step::Prompt,
        "postToolUse" | "PostToolUse" => Step::tool_end(payload),
        "stop" | "Stop" if payload.word("status") == "error" => {
            Step::Fail("The turn failed".into(), None)
        }
        "stop" | "Stop" => Step::IDLE,
        "sessionEnd" | "SessionEnd" => Step::End,
        _ => return None,
    })
}

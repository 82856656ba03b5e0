//! OpenAI Codex CLI: its hooks, and its older `notify` program.

use presence_core::Harness;

use crate::{
    adapter::{Adapter, Program, Settings},
    payload::Payload,
    step::{ANSWER, Step},
};

pub static ADAPTER: Adapter = Adapter {
    name: "codex",
    harness: Harness::Codex,
    sent: |payload, _| {
        let transcript = payload.word("transcript_path").rsplit(['/', '\\']).next();
        payload.has("thread-id")
            || payload.has("turn_id") && !payload.has("prompt_id")
            || transcript.is_some_and(|name| name.starts_with("rollout-"))
    },
    session_keys: &["session_id", "thread-id"],
    step,
    reply: "",
    program: Program {
        name: "codex",
        server_arguments: &["app-server", "mcp-server", "exec-server"],
        pid_variable: None,
    },
    settings: Settings {
        folder: ".codex",
        moved_by: Some(("CODEX_HOME", "")),
        file: "hooks.json",
        allows_comments: false,
        versioned: false,
        // Codex warns about more than 3 s on SessionEnd and Interrupt.
        entry: r#"{"hooks":[{"type":"command","command":COMMAND,"timeout":3}]}"#,
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PermissionRequest",
            "PostToolUse",
            "SubagentStop",
            "Stop",
            "Interrupt",
            "SessionEnd",
        ],
        strictness: None,
        hook_name: None,
        matchers: &[],
        problems: crate::switches::codex::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match event {
        _ if payload.word("type") == "agent-turn-complete" => Step::IDLE,
        "SessionStart" if payload.word("source") != "compact" => Step::Start,
        "UserPromptSubmit" => Step::Prompt,
        "PreToolUse" | "PermissionRequest" if payload.word("tool_name") == "request_user_input" => {
            Step::ask(payload, ANSWER)
        }
        "PreToolUse" => Step::ToolStart,
        "PermissionRequest" => Step::approve(payload),
        "PostToolUse" => Step::tool_end(payload),
        "SubagentStop" => Step::SubagentStop { busy: None },
        "Stop" | "Interrupt" => Step::IDLE,
        "SessionEnd" => Step::End,
        _ => return None,
    })
}

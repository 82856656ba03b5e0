//! GitHub Copilot CLI, in its camelCase and its PascalCase dialect.

use presence_core::{__private::json::Kind, Harness};

use crate::{
    adapter::{Adapter, Program, Settings},
    payload::Payload,
    step::Step,
};

pub static ADAPTER: Adapter = Adapter {
    name: "copilot",
    harness: Harness::Copilot,
    // It also runs Claude Code's hooks, and then only the timestamp gives it away.
    sent: |payload, named| {
        payload.has("sessionId")
            || named == "claude-code" && payload.has("timestamp") && !payload.has("prompt_id")
    },
    session_keys: &["sessionId", "session_id"],
    step,
    reply: "",
    program: Program {
        name: "copilot",
        server_arguments: &["--acp", "--server", "--headless"],
        pid_variable: None,
    },
    settings: Settings {
        folder: ".copilot",
        moved_by: Some(("COPILOT_HOME", "")),
        file: "hooks/presence.json",
        allows_comments: false,
        versioned: true,
        entry: r#"{"type":"command","bash":COMMAND,"timeoutSec":5}"#,
        events: &[
            "sessionStart",
            "userPromptSubmitted",
            "preToolUse",
            "postToolUse",
            "postToolUseFailure",
            "notification",
            "agentStop",
            "errorOccurred",
            "sessionEnd",
        ],
        strictness: None,
        hook_name: None,
        // A plan's review fires no notification. Any failure of this hook denies its tool.
        matchers: &[("preToolUse", "exit_plan_mode")],
        problems: crate::switches::copilot::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    let recoverable = payload.get("recoverable").is_some_and(|it| *it.kind() == Kind::Bool(true));
    Some(match event {
        "sessionStart" | "SessionStart" => Step::Start,
        "userPromptSubmitted" | "UserPromptSubmit" => Step::Prompt,
        "preToolUse" | "PreToolUse" => Step::ToolStart,
        "postToolUse" | "PostToolUse" | "postToolUseFailure" | "PostToolUseFailure" => {
            Step::tool_end(payload)
        }
        // Not permissionRequest, which comes before the rules that may allow the tool.
        "notification" | "Notification" => Step::remind(payload)?,
        "agentStop" | "Stop" => Step::IDLE,
        "errorOccurred" | "ErrorOccurred" if !recoverable => {
            Step::Fail("The turn failed".into(), None)
        }
        "sessionEnd" | "SessionEnd" => Step::End,
        _ => return None,
    })
}

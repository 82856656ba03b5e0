//! Gemini CLI.

use presence_core::Harness;

use crate::{
    adapter::{Adapter, Program, Settings},
    payload::Payload,
    step::Step,
};

pub static ADAPTER: Adapter = Adapter {
    name: "gemini",
    harness: Harness::Other,
    sent: |payload, named| match payload.word("hook_event_name") {
        "BeforeAgent" | "BeforeTool" | "AfterTool" | "AfterAgent" => true,
        // Copilot stamps these with a time too, but names no transcript.
        "SessionStart" | "SessionEnd" => {
            named != "copilot" && payload.has("timestamp") && payload.has("transcript_path")
        }
        _ => payload.word("notification_type") == "ToolPermission",
    },
    session_keys: &["session_id"],
    step,
    reply: "",
    program: Program {
        name: "gemini",
        server_arguments: &["--acp", "--experimental-acp"],
        pid_variable: None,
    },
    settings: Settings {
        folder: ".gemini",
        moved_by: Some(("GEMINI_CLI_HOME", ".gemini")),
        file: "settings.json",
        allows_comments: true,
        versioned: false,
        // Milliseconds.
        entry: r#"{"hooks":[{"type":"command","command":COMMAND,"timeout":5000}]}"#,
        events: &[
            "SessionStart",
            "BeforeAgent",
            "BeforeTool",
            "AfterTool",
            "Notification",
            "AfterAgent",
            "SessionEnd",
        ],
        strictness: None,
        hook_name: Some("presence"),
        matchers: &[],
        problems: crate::switches::gemini::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match event {
        "SessionStart" => Step::Start,
        "BeforeAgent" => Step::Prompt,
        "BeforeTool" => Step::ToolStart,
        "AfterTool" => Step::tool_end(payload),
        "Notification" => Step::remind(payload)?,
        "AfterAgent" => Step::IDLE,
        "SessionEnd" => Step::End,
        _ => return None,
    })
}

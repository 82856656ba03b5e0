//! Claude Code.

use presence_core::Harness;

use crate::{
    adapter::{Adapter, Program, Settings},
    payload::Payload,
    step::{ANSWER, Step, ToolCall, need},
    version::{Strictness, Version},
};

pub static ADAPTER: Adapter = Adapter {
    name: "claude-code",
    harness: Harness::ClaudeCode,
    sent: |payload, named| {
        let like_codex = payload.has("permission_mode") && !payload.has("timestamp");
        payload.has("prompt_id") || like_codex && named != "codex"
    },
    session_keys: &["session_id"],
    step,
    reply: "",
    program: Program {
        name: "claude",
        server_arguments: &["serve"],
        pid_variable: Some("CLAUDE_PID"),
    },
    settings: Settings {
        folder: ".claude",
        moved_by: Some(("CLAUDE_CONFIG_DIR", "")),
        file: "settings.json",
        allows_comments: false,
        versioned: false,
        entry: r#"{"hooks":[{"type":"command","command":COMMAND,"timeout":5}]}"#,
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PermissionRequest",
            "PermissionDenied",
            "PostToolUse",
            "PostToolUseFailure",
            "Elicitation",
            "ElicitationResult",
            "Notification",
            "SubagentStop",
            "Stop",
            "StopFailure",
            "SessionEnd",
        ],
        strictness: Some(Strictness {
            since: &[
                ("Stop", Version(1, 0, 31)),
                ("SubagentStop", Version(1, 0, 41)),
                ("UserPromptSubmit", Version(1, 0, 53)),
                ("SessionStart", Version(1, 0, 62)),
                ("SessionEnd", Version(1, 0, 85)),
                ("PermissionRequest", Version(2, 0, 45)),
                ("PostToolUseFailure", Version(2, 0, 56)),
                ("Elicitation", Version(2, 1, 63)),
                ("ElicitationResult", Version(2, 1, 63)),
                ("StopFailure", Version(2, 1, 78)),
                ("PermissionDenied", Version(2, 1, 88)),
            ],
            // The oldest that tells when a request opens and when its tool has failed.
            assumed: Version(2, 0, 56),
            off_path: &[".claude/local/claude", ".local/bin/claude"],
        }),
        hook_name: None,
        matchers: &[],
        problems: crate::switches::claude_code::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    let server = payload.text(&["mcp_server_name"]);
    let elicitation =
        || ToolCall { tool: None, subject: Some(server.unwrap_or_default().into()), hash: None };
    Some(match (event, payload.word("tool_name")) {
        ("SessionStart", _) if payload.word("source") != "compact" => Step::Start,
        ("UserPromptSubmit", _) => Step::Prompt,
        ("PreToolUse" | "PermissionRequest", "AskUserQuestion") => Step::ask(payload, ANSWER),
        ("PreToolUse" | "PermissionRequest", "ExitPlanMode") => {
            Step::ask(payload, "Approve the plan")
        }
        ("PreToolUse", _) => Step::ToolStart,
        ("PermissionRequest", _) => Step::approve(payload),
        ("PostToolUse" | "PostToolUseFailure" | "PermissionDenied", _) => Step::tool_end(payload),
        ("Elicitation", _) => {
            let action = format!("{ANSWER} from {}", server.unwrap_or("an MCP server"));
            Step::Ask(elicitation(), need(payload, &action))
        }
        ("ElicitationResult", _) => Step::ToolEnd(elicitation()),
        ("Notification", _) if payload.word("notification_type") == "idle_prompt" => {
            Step::Stop { busy: None }
        }
        ("Notification", _) => Step::remind(payload)?,
        ("Stop", _) => Step::Stop { busy: busy(payload).or(Some(false)) },
        ("SubagentStop", _) => Step::SubagentStop { busy: busy(payload) },
        ("StopFailure", _) => failure(payload),
        ("SessionEnd", _) => Step::End,
        _ => return None,
    })
}

/// Whether another agent works in the background. A shell does not count: it may be a dev server.
fn busy(payload: &Payload) -> Option<bool> {
    Some(payload.get("background_tasks")?.items().any(|task| {
        let word = |key| task.get(key).and_then(|value| value.as_str());
        matches!(word("type"), Some("subagent" | "workflow"))
            && !matches!(word("status"), Some("completed" | "failed" | "killed" | "stopped"))
            && word("id").is_none_or(|id| id != payload.word("agent_id"))
    }))
}

fn failure(payload: &Payload) -> Step {
    let (why, action) = match payload.word("error") {
        "authentication_failed" => ("Authentication failed", Some("Log in again")),
        "oauth_org_not_allowed" => {
            ("The organisation is not allowed", Some("Log in with an allowed organisation"))
        }
        "billing_error" => ("Billing error", Some("Check the account's billing")),
        "rate_limit" => ("Rate limit reached", None),
        "overloaded" => ("The API is overloaded", None),
        _ => ("The API call failed", None),
    };
    Step::Fail(why.into(), action.map(|action| need(payload, action)))
}

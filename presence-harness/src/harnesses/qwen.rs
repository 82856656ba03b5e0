//! Qwen Code. Its hooks have Claude Code's names, and not all of their meanings.

use presence_core::{__private::one_line, Harness};

use crate::{
    adapter::{Adapter, Program, has_any},
    payload::Payload,
    reading::tail::word,
    settings::{Form, Hooks, Settings, WindowsShell},
    step::{ANSWER, Failure, PLAN, Step, Told},
};

pub static ADAPTER: Adapter = Adapter {
    name: "qwen",
    harness: Harness::Other,
    // Its payloads have members of Claude Code's, Copilot's and Gemini's, and no other runs its hooks.
    sent: |payload, named| named == "qwen" || super::is_kept_in(payload, ".qwen"),
    session_keys: &["session_id"],
    step,
    refine,
    evidence: None,
    tells_every_stop: true,
    titles: &[],
    reply: "",
    program: Program {
        name: "qwen",
        package: Some("/qwen-code/"),
        server_arguments: &["--acp", "--experimental-acp", "serve"],
        pid_variable: None,
        is_unattended: |words, _| has_any(words, &["-p", "--prompt"]),
        shared_server: None,
    },
    settings: Settings {
        folder: ".qwen",
        moved_by: Some(("QWEN_HOME", "")),
        file: "settings.json",
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PermissionRequest",
            "PreToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
            "Notification",
            "SubagentStart",
            "SubagentStop",
            "Stop",
            "StopFailure",
            "SessionEnd",
        ],
        form: Form::Hooks(Hooks {
            allows_comments: true,
            versioned: false,
            entry: r#"{"hooks":[{"type":"command","command":COMMAND,"timeout":5}]}"#,
            powershell_entry: Some(
                r#"{"hooks":[{"type":"command","shell":"powershell","command":COMMAND,"timeout":5}]}"#,
            ),
            windows_shell: WindowsShell::PowerShell,
            strictness: None,
            hook_name: Some("presence"),
            matchers: &[("PostToolUseFailure", "agent")],
        }),
        problems: crate::switches::qwen::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match (event, payload.word("tool_name")) {
        ("SessionStart", _) if payload.word("source") != "compact" => Step::Start,
        // It also comes, with no prompt, after each batch of tools.
        ("UserPromptSubmit", _) if payload.word("prompt").is_empty() => Step::ToolStart,
        ("UserPromptSubmit", _) => Step::prompt(payload, "<task-notification>"),
        ("SubagentStart", _) => Step::ToolStart,
        ("PermissionRequest", "ask_user_question") => Step::ask(payload, ANSWER),
        ("PermissionRequest", "exit_plan_mode") => Step::ask(payload, PLAN),
        ("PermissionRequest", _) => Step::approve(payload),
        // It comes after the approval.
        ("PreToolUse", _) => Step::tool_end(payload),
        ("PostToolBatch", _) => Step::Settled,
        // It comes at every return to the prompt, also after Esc or a refusal.
        ("Notification", _) if payload.word("notification_type") == "idle_prompt" => Step::IDLE,
        ("Stop", _) => Step::IDLE,
        ("SubagentStop", _) | ("PostToolUseFailure", "agent") => Step::SubagentStop { busy: None },
        ("StopFailure", _) => failure(payload).step(payload),
        ("SessionEnd", _) => Step::End,
        _ => return None,
    })
}

fn refine(Told { happening, .. }: &mut Told, payload: &Payload) -> bool {
    // After a turn that finished, `Stop` has come first.
    happening.is_interruption = payload.word("notification_type") == "idle_prompt";
    happening.running = payload.get("background_tasks").map(|tasks| {
        let running = tasks.items().filter(|&task| word(task, &["status"]) == "running");
        running.map(|task| one_line(word(task, &["id"]))).collect()
    });
    // A subagent that Esc stops sends nothing, but its id is made of its kind and this call's.
    if let Some(input) = payload.get("tool_input")
        && matches!(happening.step, Step::SubagentStop { .. })
    {
        let kind = input.get("subagent_type").and_then(|it| it.as_str());
        let (kind, call) = (kind.unwrap_or("general-purpose"), payload.word("tool_call_id"));
        happening.subagent = Some(one_line(&format!("{kind}-{call}")));
    }
    true
}

fn failure(payload: &Payload) -> Failure {
    match payload.word("error") {
        "authentication_failed" => Failure::LOGIN,
        "billing_error" => Failure::BILLING,
        "rate_limit" => Failure::RATE_LIMIT,
        "loop_detected" => Failure::because("The agent was going in circles"),
        _ => Failure::OTHER,
    }
}

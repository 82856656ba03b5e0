//! Gemini CLI.

use std::path::Path;

use memchr::memmem::Finder;
use presence_core::{__private::json::Value, Harness};

use crate::{
    adapter::{Adapter, Approval, Evidence, Program, has_any},
    payload::Payload,
    reading::{
        tail::{Question, Tail, time_of, word},
        verdict::{Reading, Turn},
    },
    settings::{Form, Hooks, Settings, WindowsShell},
    step::{ANSWER, APPROVE, Failure, PLAN, Step, ToolCall, need, subject},
};

pub static ADAPTER: Adapter = Adapter {
    name: "gemini",
    harness: Harness::Other,
    sent: |payload, named| match payload.word("hook_event_name") {
        "BeforeAgent" | "BeforeTool" | "AfterTool" | "AfterAgent" | "PreCompress" => true,
        // Copilot stamps these with a time too, but names no transcript.
        "SessionStart" | "SessionEnd" => {
            named != "copilot" && payload.has("timestamp") && payload.has("transcript_path")
        }
        _ => payload.word("notification_type") == "ToolPermission",
    },
    session_keys: &["session_id"],
    step,
    refine: |_, _| true,
    evidence: Some(Evidence {
        file: |leads, _| leads.transcript.map(Path::to_owned),
        read,
        is_status: false,
        lists_dialogs: false,
        approval: Some(Approval::Child {
            mark: "shopt -u promptvars",
            between: (" EXIT\n", "\n)\n"),
        }),
        claim: None,
    }),
    tells_every_stop: false,
    titles: &[],
    reply: "",
    program: Program {
        name: "gemini",
        package: Some("/gemini-cli/"),
        server_arguments: &["--acp", "--experimental-acp"],
        pid_variable: None,
        is_unattended: |words, _| has_any(words, &["-p", "--prompt"]),
        shared_server: None,
    },
    settings: Settings {
        folder: ".gemini",
        moved_by: Some(("GEMINI_CLI_HOME", ".gemini")),
        file: "settings.json",
        events: &[
            "SessionStart",
            "BeforeAgent",
            "BeforeTool",
            "AfterTool",
            "Notification",
            "PreCompress",
            "AfterAgent",
            "SessionEnd",
        ],
        form: Form::Hooks(Hooks {
            allows_comments: true,
            versioned: false,
            // Milliseconds.
            entry: r#"{"hooks":[{"type":"command","command":COMMAND,"timeout":5000}]}"#,
            powershell_entry: None,
            windows_shell: WindowsShell::PowerShell,
            strictness: None,
            hook_name: Some("presence"),
            matchers: &[],
        }),
        problems: crate::switches::gemini::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match event {
        "SessionStart" => Step::Start,
        "BeforeAgent" => Step::Prompt,
        // A subagent's events look like the main agent's, so subagents are counted.
        "BeforeTool" if payload.word("tool_name") == "invoke_agent" => {
            Step::Call(ToolCall::of(payload))
        }
        "BeforeTool" => Step::ToolStart,
        // It comes before each request to the model, and so after a refusal.
        "PreCompress" if payload.word("trigger") != "manual" => Step::Settled,
        "AfterTool" => Step::tool_end(payload),
        "Notification" if payload.word("notification_type") == "ToolPermission" => ask(payload),
        "Notification" => Step::remind(payload)?,
        "AfterAgent" => Step::IDLE,
        "SessionEnd" => Step::End,
        _ => return None,
    })
}

/// It names no tool, and comes for each request once the one before has been answered.
fn ask(payload: &Payload) -> Step {
    let details = payload.get("details");
    let (action, subject) = match details.map(|details| word(details, &["type"])) {
        Some("ask_user") => (ANSWER, None),
        Some("exit_plan_mode") => (PLAN, None),
        Some("exec") => (APPROVE, details.and_then(subject)),
        _ => (APPROVE, None),
    };
    Step::Ask(ToolCall { subject, follows: true, ..ToolCall::default() }, need(payload, action))
}

/// The last prompt, cancellation or error in a transcript. Lines that rewrite earlier ones follow.
fn read(tail: &Tail<'_>, question: &Question<'_>) -> Reading {
    if let Some(doubt) = tail.doubt(is_known) {
        return doubt;
    }
    let words = ["\"user\"", "\"info\"", "\"error\""].map(Finder::new);
    for line in tail.lines().filter(|line| line.has_any(&words)) {
        let Some(json) = line.parse() else { return Reading::Strange };
        let line = json.root();
        let (Some(at), Some(content)) = (time_of(line), line.get("content")) else { continue };
        let turn = match (word(line, &["type"]), content.as_str().unwrap_or_default()) {
            ("user", _) if content.items().any(|part| part.get("text").is_some()) => Turn::GoesOn,
            ("info", "Request cancelled.") => Turn::Cut,
            ("error", text) if text.starts_with("[API Error") => Turn::Failed(failure(text)),
            _ => continue,
        };
        return Reading::Said(tail.verdict(Some((turn, at))));
    }
    tail.unmarked(question.since)
}

fn is_known(line: Value<'_>) -> bool {
    let is_edit = line.members().any(|(key, _)| key.as_str().is_some_and(|it| it.starts_with('$')));
    let is_message =
        matches!(word(line, &["type"]), "user" | "gemini" | "info" | "warning" | "error");
    is_edit || is_message && time_of(line).is_some() || line.get("sessionId").is_some()
}

fn failure(text: &str) -> Failure {
    let code = text.split_once("\"code\":").map(|(_, rest)| rest.trim_start());
    Failure::of(code.and_then(|code| code.get(..3)?.parse().ok()))
}

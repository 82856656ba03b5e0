//! Claude Code.

use std::path::PathBuf;

use presence_core::{
    __private::{
        json::{Json, Value},
        one_line,
    },
    Harness,
};

use crate::{
    adapter::{Adapter, Claim, Evidence, Leads, Program, Title, Variables, has_any},
    payload::Payload,
    reading::{
        tail::{Question, Tail, last_with, member, number, word},
        verdict::{Reading, Trouble, Turn, Verdict},
    },
    settings::{Form, Hooks, Settings, WindowsShell},
    step::{ANSWER, APPROVE, Failure, PLAN, Step, Told, ToolCall, need},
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
    refine,
    evidence: Some(Evidence {
        file: |leads, pid| status_file(leads, pid?),
        read,
        is_status: true,
        lists_dialogs: false,
        approval: None,
        claim: Some(Claim::Named(status_file)),
    }),
    tells_every_stop: false,
    titles: &[
        Title { file: |status, _| Some(status.into()), most: 8 << 10, read: title_in_status },
        // The status goes with its process, and the transcript stays.
        Title {
            file: |_, transcript| Some(transcript?.into()),
            most: 64 << 10,
            read: title_in_transcript,
        },
    ],
    reply: "",
    program: Program {
        name: "claude",
        package: Some("/@anthropic-ai/claude-code/"),
        server_arguments: &["serve"],
        pid_variable: Some("CLAUDE_PID"),
        is_unattended,
        shared_server: None,
    },
    settings: Settings {
        folder: ".claude",
        moved_by: Some(("CLAUDE_CONFIG_DIR", "")),
        file: "settings.json",
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PermissionRequest",
            "PermissionDenied",
            "PostToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
            "PreCompact",
            "PostCompact",
            "Elicitation",
            "ElicitationResult",
            "Notification",
            "SubagentStart",
            "SubagentStop",
            "Stop",
            "StopFailure",
            "SessionEnd",
        ],
        form: Form::Hooks(Hooks {
            allows_comments: false,
            versioned: false,
            entry: r#"{"hooks":[{"type":"command","command":COMMAND,"timeout":5}]}"#,
            powershell_entry: Some(
                r#"{"hooks":[{"type":"command","shell":"powershell","command":COMMAND,"timeout":5}]}"#,
            ),
            windows_shell: WindowsShell::GitBash { variable: "CLAUDE_CODE_GIT_BASH_PATH" },
            strictness: Some(Strictness {
                since: &[
                    ("Stop", Version(1, 0, 31)),
                    ("SubagentStop", Version(1, 0, 41)),
                    ("UserPromptSubmit", Version(1, 0, 53)),
                    ("SessionStart", Version(1, 0, 62)),
                    ("SessionEnd", Version(1, 0, 85)),
                    ("SubagentStart", Version(2, 0, 45)),
                    ("PermissionRequest", Version(2, 0, 45)),
                    ("PostToolUseFailure", Version(2, 0, 56)),
                    ("Elicitation", Version(2, 1, 63)),
                    ("ElicitationResult", Version(2, 1, 63)),
                    // It is older, but alone it would leave a session `working`.
                    ("PreCompact", Version(2, 1, 76)),
                    ("PostCompact", Version(2, 1, 76)),
                    ("StopFailure", Version(2, 1, 78)),
                    ("PermissionDenied", Version(2, 1, 88)),
                    ("PostToolBatch", Version(2, 1, 118)),
                ],
                // The oldest that tells when a request opens and when its tool has failed.
                assumed: Version(2, 0, 56),
                off_path: &[".claude/local/claude", ".local/bin/claude"],
            }),
            hook_name: None,
            matchers: &[],
        }),
        problems: crate::switches::claude_code::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    let server = payload.text(&["mcp_server_name"]);
    let elicitation =
        || ToolCall { subject: Some(server.unwrap_or_default().into()), ..ToolCall::default() };
    Some(match (event, payload.word("tool_name")) {
        ("SessionStart", _) if payload.word("source") != "compact" => Step::Start,
        ("UserPromptSubmit", _) => Step::prompt(payload, "<task-notification>"),
        ("PreToolUse" | "PermissionRequest", "AskUserQuestion") => Step::ask(payload, ANSWER),
        ("PreToolUse" | "PermissionRequest", "ExitPlanMode") => Step::ask(payload, PLAN),
        ("PreToolUse" | "SubagentStart" | "PreCompact", _) => Step::ToolStart,
        // An automatic compaction is part of a turn.
        ("PostCompact", _) if payload.word("trigger") == "manual" => Step::Stop { busy: None },
        ("PostToolBatch", _) => Step::Settled,
        ("PostToolUseFailure", _) if payload.is_true("is_interrupt") => Step::Settled,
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
        ("StopFailure", _) => failure(payload).step(payload),
        ("SessionEnd", _) => Step::End,
        _ => return None,
    })
}

/// Whether another agent works in the background. A shell does not count: it may be a dev server.
fn busy(payload: &Payload) -> Option<bool> {
    Some(payload.get("background_tasks")?.items().any(|task| {
        matches!(word(task, &["type"]), "subagent" | "workflow")
            && is_running(task)
            && payload.text(&["agent_id"]) != Some(word(task, &["id"]))
    }))
}

fn failure(payload: &Payload) -> Failure {
    match payload.word("error") {
        "authentication_failed" => Failure::LOGIN,
        "oauth_org_not_allowed" => Failure {
            why: "The organisation is not allowed",
            action: Some("Log in with an allowed organisation"),
        },
        "billing_error" => Failure::BILLING,
        "rate_limit" => Failure::RATE_LIMIT,
        "overloaded" => Failure::because("The API is overloaded"),
        _ => Failure::OTHER,
    }
}

/// A subagent that the person stops sends no event, but the next list of tasks lacks it.
fn refine(told: &mut Told, payload: &Payload) -> bool {
    let Some(tasks) = payload.get("background_tasks") else { return true };
    // A workflow's agents are not listed, and other kinds of task may have agents too.
    if tasks.items().all(|task| matches!(word(task, &["type"]), "subagent" | "shell")) {
        let running = tasks.items().filter(|&task| is_running(task));
        told.happening.running = Some(running.map(|task| one_line(word(task, &["id"]))).collect());
    }
    true
}

fn is_running(task: Value<'_>) -> bool {
    !matches!(word(task, &["status"]), "completed" | "failed" | "killed" | "stopped")
}

/// `-p` refuses by itself, unless the program that runs it takes the requests. Nobody attends
/// `--bg` either, but a person can attach to it.
fn is_unattended(words: &[String], variable: &Variables<'_>) -> bool {
    let prints = has_any(words, &["-p", "--print"])
        || variable("CLAUDE_CODE_SESSION_ATTENDED").as_deref() == Some("0")
            && variable("CLAUDE_CODE_ENTRYPOINT").is_none_or(|entry| entry == "sdk-cli");
    prints && !has_any(words, &["--permission-prompt-tool", "--input-format"])
}

/// `sessions/PID.json`, beside the `projects` that holds the transcripts.
fn status_file(leads: &Leads<'_>, pid: u32) -> Option<PathBuf> {
    let projects = leads.transcript?.ancestors().skip(1).find(|it| it.ends_with("projects"))?;
    Some(projects.with_file_name("sessions").join(format!("{pid}.json")))
}

/// A name that is `derived` is only the folder's.
fn title_in_status(bytes: &[u8], session: &str) -> Option<String> {
    let json = Json::parse(bytes, usize::MAX).ok()?;
    let file = json.root();
    let is_title =
        word(file, &["sessionId"]) == session && word(file, &["nameSource"]) != "derived";
    member(file, &["name"])?.as_str().filter(|_| is_title).map(str::to_owned)
}

fn title_in_transcript(bytes: &[u8], _: &str) -> Option<String> {
    let title = |key: &str| last_with(bytes, &format!("\"{key}\""), |line| line.get(key)?.as_str());
    title("customTitle").or_else(|| title("aiTitle"))
}

fn read(tail: &Tail<'_>, question: &Question<'_>) -> Reading {
    if !tail.is_whole {
        return Reading::SoFar(Err(Trouble::Strange));
    }
    let nothing = tail.verdict(None);
    let Ok(json) = Json::parse(tail.bytes, usize::MAX) else { return Reading::Strange };
    let file = json.root();
    match (word(file, &["sessionId"]), member(file, &["status"])) {
        ("", _) => return Reading::Strange,
        // It has no status just after the start, and is another session's after `/clear`.
        (id, status) if id != question.session || status.is_none() => {
            return Reading::Said(nothing);
        }
        _ => {}
    }
    let Some(at) = file.get("statusUpdatedAt").and_then(number) else { return Reading::Strange };
    let asking = |action| Verdict { asking: Some((action, at)), asked_at: at, ..nothing.clone() };
    let not_asking = |turn| Verdict { answered_at: Some(at), ..tail.verdict(Some((turn, at))) };
    Reading::Said(match (word(file, &["status"]), word(file, &["waitingFor"])) {
        ("busy", _) => not_asking(Turn::Began),
        // A turn that finishes says so by a hook first.
        ("idle" | "shell", _) => not_asking(Turn::Cut),
        ("waiting", "permission prompt") => asking(APPROVE),
        ("waiting", "input needed") => asking(ANSWER),
        // A menu that the person opened, such as `/model`.
        ("waiting", "dialog open") => nothing,
        ("waiting", _) => asking("Answer a request"),
        _ => return Reading::Strange,
    })
}

//! OpenAI Codex CLI: its hooks, and its older `notify` program.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use presence_core::{
    __private::{json::Value, one_line},
    Harness,
};

use crate::{
    adapter::{Adapter, Approval, Claim, Evidence, Leads, Program, SharedServer, Title, has_any},
    payload::Payload,
    reading::{
        tail::{Line, Question, Tail, last_with, member, number, time_of, word},
        verdict::{Reading, Turn},
    },
    settings::{Form, Hooks, Settings, WindowsShell},
    step::{ANSWER, Failure, Step, Told, ToolCall},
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
    refine,
    evidence: Some(Evidence {
        file: |leads, _| leads.transcript.map(Path::to_owned),
        read,
        is_status: false,
        lists_dialogs: false,
        approval: Some(Approval::Variable("CODEX_TOOL_CALL_ID")),
        claim: Some(Claim::Locked(lock_file)),
    }),
    tells_every_stop: false,
    titles: &[Title {
        file: |rollout, _| beside_sessions(rollout, "session_index.jsonl"),
        most: 512 << 10,
        read: |index, session| {
            last_with(index, session, |line| {
                line.get("thread_name").filter(|_| word(line, &["id"]) == session)?.as_str()
            })
        },
    }],
    reply: "",
    program: Program {
        name: "codex",
        package: Some("/@openai/codex/"),
        server_arguments: &["app-server", "mcp-server", "exec-server"],
        pid_variable: None,
        is_unattended: |words, _| has_any(words, &["exec"]),
        shared_server: Some(SharedServer {
            arguments: &["--managed-daemon"],
            apart: &["--no-daemon", "exec"],
            elsewhere: &["-C", "--cd", "resume", "fork", "--worktree"],
        }),
    },
    settings: Settings {
        folder: ".codex",
        moved_by: Some(("CODEX_HOME", "")),
        file: "hooks.json",
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PermissionRequest",
            "PostToolUse",
            "PreCompact",
            "PostCompact",
            "SubagentStart",
            "SubagentStop",
            "Stop",
            "Interrupt",
            "SessionEnd",
        ],
        form: Form::Hooks(Hooks {
            allows_comments: false,
            versioned: false,
            // Codex warns about more than 3 s on SessionEnd and Interrupt.
            entry: r#"{"hooks":[{"type":"command","command":COMMAND,"timeout":3}]}"#,
            powershell_entry: None,
            windows_shell: WindowsShell::PowerShell,
            strictness: None,
            hook_name: None,
            matchers: &[],
        }),
        problems: crate::switches::codex::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    let tool = payload.word("tool_name");
    let call =
        || ToolCall { id: payload.text(&["tool_use_id"]).map(one_line), ..ToolCall::of(payload) };
    Some(match event {
        _ if payload.word("type") == "agent-turn-complete" => Step::IDLE,
        "SessionStart" if payload.word("source") != "compact" => Step::Start,
        "UserPromptSubmit" => Step::Prompt,
        "PreToolUse" | "PermissionRequest" if tool.starts_with("request_user_input") => {
            Step::ask(payload, ANSWER)
        }
        // Its result comes at once, while the question stays open.
        "PostToolUse" if tool == "request_user_input_async" => Step::ToolStart,
        // A request has no id, so this one is kept to know when its call runs or ends.
        "PreToolUse" if payload.has("tool_use_id") => Step::Call(call()),
        "PreToolUse" | "SubagentStart" | "PreCompact" => Step::ToolStart,
        "PostCompact" if payload.word("trigger") == "manual" => Step::IDLE,
        "PermissionRequest" => Step::approve(payload),
        "PostToolUse" => Step::ToolEnd(call()),
        "SubagentStop" => Step::SubagentStop { busy: None },
        "Stop" | "Interrupt" => Step::IDLE,
        "SessionEnd" => Step::End,
        _ => return None,
    })
}

fn refine(told: &mut Told, payload: &Payload) -> bool {
    let source =
        if matches!(told.happening.step, Step::Start) { payload.word("source") } else { "" };
    told.is_fresh = matches!(source, "startup" | "clear");
    told.happening.replaces = source == "clear";
    told.happening.is_interruption = payload.word("hook_event_name") == "Interrupt";
    true
}

fn lock_file(leads: &Leads<'_>) -> Option<PathBuf> {
    Some(
        beside_sessions(leads.transcript?, "thread-writer-locks")?
            .join(format!("{}.lock", leads.session)),
    )
}

fn beside_sessions(rollout: &Path, name: &str) -> Option<PathBuf> {
    Some(rollout.ancestors().skip(1).find(|it| it.ends_with("sessions"))?.with_file_name(name))
}

fn read(tail: &Tail<'_>, question: &Question<'_>) -> Reading {
    let mut reading = last_turn(tail, question);
    if let Reading::Said(verdict) | Reading::SoFar(Ok(verdict)) = &mut reading
        && question.has_dialog
    {
        let words = [Finder::new("\"item_completed\"")];
        let ended = |line: Line<'_>| {
            let json = line.parse()?;
            Some((one_line(word(json.root(), &["payload", "item", "id"])), time_of(json.root())?))
        };
        verdict.finished.extend(tail.lines().filter(|line| line.has_any(&words)).filter_map(ended));
    }
    reading
}

/// The last start or end of a turn in a rollout.
fn last_turn(tail: &Tail<'_>, question: &Question<'_>) -> Reading {
    if let Some(doubt) = tail.doubt(|line| time_of(line).is_some() && line.get("payload").is_some())
    {
        return doubt;
    }
    let words =
        ["\"task_started\"", "\"task_complete\"", "\"turn_aborted\"", "\"Plan\""].map(Finder::new);
    let said = |turn, at| Reading::Said(tail.verdict(Some((turn, at))));
    // The end of a turn, while its lines are searched for a plan.
    let mut end = None;
    for line in tail.lines().filter(|line| line.has_any(&words)) {
        let Some(json) = line.parse() else { return Reading::Strange };
        let line = json.root();
        let (Some(at), Some(event)) = (time_of(line), line.get("payload")) else { continue };
        match (word(line, &["type"]), word(event, &["type"]), end) {
            ("event_msg", "item_completed", Some(end))
                if word(event, &["item", "type"]) == "Plan" =>
            {
                return said(Turn::Planned, end);
            }
            ("event_msg", "task_started" | "task_complete" | "turn_aborted", Some(end)) => {
                return said(Turn::Over, end);
            }
            ("event_msg", "task_started", None) => return said(Turn::Began, at),
            ("event_msg", "turn_aborted", None) => return said(Turn::Cut, at),
            ("event_msg", "task_complete", None) => match member(event, &["error"]) {
                Some(error) => return said(Turn::Failed(failure(error)), at),
                None => end = Some(at),
            },
            _ => {}
        }
    }
    let Some(end) = end else { return tail.unmarked(question.since) };
    // A plan is followed only by the message that holds it.
    let is_sure = tail.reaches(question.since) || tail.bytes.len() >= PLAN_TO_END_BYTES;
    let verdict = tail.verdict(Some((Turn::Over, end)));
    if is_sure { Reading::Said(verdict) } else { Reading::SoFar(Ok(verdict)) }
}

const PLAN_TO_END_BYTES: usize = 64 << 10;

fn failure(error: Value<'_>) -> Failure {
    let Some(kind) = member(error, &["codex_error_info"]) else { return Failure::OTHER };
    match kind.as_str() {
        Some("unauthorized") => Failure::LOGIN,
        Some("usage_limit_exceeded" | "rate_limit_exceeded") => Failure::RATE_LIMIT,
        _ => Failure::of(kind.members().find_map(|(_, it)| number(it.get("http_status_code")?))),
    }
}

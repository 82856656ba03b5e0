//! GitHub Copilot CLI, in its camelCase and its PascalCase dialect.

use std::path::{Component, Path, PathBuf};

use memchr::memmem::Finder;
use presence_core::{
    __private::{json::Value, one_line},
    Harness,
};
use yaml_rust2::{Event, parser::Parser};

use crate::{
    adapter::{Adapter, Claim, Evidence, Leads, Program, Title, has_any},
    payload::Payload,
    reading::{
        tail::{Line, Question, Tail, member, number, time_of, word},
        verdict::{Reading, Turn, Verdict},
    },
    settings::{Form, Hooks, Settings, WindowsShell},
    step::{ANSWER, APPROVE, Failure, PLAN, Step, TOOL_KEYS, Told, need},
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
    refine,
    evidence: Some(Evidence {
        file: |leads, _| Some(state_folder(leads)?.join("events.jsonl")),
        read,
        is_status: false,
        lists_dialogs: true,
        approval: None,
        claim: Some(Claim::Named(|leads, pid| {
            Some(state_folder(leads)?.join(format!("inuse.{pid}.lock")))
        })),
    }),
    tells_every_stop: false,
    titles: &[Title {
        file: |log, _| Some(log.with_file_name("workspace.yaml")),
        most: 64 << 10,
        read: title,
    }],
    reply: "",
    program: Program {
        name: "copilot",
        package: Some("/@github/copilot/"),
        server_arguments: &["--acp", "--server", "--headless"],
        pid_variable: None,
        is_unattended: |words, _| has_any(words, &["-p", "--prompt"]),
        shared_server: None,
    },
    settings: Settings {
        folder: ".copilot",
        moved_by: Some(("COPILOT_HOME", "")),
        file: "hooks/presence.json",
        events: &[
            "sessionStart",
            "userPromptSubmitted",
            "preToolUse",
            "postToolUse",
            "postToolUseFailure",
            "notification",
            "subagentStart",
            "agentStop",
            "errorOccurred",
            "sessionEnd",
        ],
        form: Form::Hooks(Hooks {
            allows_comments: false,
            versioned: true,
            entry: r#"{"type":"command","bash":COMMAND,"timeoutSec":5}"#,
            powershell_entry: Some(r#"{"type":"command","powershell":COMMAND,"timeoutSec":5}"#),
            windows_shell: WindowsShell::PowerShell,
            strictness: None,
            hook_name: None,
            // A plan's review fires no notification. Any failure of this hook denies its tool.
            matchers: &[("preToolUse", "exit_plan_mode")],
        }),
        problems: crate::switches::copilot::problems,
    },
};

fn step(event: &str, payload: &Payload) -> Option<Step> {
    Some(match event {
        "sessionStart" | "SessionStart" => Step::Start,
        "userPromptSubmitted" | "UserPromptSubmit" => {
            Step::prompt(payload, "<system_notification>")
        }
        // No notification tells of this dialog.
        "preToolUse" | "PreToolUse" if payload.text(TOOL_KEYS) == Some("exit_plan_mode") => {
            Step::Remind(need(payload, PLAN))
        }
        "preToolUse" | "PreToolUse" | "subagentStart" => Step::ToolStart,
        "postToolUse" | "PostToolUse" | "postToolUseFailure" | "PostToolUseFailure" => {
            Step::tool_end(payload)
        }
        // Not permissionRequest, which comes before the rules that may allow the tool.
        "notification" | "Notification" => Step::remind(payload)?,
        "agentStop" | "Stop" => Step::IDLE,
        "errorOccurred" | "ErrorOccurred" if !payload.is_true("recoverable") => {
            Step::Fail("The turn failed".into(), None)
        }
        "sessionEnd" | "SessionEnd" => Step::End,
        _ => return None,
    })
}

/// A subagent's events carry its own id as the session's.
fn refine(told: &mut Told, payload: &Payload) -> bool {
    let Some(agent) = payload.text(&["agentId"]) else {
        // Older versions use the id of the call that started it, and name no parent.
        return !["toolu_", "tooluse_", "call_"]
            .iter()
            .any(|prefix| told.session.starts_with(prefix));
    };
    let parent = payload.text(&["parentAgentId"]).filter(|_| agent == told.session);
    if let Some(parent) = parent {
        told.session = parent.to_owned();
    }
    told.happening.subagent = Some(one_line(agent));
    true
}

/// Few payloads name the log, so its path is made of the session's id.
fn state_folder(leads: &Leads<'_>) -> Option<PathBuf> {
    let named = leads.transcript.and_then(Path::parent).filter(|it| it.ends_with(leads.session));
    let is_plain =
        Path::new(leads.session).components().eq([Component::Normal(leads.session.as_ref())]);
    let made = || Some(leads.folder.as_ref()?.join("session-state").join(leads.session));
    named.map(Path::to_owned).or_else(made).filter(|_| is_plain)
}

/// The `name` in a flat mapping that starts with the session's `id`.
fn title(bytes: &[u8], session: &str) -> Option<String> {
    let mut parser = Parser::new_from_str(str::from_utf8(bytes).ok()?);
    let mut scalar = || loop {
        match parser.next_token().ok()?.0 {
            Event::Scalar(text, ..) => return Some(text),
            Event::StreamStart | Event::DocumentStart | Event::MappingStart(..) => {}
            _ => return None,
        }
    };
    let mut members = std::iter::from_fn(|| scalar().zip(scalar()));
    members.next().filter(|(key, id)| key == "id" && id == session)?;
    members.find(|(key, _)| key == "name").map(|(_, name)| name)
}

/// The last turn, and the dialogs and subagents that have opened and closed.
fn read(tail: &Tail<'_>, question: &Question<'_>) -> Reading {
    let is_known = |line: Value<'_>| time_of(line).is_some() && line.get("data").is_some();
    if let Some(doubt) = tail.doubt(is_known) {
        return doubt;
    }
    let words = WORDS.map(Finder::new);
    let result = [Finder::new("\"tool.execution_complete\"")];
    let mut log = Log { verdict: tail.verdict(None), ..Log::default() };
    let mut has_start = tail.is_whole;
    for line in tail.lines() {
        if line.has_any(&result) {
            log.results.push(line);
        } else if line.has_any(&words) {
            let Some(json) = line.parse() else { return Reading::Strange };
            let Some(at) = time_of(json.root()) else { continue };
            if word(json.root(), &["type"]) == "session.resume" {
                has_start = true;
                break;
            }
            log.go_back(json.root(), at);
        }
    }
    let Log { mut verdict, is_prompted, paused_at, compacted_at, .. } = log;
    // The line that says whether this was the turn's end lies further back.
    let is_torn = verdict.turn.is_none() && paused_at.or(compacted_at).is_some();
    if verdict.turn.is_none() && !has_start {
        verdict.turn = Some((Turn::GoesOn, tail.written_at));
    }
    // Esc before the model's first word cuts the turn out of the file, and leaves no mark.
    verdict.may_be_undone = !is_prompted && !verdict.is_at_work();
    if verdict.asking.is_some() {
        verdict.answered_at = None;
    }
    let tail = Tail { earlier: tail.earlier.filter(|_| !is_torn), ..*tail };
    if has_start { Reading::Said(verdict) } else { tail.settle(verdict, question.since) }
}

const WORDS: [&str; 11] = [
    "\"assistant.",
    "\"permission.",
    "\"subagent.",
    "\"user.message\"",
    "\"abort\"",
    "\"session.error\"",
    "\"session.resume\"",
    "\"session.compaction_",
    "\"ask_user\"",
    "\"exit_plan_mode\"",
    "\"hookType\"",
];

/// What is known of a log that is read from its end.
#[derive(Default)]
struct Log<'a> {
    verdict: Verdict,
    /// The requests that have been answered.
    answered: Vec<String>,
    /// The results of tools, which are parsed only if a question needs its answer.
    results: Vec<Line<'a>>,
    /// The end of a call to the model, which is the turn's end if it asked for no tool.
    paused_at: Option<i64>,
    compacted_at: Option<i64>,
    /// Whether the main agent's dialogs from here back were cut off.
    is_cut_off: bool,
    /// Whether a prompt's hooks have run since the last turn.
    is_prompted: bool,
}

impl Log<'_> {
    /// Takes in the line before those that it has seen.
    fn go_back(&mut self, line: Value<'_>, at: i64) {
        let (kind, agent) = (word(line, &["type"]), word(line, &["agentId"]));
        let data = |key| word(line, &["data", key]);
        let is_open = !(agent.is_empty() && self.is_cut_off);
        let is_answered = self.answered.iter().any(|id| id == data("requestId"));
        match (kind, data("toolName")) {
            ("permission.completed", _) => {
                self.answered.push(data("requestId").to_owned());
                self.close(at);
            }
            ("permission.requested", _) if is_open && !is_answered => self.open(APPROVE, at),
            ("tool.execution_start", tool @ ("ask_user" | "exit_plan_mode")) => {
                match self.end_of(data("toolCallId")) {
                    Some(end) => self.close(end),
                    None if is_open => {
                        self.open(if tool == "ask_user" { ANSWER } else { PLAN }, at)
                    }
                    None => {}
                }
            }
            ("subagent.completed" | "subagent.failed", _) => {
                self.verdict.finished.push((one_line(agent), at));
            }
            _ if agent.is_empty() => {
                if let ("abort" | "session.error", false) = (kind, self.is_cut_off) {
                    self.is_cut_off = true;
                    self.close(at);
                }
                if self.verdict.turn.is_none() {
                    self.verdict.turn = self.turn(kind, line, at);
                }
            }
            _ => {}
        }
    }

    fn turn(&mut self, kind: &str, line: Value<'_>, at: i64) -> Option<(Turn, i64)> {
        let over = |at: i64| Some((Turn::Over, at.max(self.compacted_at.unwrap_or(at))));
        let tools = member(line, &["data", "toolRequests"]).map_or(0, |it| it.items().count());
        match (kind, self.paused_at) {
            ("abort", _) => return over(at).map(|(_, at)| (Turn::Cut, at)),
            ("session.error", _) => return Some((Turn::Failed(failure(line)), at)),
            ("assistant.message", Some(end)) if tools == 0 => return over(end),
            ("assistant.turn_start" | "user.message", _) => return Some((Turn::Began, at)),
            ("session.compaction_start", _) if self.compacted_at.is_none() => {
                return Some((Turn::Began, at));
            }
            ("session.compaction_complete", _) => _ = self.compacted_at.get_or_insert(at),
            ("assistant.message", Some(_)) => self.paused_at = None,
            ("assistant.turn_end", None) => self.paused_at = Some(at),
            ("hook.start" | "hook.end", _) => {
                self.is_prompted |= word(line, &["data", "hookType"]) == "userPromptSubmitted";
            }
            _ => {}
        }
        None
    }

    fn open(&mut self, action: &'static str, at: i64) {
        // Dialogs are shown oldest first.
        (self.verdict.asking, self.verdict.asked_at) =
            (Some((action, self.verdict.written_at)), at);
    }

    fn close(&mut self, at: i64) {
        self.verdict.answered_at = self.verdict.answered_at.max(Some(at));
    }

    fn end_of(&self, call: &str) -> Option<i64> {
        let id = [Finder::new(call)];
        self.results.iter().filter(|line| line.has_any(&id)).find_map(|line| {
            let json = line.parse()?;
            time_of(json.root()).filter(|_| word(json.root(), &["data", "toolCallId"]) == call)
        })
    }
}

fn failure(line: Value<'_>) -> Failure {
    match word(line, &["data", "errorType"]) {
        "authentication" => Failure::LOGIN,
        "rate_limit" | "quota" => Failure::RATE_LIMIT,
        _ => Failure::of(member(line, &["data", "statusCode"]).and_then(number)),
    }
}

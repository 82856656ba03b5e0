//! What a hook can mean, in words that no harness owns.

use std::borrow::Cow;

use presence_core::{
    __private::{
        Secret,
        json::{Kind, Value},
        one_line,
    },
    Need,
};
use serde::{Deserialize, Serialize};

use crate::{payload::Payload, sparse::is_default};

/// What a payload tells.
pub struct Told {
    /// The harness's id of the session.
    pub session: String,
    pub happening: Happening,
    /// Whether it is the first hook of a session that was not resumed.
    pub is_fresh: bool,
}

/// What happened, and to whom. A hook that waits in the inbox is stored so.
#[derive(Clone, Serialize, Deserialize)]
pub struct Happening {
    /// The id of the subagent that it happened in.
    pub subagent: Option<String>,
    pub step: Step,
    /// The ids of the only subagents that still run, if the payload lists them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub running: Option<Vec<String>>,
    /// Whether its session takes the place of another, which is not told to end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replaces: bool,
    /// Whether the person stopped the turn that it ends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_interruption: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Start,
    /// A person has spoken.
    Prompt,
    /// Any other sign of work, such as a compaction or a wake-up by a background task.
    ToolStart,
    /// The start of a call that matters later.
    Call(ToolCall),
    ToolEnd(ToolCall),
    /// The request about this call has been answered, which may be after its turn has ended.
    Answered(ToolCall),
    /// Every request of this agent or subagent has been answered, one way or the other.
    Settled,
    /// The person is asked about this call.
    Ask(ToolCall, Need),
    /// The person is being asked something, which an `Ask` may have told already.
    Remind(Need),
    /// The turn is over. `busy` is whether subagents work on, when the payload tells.
    Stop {
        busy: Option<bool>,
    },
    SubagentStop {
        busy: Option<bool>,
    },
    /// The turn failed, for a reason in our own words, and perhaps only the person can mend it.
    Fail(Cow<'static, str>, Option<Need>),
    End,
}

impl Step {
    pub const IDLE: Self = Self::Stop { busy: Some(false) };

    pub fn call_mut(&mut self) -> Option<&mut ToolCall> {
        match self {
            Self::Call(call) | Self::ToolEnd(call) | Self::Answered(call) | Self::Ask(call, _) => {
                Some(call)
            }
            _ => None,
        }
    }

    /// A person's prompt, unless it starts with the `tag` of a background task's wake-up.
    pub fn prompt(payload: &Payload, tag: &str) -> Self {
        match payload.word("prompt").trim_start().starts_with(tag) {
            true => Self::ToolStart,
            false => Self::Prompt,
        }
    }

    pub fn tool_end(payload: &Payload) -> Self {
        Self::ToolEnd(ToolCall::of(payload))
    }

    pub fn ask(payload: &Payload, action: &str) -> Self {
        Self::Ask(ToolCall::of(payload), need(payload, action))
    }

    /// Asks for leave to use the payload's tool.
    pub fn approve(payload: &Payload) -> Self {
        Self::Ask(ToolCall::of(payload), approval(payload))
    }

    /// What a notification means, if it is about an open dialog.
    pub fn remind(payload: &Payload) -> Option<Self> {
        let action = match payload.word("notification_type") {
            "permission_prompt" => APPROVE,
            "elicitation_dialog" | "elicitation_url_dialog" => ANSWER,
            _ => return None,
        };
        Some(Self::Remind(need(payload, action)))
    }
}

pub const ANSWER: &str = "Answer a question";
pub const APPROVE: &str = "Approve a tool";
pub const PLAN: &str = "Approve the plan";
pub const TOOL_KEYS: &[&str] = &["tool_name", "toolName"];

/// Why a turn failed, in our own words, and what only the person can do about it.
#[derive(Clone, Copy)]
pub struct Failure {
    pub why: &'static str,
    pub action: Option<&'static str>,
}

impl Failure {
    pub const LOGIN: Self = Self { why: "Authentication failed", action: Some("Log in again") };
    pub const BILLING: Self =
        Self { why: "Billing error", action: Some("Check the account's billing") };
    pub const RATE_LIMIT: Self = Self::because("Rate limit reached");
    pub const OTHER: Self = Self::because("The API call failed");

    pub const fn because(why: &'static str) -> Self {
        Self { why, action: None }
    }

    /// By the status of the HTTP response.
    pub fn of(status: Option<i64>) -> Self {
        match status {
            Some(401) => Self::LOGIN,
            Some(429) => Self::RATE_LIMIT,
            _ => Self::OTHER,
        }
    }

    pub fn need(&self) -> Option<Need> {
        self.action.map(Need::from)
    }

    pub fn step(&self, payload: &Payload) -> Step {
        Step::Fail(self.why.into(), self.action.map(|action| need(payload, action)))
    }
}

/// A need whose reason names the subagent that raised it, if one did.
pub fn need(payload: &Payload, action: &str) -> Need {
    let reason = payload.text(&["agent_id"]).map(|_| match payload.text(&["agent_type"]) {
        Some(kind) => one_line(&format!("for the subagent {kind}")),
        None => "for a subagent".into(),
    });
    Need { action: one_line(action), reason }
}

/// The need for leave to use the payload's tool.
pub fn approval(payload: &Payload) -> Need {
    need(payload, &format!("Approve {}", payload.text(TOOL_KEYS).unwrap_or("a tool")))
}

/// What tells one tool call from another, since permission requests carry no call id.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: Option<String>,
    /// The command, or what stands for it. Only its keyed hash is ever stored.
    #[serde(skip)]
    pub subject: Option<String>,
    /// That hash, once the subject itself has been left behind.
    pub hash: Option<String>,
    /// The harness's own id of it, where that is of use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Whether it is asked about only once the request before it has been answered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: bool,
}

impl ToolCall {
    pub fn of(payload: &Payload) -> Self {
        Self {
            tool: payload.text(TOOL_KEYS).map(one_line),
            subject: payload.get("tool_input").and_then(subject),
            ..Self::default()
        }
    }

    pub fn hash(&self, secret: Secret) -> Option<String> {
        self.subject.as_ref().map(|subject| secret.hash(subject)).or_else(|| self.hash.clone())
    }
}

/// The part of a tool's input that is the same in its request and in its result.
pub fn subject(input: Value<'_>) -> Option<String> {
    let main = ["command", "file_path", "notebook_path", "url"];
    if let Some(value) = main.iter().find_map(|key| input.get(key)) {
        return Some([value].into_iter().chain(value.items()).filter_map(scalar).collect());
    }
    // A harness adds a description to a request, and the person may edit a plan.
    let changes = |key: &str| matches!(key, "description" | "plan" | "planFilePath");
    let mut members: Vec<String> = input
        .members()
        .filter_map(|(key, value)| {
            let key = key.as_str().filter(|key| !changes(key))?;
            Some(format!("{key}={}", scalar(value)?))
        })
        .collect();
    members.sort_unstable();
    (!members.is_empty()).then(|| members.concat())
}

/// The subject of a call whose command is this text.
pub fn subject_of(text: &str) -> String {
    format!("{text}\0")
}

fn scalar(value: Value<'_>) -> Option<String> {
    match value.kind() {
        Kind::String(text) | Kind::Number(text) => Some(subject_of(text)),
        _ => None,
    }
}

//! How a hook moves a session's status and needs.

use presence_core::{
    __private::{Secret, one_line},
    Need, Record, Status,
    limits::MAX_NEEDS,
};
use serde::{Deserialize, Serialize};

use crate::step::{Happening, Step, ToolCall};

/// What hooks remember about a session, beside its record. It is part of the store's format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookMemory {
    /// The needs that hooks raised. Any other on the record is the agent's own.
    needs: Vec<Raised>,
    /// The status to go back to once nobody waits.
    resting: Option<Status>,
    /// Whether subagents were still at work when the turn ended.
    busy: bool,
    /// The message that a hook wrote, which a hook may therefore clear.
    message: Option<String>,
    pub commit: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Raised {
    need: Need,
    #[serde(flatten)]
    request: Request,
}

/// Who raised a need, and for which call.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Request {
    /// A subagent's id; none for the main agent.
    owner: Option<String>,
    tool: Option<String>,
    hash: Option<String>,
}

impl Request {
    fn is_settled_by(&self, ended: &Self) -> bool {
        let same_subject = self.hash.is_none() || ended.hash.is_none() || self.hash == ended.hash;
        let any_tool_will_do = self.tool.is_none() && ended.tool.is_some();
        self.owner == ended.owner && (any_tool_will_do || self.tool == ended.tool && same_subject)
    }
}

/// The part of a session that hooks decide.
#[derive(Clone, PartialEq)]
pub struct State {
    pub status: Status,
    pub needs: Vec<Need>,
    pub message: Option<String>,
    pub memory: HookMemory,
}

impl State {
    /// The state of a stored session, or of a new one.
    pub fn new(record: Option<&Record>, mut memory: HookMemory) -> Self {
        let needs = record.map(|record| record.needs.clone()).unwrap_or_default();
        // The agent's own report replaces the needs and leaves this memory behind.
        memory.needs.retain(|raised| needs.contains(&raised.need));
        Self {
            status: record.map_or(Status::Idle, |record| record.status),
            needs,
            message: record.and_then(|record| record.message.clone()),
            memory,
        }
    }

    /// Applies a hook.
    pub fn apply(&mut self, hook: &Happening, secret: Secret) {
        let owner = &hook.subagent;
        let request = |call: &ToolCall| Request {
            owner: owner.clone(),
            tool: call.tool.clone(),
            hash: call.hash(secret),
        };
        let no_call = request(&ToolCall::default());
        let was = match self.status {
            Status::Waiting => self.memory.resting.unwrap_or(Status::Working),
            status => status,
        };
        match (&hook.step, owner) {
            (Step::Start, _) => {}
            (Step::Prompt, None) => {
                self.clear(|raised| raised.owner.is_none());
                self.needs = self.memory.needs.iter().map(|raised| raised.need.clone()).collect();
                self.memory.busy = false;
                self.settle(Status::Working, Status::Working);
            }
            (Step::Prompt | Step::ToolStart, _) => self.settle(was, Status::Working),
            (Step::ToolEnd(call), _) => {
                let ended = request(call);
                self.clear(|raised| raised.is_settled_by(&ended));
                self.settle(was, Status::Working);
            }
            (Step::Ask(call, need), _) => {
                // This request says exactly what a notification only hinted at.
                self.clear(|raised| *raised == no_call);
                self.settle(was, if owner.is_some() { was } else { Status::Working });
                self.raise(need, request(call));
                self.status = Status::Waiting;
            }
            (Step::Remind(need), _) => {
                self.memory.resting = Some(was);
                if self.needs.is_empty() {
                    self.raise(need, no_call);
                }
                self.status = Status::Waiting;
            }
            (Step::Stop { busy }, None) => {
                self.clear(|raised| raised.owner.is_none());
                self.memory.busy = busy.unwrap_or(self.memory.busy);
                self.settle(was, if self.memory.busy { Status::Working } else { Status::Idle });
            }
            (Step::Fail(why, need), None) => self.fail(why, need.as_ref(), no_call),
            (Step::SubagentStop { .. } | Step::End, None) => {}
            (Step::SubagentStop { .. } | Step::Stop { .. } | Step::Fail(..) | Step::End, _) => {
                if let Step::SubagentStop { busy: Some(false) } = hook.step {
                    self.memory.busy = false;
                }
                if self.clear(|raised| raised.owner == *owner) {
                    self.settle(was, was);
                }
            }
        }
        if self.status != Status::Blocked
            && let Some(ours) = self.memory.message.take()
        {
            self.message.take_if(|message| *message == ours);
        }
    }

    /// Moves to `next`, unless open needs keep the session waiting or blocked.
    fn settle(&mut self, was: Status, next: Status) {
        let blocked = was == Status::Blocked && !self.needs.is_empty();
        let dialog_open = self.status == Status::Waiting && !self.memory.needs.is_empty();
        self.memory.resting = Some(if blocked { Status::Blocked } else { next });
        self.status = match (self.needs.is_empty(), blocked && !dialog_open) {
            (true, _) => next,
            (false, true) => Status::Blocked,
            (false, false) => Status::Waiting,
        };
    }

    fn fail(&mut self, why: &str, need: Option<&Need>, request: Request) {
        self.clear(|raised| raised.owner.is_none());
        if let Some(need) = need {
            self.raise(need, request);
        }
        self.status = Status::Blocked;
        if self.message.is_none() || self.message == self.memory.message {
            self.message = Some(why.to_owned());
            self.memory.message = self.message.clone();
        }
    }

    fn raise(&mut self, need: &Need, request: Request) {
        let known = self.memory.needs.iter().any(|raised| raised.request == request);
        if known || self.needs.len() >= MAX_NEEDS {
            return;
        }
        // Alerts tell needs apart by their text, so a second "Approve Bash" must read differently.
        let mut unique = need.clone();
        let mut count = 1;
        while self.needs.contains(&unique) {
            count += 1;
            let whose = need.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
            unique.reason = Some(one_line(&format!("request {count}{whose}")));
        }
        self.needs.push(unique.clone());
        self.memory.needs.push(Raised { need: unique, request });
    }

    /// Drops the matching needs that hooks raised. True if there were any.
    fn clear(&mut self, matches: impl Fn(&Request) -> bool) -> bool {
        let before = self.needs.len();
        for raised in self.memory.needs.extract_if(.., |raised| matches(&raised.request)) {
            self.needs.retain(|need| *need != raised.need);
        }
        self.needs.len() != before
    }
}

//! The needs that hooks have raised, and what each is waiting for.

use presence_core::{__private::one_line, Need, Status, limits::MAX_NEEDS};
use serde::{Deserialize, Serialize};

use crate::sparse::is_default;

/// How many open requests are remembered. A record shows the first `MAX_NEEDS`.
const MAX_RAISED: usize = 256;

/// What hooks remember about a session, beside its record. It is part of the store's format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookMemory {
    /// The needs that hooks raised. Any other on the record is the agent's own.
    pub needs: Vec<Raised>,
    /// The status to go back to once nobody waits.
    pub resting: Option<Status>,
    /// Whether subagents were still at work when the turn ended.
    pub busy: bool,
    /// The message that a hook wrote, which a hook may therefore clear.
    pub message: Option<String>,
    pub commit: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Raised {
    pub need: Need,
    #[serde(flatten)]
    pub request: Request,
    /// When it was raised, in epoch milliseconds. The first release does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<i64>,
    /// The same in the unit of a process's start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticks: Option<i64>,
    /// The harness's id of the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// Whether a failure raised it, and no dialog.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_failure: bool,
    /// Whether it waits for room on the record.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_queued: bool,
}

/// Who raised a need, and for which call.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// A subagent's id; none for the main agent.
    pub owner: Option<String>,
    pub tool: Option<String>,
    pub hash: Option<String>,
}

impl Request {
    /// With `rivals`, calls that hooks do not tell apart run side by side.
    pub fn is_settled_by(&self, ended: &Self, rivals: bool) -> bool {
        let same_subject = self.hash.is_none() || ended.hash.is_none() || self.hash == ended.hash;
        let any_tool_will_do =
            self.tool.is_none() && ended.tool.is_some() && (!rivals || same_subject);
        self.owner == ended.owner && (any_tool_will_do || self.tool == ended.tool && same_subject)
    }
}

impl Raised {
    /// Whether both are for the same request.
    pub fn is_for(&self, other: &Self) -> bool {
        self.request == other.request && self.call == other.call
    }

    pub fn new(need: &Need, request: Request, at: i64) -> Self {
        let (ticks, call, is_failure, is_queued) = Default::default();
        Self { need: need.clone(), request, at: Some(at), ticks, call, is_failure, is_queued }
    }
}

impl HookMemory {
    pub fn has_dialog(&self) -> bool {
        self.needs.iter().any(|raised| !raised.is_failure)
    }

    /// Adds a need to the `shown` ones, unless its request is known.
    pub fn raise(&mut self, mut raised: Raised, shown: &mut Vec<Need>) {
        let known = self.needs.iter().any(|it| it.is_for(&raised));
        if known || self.needs.len() >= MAX_RAISED {
            return;
        }
        // Alerts tell needs apart by their text, so a second "Approve Bash" must read differently.
        let whose = raised.need.reason.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        let mut count = 1;
        while shown.contains(&raised.need) || self.needs.iter().any(|it| it.need == raised.need) {
            count += 1;
            raised.need.reason = Some(one_line(&format!("request {count}{whose}")));
        }
        self.needs.push(Raised { is_queued: true, ..raised });
        self.show_queued(shown);
    }

    /// Drops the matching needs. True if there were any.
    pub fn clear(&mut self, matches: impl Fn(&Raised) -> bool, shown: &mut Vec<Need>) -> bool {
        let before = self.needs.len();
        for raised in self.needs.extract_if(.., |raised| matches(raised)) {
            shown.retain(|need| *need != raised.need);
        }
        self.show_queued(shown);
        self.needs.len() != before
    }

    pub fn show_queued(&mut self, shown: &mut Vec<Need>) {
        let room = MAX_NEEDS.saturating_sub(shown.len());
        for raised in self.needs.iter_mut().filter(|raised| raised.is_queued).take(room) {
            raised.is_queued = false;
            shown.push(raised.need.clone());
        }
    }
}

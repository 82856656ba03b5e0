//! The part of a session that hooks and evidence decide, and the moves that both can make.

use presence_core::{
    __private::{
        guest_of,
        store::{Extra, Row, Tie},
    },
    Need, Record, Status,
};
use serde::Deserialize;

use crate::{
    needs::{HookMemory, Raised, Request},
    trail::Trail,
};

/// Our members of a row's `extra`.
const MEMORY: &str = "hook";
const TRAIL: &str = "trail";

#[derive(Clone)]
pub struct State {
    pub status: Status,
    pub needs: Vec<Need>,
    pub message: Option<String>,
    pub memory: HookMemory,
    pub trail: Trail,
    /// Whether it has just come to rest without finishing a turn. It is not stored.
    pub is_cut_short: bool,
}

/// Whether hooks keep the row that has this `extra`.
pub fn is_hooked(extra: Option<&Extra>) -> bool {
    extra.is_some_and(|extra| extra.contains_key(MEMORY))
}

pub(crate) fn trail_of(row: &Row) -> Option<Trail> {
    stored(row.extra.as_deref()?, TRAIL)
}

fn stored<'a, T: Deserialize<'a>>(extra: &'a Extra, name: &str) -> Option<T> {
    T::deserialize(extra.get(name)?).ok()
}

impl State {
    /// The state of a stored session, or of a new one.
    pub fn new(record: Option<&Record>, extra: Option<&Extra>) -> Self {
        Self::from_parts(record, extra, extra.and_then(|it| stored(it, TRAIL)).unwrap_or_default())
    }

    /// The same, if a hook has left a trail.
    pub fn with_trail(record: &Record, extra: &Extra) -> Option<Self> {
        Some(Self::from_parts(Some(record), Some(extra), stored(extra, TRAIL)?))
    }

    fn from_parts(record: Option<&Record>, extra: Option<&Extra>, mut trail: Trail) -> Self {
        let mut memory: HookMemory = extra.and_then(|it| stored(it, MEMORY)).unwrap_or_default();
        let Some(Record { status, needs, message, reported_at, .. }) = record.cloned() else {
            trail.rests = true;
            let (needs, message, is_cut_short) = Default::default();
            return Self { status: Status::Idle, needs, message, memory, trail, is_cut_short };
        };
        // The agent's own report replaces the needs and leaves this memory behind.
        let known = memory.needs.len();
        memory.needs.retain(|raised| raised.is_queued || needs.contains(&raised.need));
        if trail.left != Some(status) || memory.needs.len() != known {
            let is_ours = match status {
                Status::Waiting => memory.needs.iter().any(|raised| !raised.is_queued),
                Status::Blocked => memory.message.is_some() && memory.message == message,
                _ => true,
            };
            trail.held = (!is_ours).then_some(status);
            let at = reported_at.as_millis();
            (trail.began_at, trail.rested_at, trail.heard_at) = (at, at, at);
        }
        Self { status, needs, message, memory, trail, is_cut_short: false }
    }

    /// A row's `extra` with this state in it.
    pub fn stored_in(&mut self, extra: Option<&Extra>) -> Extra {
        self.trail.left = Some(self.status);
        let mut extra = extra.cloned().unwrap_or_default();
        extra.insert(MEMORY.into(), serde_json::json!(self.memory));
        extra.insert(TRAIL.into(), serde_json::json!(self.trail));
        extra
    }

    /// The same with no state in it.
    pub fn removed_from(extra: &Extra) -> Extra {
        let mut extra = extra.clone();
        extra.retain(|name, _| name != MEMORY && name != TRAIL);
        extra
    }

    /// Whether their records would be the same.
    pub fn looks_like(&self, other: &Self) -> bool {
        (self.status, &self.needs, &self.message) == (other.status, &other.needs, &other.message)
    }

    /// What the session does, but for any dialog.
    pub fn was(&self) -> Status {
        match self.status {
            Status::Waiting => self.memory.resting.unwrap_or(Status::Working),
            status => status,
        }
    }

    /// Whether several subagents run whose hooks look alike.
    pub fn has_rivals(&self) -> bool {
        self.trail.calls.iter().filter(|call| call.id.is_none()).count() > 1
    }

    /// Moves to `next`, unless open needs or the agent's own word keep it waiting or blocked.
    pub fn settle(&mut self, next: Status) {
        self.memory.show_queued(&mut self.needs);
        let blocked = self.was() == Status::Blocked && !self.needs.is_empty();
        self.memory.resting = Some(if blocked { Status::Blocked } else { next });
        self.status = match self.trail.held {
            _ if self.memory.has_dialog() => Status::Waiting,
            _ if blocked => Status::Blocked,
            Some(held) => held,
            None if self.needs.is_empty() => next,
            None => Status::Waiting,
        };
        if self.memory.resting != Some(Status::Blocked)
            && let Some(ours) = self.memory.message.take()
        {
            self.message.take_if(|message| *message == ours);
        }
    }

    /// Drops the matching needs that hooks raised. True if there were any.
    pub fn clear(&mut self, matches: impl Fn(&Raised) -> bool) -> bool {
        self.memory.clear(matches, &mut self.needs)
    }

    /// Closes the matching dialogs.
    pub fn answer(&mut self, matches: impl Fn(&Raised) -> bool) {
        if self.clear(|raised| !raised.is_failure && matches(raised)) {
            self.settle(self.was());
        }
    }

    pub fn raise(&mut self, raised: Raised) {
        let was = self.was();
        self.trail.answered_at = None;
        self.memory.raise(raised, &mut self.needs);
        self.settle(was);
    }

    /// Opens a dialog of the main agent's that names no call.
    pub fn ask(&mut self, need: &Need, at: i64) {
        self.raise(Raised::new(need, Request::default(), at));
    }

    /// The main agent is at work, so whatever made it fail has been mended.
    pub fn begin(&mut self, at: i64) {
        self.clear(|raised| raised.is_failure);
        (self.trail.began_at, self.trail.rests, self.trail.was_cut_short) = (at, false, false);
        self.settle(Status::Working);
    }

    /// The main agent's turn is over. `busy` is whether subagents work on, if the harness says.
    pub fn rest(&mut self, busy: Option<bool>, at: i64) {
        self.end_turn(at, |raised| !raised.is_failure);
        self.memory.busy = busy.unwrap_or(self.memory.busy);
        self.settle(self.at_rest());
    }

    pub fn fail(&mut self, why: &str, need: Option<&Need>, at: i64) {
        self.end_turn(at, |_| true);
        if let Some(need) = need {
            let raised = Raised { is_failure: true, ..Raised::new(need, Request::default(), at) };
            self.memory.raise(raised, &mut self.needs);
        }
        if self.message.is_none() || self.message == self.memory.message {
            self.message = Some(why.to_owned());
            self.memory.message = self.message.clone();
        }
        self.status = Status::Blocked;
        self.settle(Status::Blocked);
    }

    /// A subagent is done.
    pub fn finish(&mut self, id: &str) {
        let is_its = |owner: &Option<String>| owner.as_deref() == Some(id);
        let known = self.trail.subagents.extract_if(.., |subagent| subagent.id == id).count() > 0;
        self.trail.calls.retain(|call| !is_its(&call.owner));
        if self.clear(|raised| is_its(&raised.request.owner)) || known {
            self.settle(if known && self.trail.rests { self.at_rest() } else { self.was() });
        }
    }

    fn end_turn(&mut self, at: i64, ends: impl Fn(&Raised) -> bool) {
        self.clear(|raised| raised.request.owner.is_none() && ends(raised));
        self.trail.calls.retain(|call| call.owner.is_some());
        (self.trail.rested_at, self.trail.rests, self.trail.answered_at) = (at, true, None);
    }

    /// A failure outlasts the end of its turn.
    fn at_rest(&self) -> Status {
        match self.was() {
            Status::Blocked if self.trail.held.is_none() => Status::Blocked,
            _ if self.memory.busy || !self.trail.subagents.is_empty() => Status::Working,
            _ => Status::Idle,
        }
    }
}

/// The row that hooks made for this process or for the worker that it launched, if there is just one.
pub fn only_row_of(process: Tie, hooked: &[Row]) -> Option<&Row> {
    let mut rows = hooked.iter().filter(|row| {
        let Some(extra) = row.extra.as_deref().filter(|it| guest_of(it).is_none()) else {
            return false;
        };
        State::with_trail(&row.record, extra).is_some_and(|State { trail, .. }| {
            trail.worker == Some(process) || trail.clients == [process]
        })
    });
    rows.next().filter(|_| rows.next().is_none())
}

//! How each step moves a session's state.

use presence_core::{__private::Secret, Status};

use crate::{
    adapter::Evidence,
    clues::Clues,
    needs::{Raised, Request},
    state::State,
    step::{Happening, Step, ToolCall},
    trail::{Running, Subagent},
};

const MAX_SUBAGENTS: usize = 64;
const MAX_CALLS: usize = 32;

/// A hook, and all that is known about its moment.
pub struct Moment<'a> {
    pub hook: &'a Happening,
    pub clues: &'a Clues,
    pub evidence: Option<&'static Evidence>,
    /// Epoch milliseconds.
    pub now: i64,
    pub secret: Secret,
}

impl Moment<'_> {
    fn request(&self, call: &ToolCall) -> Request {
        let owner = self.hook.subagent.clone();
        Request { owner, tool: call.tool.clone(), hash: call.hash(self.secret) }
    }

    /// Whether one status speaks for the agent and its subagents.
    fn has_status(&self) -> bool {
        self.evidence.is_some_and(|evidence| evidence.is_status)
    }
}

impl State {
    /// Applies a hook.
    pub fn apply(&mut self, moment: &Moment<'_>) {
        let Moment { hook, clues, now, .. } = *moment;
        self.note(moment);
        // A dialog that names no call may be anyone's, so its harness's word on it is final.
        let unnamed = |raised: &Raised| raised.request.tool.is_none() && !raised.is_failure;
        let answered_at = clues.answered_at.filter(|_| matches!(hook.step, Step::ToolEnd(_)));
        let is_open = |raised: &&Raised| {
            unnamed(raised)
                && (clues.is_asking || answered_at.is_some() && answered_at <= raised.at)
        };
        let kept: Vec<_> = self.memory.needs.iter().filter(is_open).cloned().collect();
        match (&hook.step, &hook.subagent) {
            (Step::Start, _) => {}
            (Step::Prompt, None) => self.prompt(now),
            (Step::Prompt | Step::ToolStart, _) => self.work(moment),
            (Step::Ask(..) | Step::Remind(_), _) if self.trail.is_unattended => self.work(moment),
            (Step::Call(call), _) => self.start_call(call, moment),
            (Step::ToolEnd(call), _) => self.end_call(call, moment),
            (Step::Answered(call), _) => {
                let request = moment.request(call);
                self.answer(|raised| raised.request == request);
            }
            (Step::Settled, _) if self.has_rivals() => {}
            (Step::Settled, owner) => {
                // A dialog between turns is no turn, so its answer finishes nothing.
                self.is_cut_short = owner.is_none() && self.trail.rests;
                self.answer(|raised| raised.request.owner == *owner);
            }
            (Step::Ask(call, need), _) => {
                let request = moment.request(call);
                // This request says exactly what a notification only hinted at, or follows it.
                let rivals = self.has_rivals();
                self.clear(|raised| {
                    let Request { owner, tool, hash } = &raised.request;
                    let hinted = hash.is_none() || call.follows && !rivals;
                    *owner == request.owner && tool.is_none() && hinted && raised.request != request
                });
                self.work(moment);
                let call = self.id_of(&request);
                let raised = Raised { ticks: clues.ticks, call, ..Raised::new(need, request, now) };
                for known in self.memory.needs.iter_mut().filter(|it| it.is_for(&raised)) {
                    (known.at, known.ticks) = (raised.at, raised.ticks);
                }
                self.raise(raised);
            }
            (Step::Remind(need), _) => {
                if !self.memory.has_dialog() {
                    (self.trail.began_at, self.trail.heard_at) = (now, now);
                    self.raise(Raised::new(need, moment.request(&ToolCall::default()), now));
                } else if !moment.has_status() {
                    // It tells of another request, which the same need stands for.
                    self.memory
                        .needs
                        .iter_mut()
                        .filter(|it| unnamed(it))
                        .for_each(|it| it.at = Some(now));
                }
            }
            (Step::Stop { busy }, None) => {
                if let Some(running) = &hook.running {
                    let is_over = |id: &String| !running.contains(id);
                    self.clear(|raised| raised.request.owner.as_ref().is_some_and(is_over));
                    self.trail.subagents.retain(|subagent| !is_over(&subagent.id));
                }
                self.trail.heard_at = now;
                self.is_cut_short = hook.is_interruption;
                self.rest(*busy, now);
            }
            (Step::Fail(why, need), None) => {
                self.trail.heard_at = now;
                self.fail(why, need.as_ref(), now);
            }
            (Step::SubagentStop { .. } | Step::End, None) => {}
            (
                Step::SubagentStop { .. } | Step::Stop { .. } | Step::Fail(..) | Step::End,
                Some(id),
            ) => {
                if let Step::SubagentStop { busy: Some(false) } = hook.step {
                    self.memory.busy = false;
                }
                self.finish(id);
            }
        }
        kept.into_iter().for_each(|raised| self.raise(raised));
    }

    /// Keeps the hook's clues.
    fn note(&mut self, &Moment { hook, clues, now, .. }: &Moment<'_>) {
        let trail = &mut self.trail;
        let has_moved = clues.worker.is_some() && clues.worker != trail.worker;
        if has_moved {
            (trail.worker, trail.is_served) = (clues.worker, clues.is_served);
            trail.clients.clear();
        }
        trail.is_unattended = clues.is_unattended;
        if let Some(clients) = &clues.clients {
            // Whoever typed before probably did so again.
            trail.clients.retain(|client| clients.contains(client));
            if trail.clients.is_empty() {
                trail.clients.clone_from(clients);
            }
        }
        if clues.file.is_some() && (hook.subagent.is_none() || clues.is_shared_file) {
            trail.file.clone_from(&clues.file);
        }
        if clues.transcript.is_some() {
            trail.transcript.clone_from(&clues.transcript);
        }
        if hook.replaces || clues.is_fresh && clues.is_served {
            trail.cleared_at = Some(now);
        }
    }

    /// A person has spoken, which answers whatever the agent had asked.
    fn prompt(&mut self, now: i64) {
        self.clear(|raised| raised.request.owner.is_none());
        self.needs.retain(|need| self.memory.needs.iter().any(|raised| raised.need == *need));
        (self.memory.busy, self.trail.held, self.trail.heard_at) = (false, None, now);
        self.trail.calls.retain(|call| call.id.is_some() || call.owner.is_some());
        self.status = Status::Working;
        self.begin(now);
    }

    fn work(&mut self, moment: &Moment<'_>) {
        let now = moment.now;
        self.trail.heard_at = now;
        let Some(id) = &moment.hook.subagent else { return self.begin(now) };
        // Where the end of a turn lists the subagents, there is no need to count them.
        if !moment.has_status() {
            let subagents = &mut self.trail.subagents;
            subagents.retain(|subagent| subagent.id != *id);
            if subagents.len() < MAX_SUBAGENTS {
                let file = moment.clues.file.clone().filter(|_| !moment.clues.is_shared_file);
                subagents.push(Subagent { id: id.clone(), file, began_at: now });
            }
        }
        // A subagent's work does not mend the main agent's failure.
        self.settle(if self.was() == Status::Blocked { Status::Blocked } else { Status::Working });
    }

    fn start_call(&mut self, call: &ToolCall, moment: &Moment<'_>) {
        let Request { owner, hash, .. } = moment.request(call);
        if self.trail.calls.len() >= MAX_CALLS {
            self.trail.calls.remove(0);
        }
        self.trail.calls.push(Running { owner, hash, id: call.id.clone() });
        self.work(moment);
    }

    /// The call that a request is about. Each of several that look alike gets a need of its own.
    fn id_of(&self, request: &Request) -> Option<String> {
        let is_alike = |it: &&Running| it.owner == request.owner && it.hash == request.hash;
        let mut alike = self.trail.calls.iter().rev().filter(is_alike).map(|it| &it.id);
        let is_new = |id: &&Option<String>| self.memory.needs.iter().all(|it| it.call != **id);
        alike.clone().find(is_new).or_else(|| alike.next())?.clone()
    }

    fn end_call(&mut self, call: &ToolCall, moment: &Moment<'_>) {
        let (ended, rivals) = (moment.request(call), self.has_rivals());
        let may_be = |id: &Option<String>| id.is_none() || call.id.is_none() || *id == call.id;
        self.answer(|raised| raised.request.is_settled_by(&ended, rivals) && may_be(&raised.call));
        let is_it =
            |it: &Running| it.owner == ended.owner && it.hash == ended.hash && may_be(&it.id);
        if let Some(index) = self.trail.calls.iter().position(is_it) {
            self.trail.calls.remove(index);
        }
        match &moment.hook.subagent {
            _ if moment.has_status() => self.work(moment),
            // A result may come after the interruption that ended its turn, so it begins nothing.
            None if !self.trail.was_cut_short => self.begin(self.trail.began_at),
            _ => {}
        }
    }
}

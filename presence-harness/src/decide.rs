//! What a hook, or a correction by evidence, writes to its session.

use presence_core::{
    __private::{
        Current, Edit, GUEST, Keep, Patch, discovery, guest_of,
        store::{Extra, Row, Tie},
    },
    Agent, Discovery, Record, Report, Status,
};

use crate::{
    clues::Clues,
    harnesses::of_key,
    hook::Hook,
    state::State,
    step::{Happening, Step},
    transition::Moment,
};

/// Where a hook happened.
pub struct Whereabouts {
    /// The checkout, which a new session takes in any case.
    pub place: Discovery,
    /// False when no folder was named or it cannot be read: a deleted worktree, say.
    pub is_certain: bool,
    /// What else it saw there.
    pub clues: Clues,
}

/// The edit for a hook. One that [ends its session](Hook::ends_session) has no whereabouts.
pub fn decide(hook: &Hook, whereabouts: Option<&Whereabouts>, current: &Current) -> Edit {
    match whereabouts {
        Some(whereabouts) => edit(&hook.key, &hook.happening, whereabouts, current),
        None => leave(current),
    }
}

pub(crate) fn edit(
    key: &str,
    hook: &Happening,
    Whereabouts { place, is_certain, clues }: &Whereabouts,
    current: &Current,
) -> Edit {
    let record = current.record.map(|record| &**record);
    let (main, evidence) =
        (hook.subagent.is_none(), of_key(key).and_then(|it| it.evidence.as_ref()));
    let (may_create, is_news) = match hook.step {
        // The parent that such a subagent names may itself be a subagent.
        _ if !main && evidence.is_some_and(|evidence| evidence.lists_dialogs) => (false, false),
        Step::Start => (main || !current.ended, false),
        Step::Prompt if main => (true, true),
        Step::Stop { .. } | Step::Fail(..) if main => (!current.ended, true),
        Step::SubagentStop { .. }
        | Step::Stop { .. }
        | Step::Fail(..)
        | Step::End
        | Step::Answered(_)
        | Step::Settled => (false, false),
        _ => (!current.ended, false),
    };
    let moves_in = current.is_guest && current.extra.and_then(guest_of).is_none();
    if (record.is_none() || moves_in) && !may_create {
        return Edit::Skip;
    }
    let before = State::new(record, current.extra);
    let (mut after, now) = (before.clone(), current.now.as_millis());
    if moves_in {
        // Whoever listed the process could only assume that it works.
        after.rest(None, now);
        after.is_cut_short = true;
    }
    after.apply(&Moment { hook, clues, evidence, now, secret: current.secret });
    // A subagent may work in a worktree of its own, which does not move the session.
    let moves = record.is_none() || main && *is_certain;
    if moves {
        after.memory.commit.clone_from(&place.commit);
    }
    let mut extra = after.stored_in(current.extra);
    if moves_in {
        extra.insert(GUEST.into(), key.into());
    }

    // Most hooks are tool calls that change nothing: those wake no watcher.
    let stays = record.is_some_and(|record| !moves || record.checkout == place.checkout);
    let is_same = after.looks_like(&before) && after.memory.commit == before.memory.commit;
    if stays && is_same && !is_news && !moves_in {
        let is_idle_talk =
            matches!(hook.step, Step::SubagentStop { .. }) && Some(&extra) == current.extra;
        return if is_idle_talk { Edit::Skip } else { Edit::Note(extra) };
    }
    let mut patch = patch(place, after, extra);
    patch.keep.place = !moves;
    // An agent that has said who it is knows better than a hook.
    patch.keep.agent = record.is_some_and(|record| record.agent != Agent::default());
    patch.into()
}

fn patch(place: &Discovery, state: State, extra: Extra) -> Patch {
    let State { status, needs, message, is_cut_short, .. } = state;
    let report = Report { needs: Some(needs), message: Some(message), ..place.report(status) };
    Patch { extra: Some(extra), is_cut_short, ..Patch::report(report, place.commit.clone()) }
}

/// The same for a row that stays where and who it is.
fn in_place(record: &Record, state: State, extra: Extra) -> Edit {
    let Record { harness, agent, repository, checkout, .. } = record.clone();
    let place = discovery(harness, agent, repository, checkout, None);
    Patch { keep: Keep { place: true, ..Keep::default() }, ..patch(&place, state, extra) }.into()
}

/// An agent's report into its hooked row. It may come from a subagent, and closes no dialog.
pub fn beside_dialogs(mut patch: Patch, current: &Current) -> Patch {
    let mut state = State::new(current.record.map(|record| &**record), current.extra);
    if !state.memory.has_dialog() {
        return patch;
    }
    let status = patch.report.status;
    state.clear(|raised| raised.is_failure);
    state.memory.needs.iter_mut().for_each(|raised| raised.is_queued = true);
    state.trail.held = matches!(status, Status::Waiting | Status::Blocked).then_some(status);
    (state.status, state.needs) = (status, patch.report.needs.unwrap_or_default());
    state.settle(state.was());
    patch.extra = Some(state.stored_in(current.extra));
    (patch.report.status, patch.report.needs) = (state.status, Some(state.needs));
    patch
}

/// What evidence writes: a beat, if the record stays the same.
pub(crate) fn correction(row: &Row, before: &State, mut after: State) -> Edit {
    let extra = after.stored_in(row.extra.as_deref());
    if after.looks_like(before) { Edit::Note(extra) } else { in_place(&row.record, after, extra) }
}

/// The edit for the end of a harness's session.
pub(crate) fn leave(current: &Current) -> Edit {
    current
        .record
        .zip(current.extra)
        .map_or(Edit::End, |(record, extra)| release(record, extra, current.tie))
}

/// A row that hooks made ends with their session. One that they only drove is its owner's again.
pub(crate) fn release(record: &Record, extra: &Extra, tie: Option<Tie>) -> Edit {
    if guest_of(extra).is_none() {
        return Edit::End;
    }
    let mut state = State::new(Some(record), Some(extra));
    state.clear(|raised| !raised.is_failure);
    // A shell that started the harness has its next command to run.
    let is_harness =
        |tie| state.trail.worker.is_none_or(|it| it == tie) || state.trail.clients.contains(&tie);
    state.settle(match state.was() {
        _ if !tie.is_none_or(is_harness) => Status::Working,
        Status::Blocked => Status::Blocked,
        _ => Status::Idle,
    });
    state.is_cut_short = true;
    let mut extra = State::removed_from(extra);
    extra.remove(GUEST);
    in_place(record, state, extra)
}

//! What a hook writes to its session.

use presence_core::{
    __private::{Current, Edit, Patch},
    Agent, Discovery, Report,
};
use serde::Deserialize;

use crate::{
    hook::Hook,
    state::{HookMemory, State},
    step::{Happening, Step},
};

/// Our member of a row's `extra`.
const MEMORY_KEY: &str = "hook";

/// Where a hook happened.
pub struct Whereabouts {
    /// The checkout, which a new session takes in any case.
    pub place: Discovery,
    /// False when no folder was named or it cannot be read: a deleted worktree, say.
    pub is_certain: bool,
}

/// The edit for a hook that does not [end its session](Hook::ends_session).
pub fn decide(hook: &Hook, whereabouts: &Whereabouts, current: &Current) -> Edit {
    edit(&hook.happening, whereabouts, current)
}

pub(crate) fn edit(
    hook: &Happening,
    Whereabouts { place, is_certain }: &Whereabouts,
    current: &Current,
) -> Edit {
    let record = current.record.map(|record| &**record);
    let main = hook.subagent.is_none();
    let (may_create, is_news) = match hook.step {
        Step::Start => (main || !current.ended, false),
        Step::Prompt if main => (true, true),
        Step::Stop { .. } | Step::Fail(..) if main => (!current.ended, true),
        Step::SubagentStop { .. } | Step::Stop { .. } | Step::Fail(..) | Step::End => {
            (false, false)
        }
        _ => (!current.ended, false),
    };
    if record.is_none() && !may_create {
        return Edit::Skip;
    }
    let stored = current.extra.get(MEMORY_KEY).and_then(|it| HookMemory::deserialize(it).ok());
    let before = State::new(record, stored.unwrap_or_default());
    let mut after = before.clone();
    after.apply(hook, current.secret);
    // A subagent may work in a worktree of its own, which does not move the session.
    let moves = record.is_none() || main && *is_certain;
    if moves {
        after.memory.commit.clone_from(&place.commit);
    }

    // Most hooks are tool calls that change nothing: those wake no watcher.
    let stays = record.is_some_and(|record| !moves || record.checkout == place.checkout);
    if stays && after == before && !is_news {
        return if matches!(hook.step, Step::SubagentStop { .. }) {
            Edit::Skip
        } else {
            Edit::Touch
        };
    }
    let mut extra = current.extra.clone();
    extra.insert(MEMORY_KEY.into(), serde_json::json!(after.memory));
    let (needs, message) = (Some(after.needs), Some(after.message));
    let report = Report { needs, message, ..place.report(after.status) };
    let mut patch = Patch { extra: Some(extra), ..Patch::report(report, place.commit.clone()) };
    patch.keep.place = !moves;
    // An agent that has said who it is knows better than a hook.
    patch.keep.agent = record.is_some_and(|record| record.agent != Agent::default());
    patch.into()
}

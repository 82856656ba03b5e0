//! A hook as it waits in the inbox: its meaning and its place, and none of its payload's text.

use presence_core::{
    __private::{Current, Edit, Secret, discovery},
    Agent, Checkout, Discovery, Harness, Repository,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    clues::Clues,
    decide::{Whereabouts, edit, leave},
    hook::Hook,
    step::Happening,
};

/// It is part of the store's format.
#[derive(Serialize, Deserialize)]
struct Sealed {
    #[serde(flatten)]
    happening: Happening,
    /// The hash of no text, which tells whose secret made the step's.
    keyed_by: String,
    harness: Harness,
    agent: Agent,
    repository: Repository,
    checkout: Checkout,
    commit: Option<String>,
    is_certain: bool,
    #[serde(default)]
    clues: Clues,
}

/// All that [`decide_sealed`] needs of a hook that does not end its session.
pub fn seal(hook: &Hook, whereabouts: Whereabouts, secret: Secret) -> Value {
    let Whereabouts { place, is_certain, clues } = whereabouts;
    let mut happening = hook.happening.clone();
    if let Some(call) = happening.step.call_mut() {
        call.hash = call.hash(secret);
    }
    let Discovery { harness, agent, repository, checkout, commit, .. } = place;
    let keyed_by = secret.hash("");
    serde_json::json!(Sealed {
        happening,
        keyed_by,
        harness,
        agent,
        repository,
        checkout,
        commit,
        is_certain,
        clues
    })
}

/// The edit that the hook would have made; none if it cannot be read.
pub fn decide_sealed(key: &str, sealed: Option<&Value>, current: &Current) -> Option<Edit> {
    let Some(sealed) = sealed else { return Some(leave(current)) };
    let Sealed {
        mut happening,
        keyed_by,
        harness,
        agent,
        repository,
        checkout,
        commit,
        is_certain,
        clues,
    } = Sealed::deserialize(sealed).ok()?;
    // In a table with another secret the hash would match nothing, and its need never close.
    if let Some(call) = happening.step.call_mut().filter(|_| keyed_by != current.secret.hash("")) {
        call.hash = None;
    }
    let place = discovery(harness, agent, repository, checkout, commit);
    Some(edit(key, &happening, &Whereabouts { place, is_certain, clues }, current))
}

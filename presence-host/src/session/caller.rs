//! Which session is the caller's? The command, MCP and joined calls all ask here.

use std::{env, sync::Arc};

use presence_core::{
    __private::{
        Current, Edit, Naming, Patch, guest_of,
        store::{Row, Tie},
    },
    Harness, Liveness, Record, Report, Result,
};
use presence_harness::__private::{Names, beside_dialogs, is_hooked};
use serde_json::{Map, Value};

use crate::{discover::checkout::commit_of, handle::Handle, sys::process};

/// The `_meta` of an MCP call.
pub type Meta = Map<String, Value>;

/// A session that a caller may join.
pub(super) struct Joinable {
    pub record: Arc<Record>,
    pub is_hooked: bool,
    pub tie: Option<Tie>,
    /// That of its hooks, if it has any.
    pub key: Option<Arc<str>>,
}

impl From<Row> for Joinable {
    fn from(row: Row) -> Self {
        let extra = row.extra.as_deref();
        let key = extra.and_then(guest_of).map(Arc::from).or(row.key);
        Self { record: row.record, is_hooked: is_hooked(extra), tie: row.tie, key }
    }
}

impl Joinable {
    /// What a joined report writes.
    pub fn patch(
        &self,
        report: &Report,
        naming: Option<Arc<Naming>>,
    ) -> impl Fn(&Current<'_>) -> Edit + use<> {
        let mut patch = Patch::joining(report.clone(), commit_of(&report.checkout));
        // Hooks know the harness better than a tool, whose environment may be an outer harness's.
        patch.keep.harness |= self.is_hooked;
        patch.naming = naming;
        move |current| beside_dialogs(patch.clone(), current).into()
    }
}

/// The session of a caller that gave no key or ref, and works in `checkout`: that of its nearest
/// ancestor, else the one that its harness names. None leaves it the checkout's own.
pub(super) fn session_of(
    handle: &Handle,
    checkout: &str,
    meta: Option<&Meta>,
) -> Result<Option<Joinable>> {
    let names = Names::read(|name| env::var(name).ok(), meta);
    let mut named = Vec::new();
    for key in &names.keys {
        named.extend(named_session(handle, key)?.map(|session| (key.as_str(), session)));
    }
    // A nested harness inherits the outer one's names, and started after it.
    named.sort_by_key(|(_, session)| std::cmp::Reverse(session.record.started_at));

    let ancestors: Vec<_> = process::lineage().collect();
    let is_alive = |tie| process::liveness(tie) == Liveness::Alive;
    let mut above = tied_to_first(handle, &ancestors, is_alive)?;
    let nearest = above.first().and_then(|session| session.tie);
    if let Some(index) = named.iter().position(|(_, it)| nearest.is_some() && it.tie == nearest) {
        return Ok(Some(named.swap_remove(index).1));
    }

    // A name whose session is tied to another process may have been inherited, and rules out nothing.
    let is_inherited = |name: &str| named.iter().any(|(key, it)| *key == name && it.tie.is_some());
    let is_here = |session: &Joinable| session.record.checkout.path == checkout;
    above.retain(|session| {
        let rivals: Vec<_> = names.rivals(session.key.as_deref().unwrap_or_default()).collect();
        match session.is_hooked {
            true => rivals.is_empty() || rivals.into_iter().any(is_inherited),
            false => is_here(session),
        }
    });
    if above.len() > 1 {
        above.retain(is_here);
    }
    if above.len() == 1 {
        return Ok(above.pop());
    }

    // The children of a program with a session are its own, and not those of the agent above it.
    let is_further_up = |tie: Tie| ancestors.contains(&tie.pid) && is_alive(tie);
    let mut named = named.into_iter().map(|(_, session)| session);
    if let Some(session) = named.find(|it| !it.tie.is_some_and(is_further_up)) {
        return Ok(Some(session));
    }
    match names.process.filter(|(_, pid)| !ancestors.contains(pid)) {
        Some((harness, pid)) => beyond_namespace(handle, harness, pid, checkout),
        None => Ok(None),
    }
}

/// The hooked session that a harness calls `key`, which is `HARNESS:ID`.
pub(super) fn named_session(handle: &Handle, key: &str) -> Result<Option<Joinable>> {
    Ok(handle.engine()?.hooked_row(key)?.map(Joinable::from).filter(|it| it.is_hooked))
}

/// The hooked session of a harness that has given its pid in a namespace that we cannot see into.
/// Another namespace may have the same pid, so the checkout must agree too.
fn beyond_namespace(
    handle: &Handle,
    harness: Harness,
    pid: u32,
    checkout: &str,
) -> Result<Option<Joinable>> {
    let mut tied =
        tied_to_first(handle, &[pid], |tie| process::liveness(tie) == Liveness::Unknown)?;
    tied.retain(|Joinable { record, is_hooked, .. }| {
        *is_hooked && record.harness == harness && record.checkout.path == checkout
    });
    Ok(tied.pop().filter(|_| tied.is_empty()))
}

/// The sessions of the first of these processes that has any.
fn tied_to_first(
    handle: &Handle,
    pids: &[u32],
    counts: impl Fn(Tie) -> bool,
) -> Result<Vec<Joinable>> {
    Ok(handle.engine()?.tied_to_first(pids, counts)?.into_iter().map(Joinable::from).collect())
}

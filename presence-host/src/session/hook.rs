//! Applies a hook: finds its checkout and its process, and writes what `presence-harness` decides.

use std::{env, path::Path, sync::Arc};

use presence_core::{
    __private::{
        Edit,
        store::{Lookup, Patience},
    },
    Code, Record, Result,
};
use presence_harness::__private::{
    Ancestor, Collector, Hook, Program, Whereabouts, decide, find, harness_pid, seal,
};

use crate::{
    discover::checkout::{discover_as, unreadable},
    handle::Handle,
    sys::{command_of, process},
};

/// How often a hook that is done goes back to the inbox.
const EXTRA_ROUNDS: usize = 2;

/// What a hook's payload may not tell.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct HookOptions {
    event: Option<String>,
    pid: Option<u32>,
}

impl HookOptions {
    /// The payload's own event, and the harness's process if it is surely among our ancestors.
    pub fn new() -> Self {
        Self::default()
    }

    /// The event, for a payload that does not name it.
    pub fn event(self, event: impl Into<String>) -> Self {
        Self { event: Some(event.into()), ..self }
    }

    /// The process whose death ends the session.
    pub fn pid(self, pid: u32) -> Self {
        Self { pid: Some(pid), ..self }
    }
}

pub(crate) fn run(
    handle: &Handle,
    harness: &str,
    payload: &[u8],
    options: HookOptions,
) -> Result<Option<Arc<Record>>> {
    handle.table()?;
    let named = find(harness)?;
    options.pid.map(process::check_pid).transpose()?;
    let mut collector = Collector::default();
    collector.push(payload);
    match Hook::read(&collector.finish()?, named, options.event.as_deref())? {
        Some(hook) => apply(handle, &hook, None, options.pid),
        None => Ok(None),
    }
}

/// `folder` outranks the payload's.
pub(crate) fn apply(
    handle: &Handle,
    hook: &Hook,
    folder: Option<&Path>,
    pid: Option<u32>,
) -> Result<Option<Arc<Record>>> {
    let (mut whereabouts, mut tie) = (None, None);
    if !hook.ends_session() {
        whereabouts = Some(locate(hook, folder));
        tie = match pid.or_else(|| find_pid(&hook.adapter.program)).map(process::tie) {
            // The harness has just exited, and its session with it.
            Some(Err(error)) if pid.is_none() && error.code() == Code::SessionGone => {
                return Ok(None);
            }
            tie => tie.transpose()?,
        };
    }
    let engine = handle.engine()?;
    let reported = engine.modify_within(Patience::Brief, Lookup::Key(&hook.key), tie, |current| {
        whereabouts.as_ref().map_or(Edit::End, |whereabouts| decide(hook, whereabouts, current))
    });
    let record = reported.map(|reported| reported.map(|reported| reported.record));
    let Some(store) = &handle.shared else { return record };
    let record = match record {
        Err(error) if error.code() == Code::StoreBusy => {
            let sealed = whereabouts.map(|it| store.secret().map(|secret| seal(hook, it, secret)));
            store.post(engine.letter(&hook.key, tie, sealed.transpose()?)?)?;
            None
        }
        record => record?,
    };
    // The last hook of a burst empties the inbox, as a reader of format 1.0 cannot see into it.
    for _ in 0..EXTRA_ROUNDS {
        if !store.folder.inbox.has_letters().unwrap_or(false) || engine.catch_up_briefly().is_err()
        {
            break;
        }
    }
    Ok(record)
}

fn locate(hook: &Hook, folder: Option<&Path>) -> Whereabouts {
    let named = folder.or(hook.folder.as_deref().map(Path::new));
    let (folder, harness) = (named.unwrap_or(Path::new(".")), hook.adapter.harness);
    match discover_as(folder, Some(harness), None) {
        Ok(place) => Whereabouts { place, is_certain: named.is_some() },
        Err(_) => Whereabouts { place: unreadable(folder, harness), is_certain: false },
    }
}

fn find_pid(program: &Program) -> Option<u32> {
    let declared = program.pid_variable.and_then(|name| env::var(name).ok()?.parse().ok());
    let declared = declared.filter(|&declared| process::lineage().any(|pid| pid == declared));
    let read = |pid| command_of(pid).map(|(name, words)| Ancestor { name, words });
    harness_pid(program, declared, process::lineage(), read)
}

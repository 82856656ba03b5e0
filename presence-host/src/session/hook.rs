//! Applies a hook: finds its checkout and its process, and writes what `presence-harness` decides.

use std::{path::Path, sync::Arc};

use presence_core::{Code, Record, Result};
use presence_harness::__private::{Clues, Collector, Hook, Whereabouts, decide, find, seal};

use super::sandboxed;
use crate::{
    discover::checkout::{discover_as, unreadable},
    evidence::Look,
    handle::Handle,
    sys::process,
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
    let ends = hook.ends_session();
    // A session may end after its process.
    let given = pid.map(process::tie).filter(|tie| !ends || tie.is_ok()).transpose()?;
    let (sender, clues) = hook.investigate(given, handle.reads_evidence, &Look::new(&handle.seen));
    let whereabouts = (!ends).then(|| locate(hook, folder, clues));
    let engine = handle.engine()?;
    let reported = engine.modify_hooked(&sender, ends, |it| decide(hook, whereabouts.as_ref(), it));
    let record = reported.map(|reported| reported.map(|reported| reported.record));
    let Some(store) = &handle.shared else { return record };
    let record = match record {
        Err(error) if error.code() == Code::StoreBusy => {
            let sealed = whereabouts.map(|it| store.secret().map(|secret| seal(hook, it, secret)));
            store.post(engine.letter(sender, sealed.transpose()?)?)?;
            None
        }
        record => {
            let mut record = record?;
            sandboxed::collect(handle, hook, &mut record)?;
            record
        }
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

fn locate(hook: &Hook, folder: Option<&Path>, clues: Clues) -> Whereabouts {
    let named = folder.or(hook.folder.as_deref().map(Path::new));
    let (folder, harness) = (named.unwrap_or(Path::new(".")), hook.adapter.harness);
    match discover_as(folder, Some(harness), None) {
        Ok(place) => Whereabouts { place, is_certain: named.is_some(), clues },
        Err(_) => Whereabouts { place: unreadable(folder, harness), is_certain: false, clues },
    }
}

//! A report that a harness's sandbox keeps from the store reaches it through the agent's next hook.

use std::{env, sync::Arc};

use presence_core::{
    __private::store::Lookup, Dialect, Record, Report, Reported, Result, validate_report,
};
use presence_harness::__private::{Hook, is_sandboxed, may_be_sandbox};

use super::caller::Joinable;
use crate::{handle::Handle, sqlite::outbox::Outbox};

/// That of a report while it waits, whichever its writer and the hook use.
const DIALECT: Dialect = Dialect::V1_18;

fn outbox(handle: &Handle, key: &str) -> Option<Outbox> {
    Outbox::of(&handle.shared.as_ref().filter(|_| is_sandboxed(key))?.folder.path, key)
}

/// Whether this process is in such a sandbox.
pub(super) fn is_inside(handle: &Handle) -> bool {
    may_be_sandbox(|name| env::var_os(name).is_some())
        && handle.shared.as_ref().is_some_and(|store| !store.folder.is_writable())
}

/// Leaves a report for the session's hooks, and gives the record that it will make.
pub(super) fn leave(handle: &Handle, own: &Joinable, report: &Report) -> Result<Option<Reported>> {
    let outbox = own.key.as_deref().filter(|_| own.is_hooked).and_then(|key| outbox(handle, key));
    let Some(outbox) = outbox else { return Ok(None) };
    let foreseen = handle.engine()?.foresee(&own.record.session, own.patch(report, None))?;
    Ok(foreseen.filter(|_| outbox.post(&Report { dialect: DIALECT, ..report.clone() })))
}

/// Applies what was left for this hook, which has just written `record`.
pub(super) fn collect(
    handle: &Handle,
    hook: &Hook,
    record: &mut Option<Arc<Record>>,
) -> Result<()> {
    let Some(outbox) = outbox(handle, &hook.key) else { return Ok(()) };
    let engine = handle.engine()?;
    outbox.empty(|body| {
        // A prompt has answered whatever was still waiting.
        let own = if hook.is_prompt() { None } else { engine.hooked_row(&hook.key)? };
        let report = validate_report(body, DIALECT);
        let (Some(own), Ok(report)) = (own.map(Joinable::from), report) else { return Ok(()) };
        let lookup = Lookup::Session(&own.record.session);
        let reported = engine.modify(lookup, None, own.patch(&report, None))?;
        *record = reported.map(|reported| reported.record);
        Ok(())
    })
}

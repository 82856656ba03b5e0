//! One agent is one row: a report or an end without a key goes to its agent's session.

use std::{path::Path, sync::Arc};

use presence_core::{
    __private::store::Lookup, Body, Cause, Code, Record, Report, Reported, Result, validate_end,
    validate_report,
};

use super::{
    caller::{Meta, named_session, session_of},
    sandboxed,
};
use crate::{
    discover::checkout::{checkout_path, commit_of},
    handle::Handle,
    sys::process,
};

/// Reports under `key`, else into the caller's session, else under the checkout.
pub(crate) fn report(
    handle: &Handle,
    body: impl Body,
    key: Option<&str>,
    pid: Option<u32>,
) -> Result<Reported> {
    let report = validate_report(body, handle.engine()?.config().dialect)?;
    // A pid outside our ancestry is another agent, which must not take over the caller's row.
    let own = key.is_none() && pid.is_none_or(|pid| process::lineage().any(|it| it == pid));
    if own && let Some(reported) = report_to_caller(handle, &report, pid, None)? {
        return Ok(reported);
    }
    if let Some(key) = key.filter(|_| sandboxed::is_inside(handle))
        && let Some(own) = named_session(handle, key)?
        && let Some(reported) = sandboxed::leave(handle, &own, &report)?
    {
        return Ok(reported);
    }
    report_apart(handle, &report, key, pid)
}

/// Reports each in turn. Reports of several checkouts are relayed for others, so none of them joins.
pub(crate) fn report_all(
    handle: &Handle,
    reports: &[Report],
    key: Option<&str>,
    pid: Option<u32>,
) -> Result<Vec<Reported>> {
    let relayed = reports.windows(2).any(|two| two[0].checkout.path != two[1].checkout.path);
    let apply = |one| match relayed {
        true => report_apart(handle, one, key, pid),
        false => report(handle, one, key, pid),
    };
    reports.iter().map(apply).collect()
}

/// Reports into the caller's session, if it has one.
pub(super) fn report_to_caller(
    handle: &Handle,
    report: &Report,
    pid: Option<u32>,
    meta: Option<&Meta>,
) -> Result<Option<Reported>> {
    let Some(own) = session_of(handle, &report.checkout.path, meta)? else { return Ok(None) };
    if sandboxed::is_inside(handle)
        && let Some(reported) = sandboxed::leave(handle, &own, report)?
    {
        return Ok(Some(reported));
    }
    // Hooks know the process better than a tool, whose shell soon exits.
    let pid = pid.filter(|_| !own.is_hooked || own.tie.is_none());
    let tie = pid.map(process::tie).transpose()?;
    let lookup = Lookup::Session(&own.record.session);
    handle.engine()?.modify(lookup, tie, own.patch(report))
}

/// A plain report that also records the commit.
pub(super) fn report_apart(
    handle: &Handle,
    report: &Report,
    key: Option<&str>,
    pid: Option<u32>,
) -> Result<Reported> {
    let tie = pid.map(process::tie).transpose()?;
    handle.engine()?.report(report, key, tie, commit_of(&report.checkout))
}

/// Ends the caller's session, else the unkeyed one of the checkout in an end request.
pub(crate) fn end(handle: &Handle, body: impl Body) -> Result<Arc<Record>> {
    handle.table()?;
    end_callers_or(handle, &validate_end(body)?.path)
}

fn end_callers_or(handle: &Handle, checkout: &str) -> Result<Arc<Record>> {
    let own = session_of(handle, checkout, None)?;
    let lookup =
        own.as_ref().map_or(Lookup::Path(checkout), |it| Lookup::Session(&it.record.session));
    handle.engine()?.end_row(lookup, None, Cause::End)
}

/// Ends a session, unless it is not there.
pub(super) fn end_if_there(handle: &Handle, lookup: Lookup<'_>) -> Result<Option<Arc<Record>>> {
    match handle.engine()?.end_row(lookup, None, Cause::End) {
        Err(error) if error.code() == Code::NotFound => Ok(None),
        ended => ended.map(Some),
    }
}

/// As [`end`], for the checkout that holds `folder`, which need not exist any more. A caller that
/// has `named` a folder with a session of its own means that one, not its agent's.
pub(crate) fn end_in(handle: &Handle, folder: &Path, named: bool) -> Result<Arc<Record>> {
    let checkout = checkout_path(folder);
    if named {
        if let Some(ended) = end_if_there(handle, Lookup::Path(&checkout))? {
            return Ok(ended);
        }
        // Nobody works in a deleted folder, so there a key need not protect its session.
        if let (Ok(false), [only]) = (folder.try_exists(), &sessions_in(handle, &checkout)?[..]) {
            return handle.table()?.end_session(only, None);
        }
    }
    end_callers_or(handle, &checkout)
}

/// The refs of the sessions in a checkout, keyed or not.
pub(crate) fn sessions_in(handle: &Handle, checkout: &str) -> Result<Vec<String>> {
    let sessions = handle.table()?.snapshot()?.sessions;
    let here = sessions.iter().filter(|record| record.checkout.path == checkout);
    Ok(here.map(|record| record.session.clone()).collect())
}

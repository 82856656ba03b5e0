//! One agent is one row: a report or an end without a key goes to its agent's session.

use std::{path::Path, sync::Arc};

use presence_core::{
    __private::{Exit, Keep, Naming, Patch, store::Lookup},
    Body, Code, Outcome, Record, Report, Reported, Result, validate_end, validate_report,
};

use super::{
    caller::{Meta, named_session, session_of},
    naming::{naming_of, with_given},
    sandboxed,
};
use crate::{
    discover::checkout::{checkout_path, commit_of},
    handle::Handle,
    sys::process,
};

/// What a caller says beside a report.
#[derive(Clone, Copy, Default)]
pub struct Reporting<'a> {
    /// The session's key.
    pub key: Option<&'a str>,
    /// The process whose death ends it.
    pub pid: Option<u32>,
    /// Its name.
    pub name: Option<&'a str>,
    /// Its parent's ref.
    pub parent: Option<&'a str>,
    /// Whether the report's harness is only a guess, which a session with a key does not take.
    pub keep_harness: bool,
    /// The same for its agent.
    pub keep_agent: bool,
}

/// What a caller says as it ends a session.
#[derive(Clone, Copy, Default)]
pub struct Parting<'a> {
    /// How it went.
    pub outcome: Option<Outcome>,
    /// Its last message.
    pub message: Option<&'a str>,
}

impl<'a> Parting<'a> {
    pub(crate) fn exit(self) -> Exit<'a> {
        match self {
            Self { outcome: None, message: None } => Exit::Plain,
            Self { outcome, message } => Exit::Stated(outcome.unwrap_or(Outcome::Ok), message),
        }
    }
}

/// Reports under the key, else into the caller's session, else under the checkout.
pub(crate) fn report(handle: &Handle, body: impl Body, given: &Reporting<'_>) -> Result<Reported> {
    let report = validate_report(body, handle.engine()?.config().dialect)?;
    let Reporting { key, pid, .. } = *given;
    // A pid outside our ancestry is another agent, which must not take over the caller's row.
    let own = key.is_none() && pid.is_none_or(|pid| process::lineage().any(|it| it == pid));
    if own && let Some(reported) = report_to_caller(handle, &report, given, None)? {
        return Ok(reported);
    }
    if let Some(key) = key.filter(|_| sandboxed::is_inside(handle))
        && let Some(own) = named_session(handle, key)?
        && let Some(reported) = sandboxed::leave(handle, &own, &report)?
    {
        return Ok(reported);
    }
    report_apart(handle, &report, given, true)
}

/// Reports each in turn. Reports of several checkouts are relayed for others, so none of them joins.
pub(crate) fn report_all(
    handle: &Handle,
    reports: &[Report],
    given: &Reporting<'_>,
) -> Result<Vec<Reported>> {
    let relayed = reports.windows(2).any(|two| two[0].checkout.path != two[1].checkout.path);
    let apply = |one| match relayed {
        true => report_apart(handle, one, given, false),
        false => report(handle, one, given),
    };
    reports.iter().map(apply).collect()
}

/// Reports into the caller's session, if it has one.
pub(super) fn report_to_caller(
    handle: &Handle,
    report: &Report,
    given: &Reporting<'_>,
    meta: Option<&Meta>,
) -> Result<Option<Reported>> {
    let Some(own) = session_of(handle, &report.checkout.path, meta)? else { return Ok(None) };
    if sandboxed::is_inside(handle)
        && let Some(reported) = sandboxed::leave(handle, &own, report)?
    {
        return Ok(Some(reported));
    }
    // Hooks know the process better than a tool, whose shell soon exits.
    let pid = given.pid.filter(|_| !own.is_hooked || own.tie.is_none());
    let tie = pid.map(process::tie).transpose()?;
    let lookup = Lookup::Session(&own.record.session);
    let naming = with_given(Naming::default(), given.name, given.parent);
    handle.engine()?.modify(lookup, tie, own.patch(report, Some(naming)))
}

/// A plain report that also records the commit, and where the agent is if it `is_ours`.
pub(super) fn report_apart(
    handle: &Handle,
    report: &Report,
    given: &Reporting<'_>,
    is_ours: bool,
) -> Result<Reported> {
    let Reporting { key, pid, name, parent, keep_harness, keep_agent } = *given;
    let tie = pid.map(process::tie).transpose()?;
    let around = if is_ours { naming_of(handle, pid) } else { Naming::default() };
    let (harness, agent) = (keep_harness && key.is_some(), keep_agent && key.is_some());
    handle.engine()?.report(report, key, tie, |valid| Patch {
        keep: Keep { harness, agent, ..Keep::default() },
        naming: Some(with_given(around, name, parent)),
        ..Patch::report(valid, commit_of(&report.checkout))
    })
}

/// Ends the caller's session, else the unkeyed one of the checkout in an end request.
pub(crate) fn end(handle: &Handle, body: impl Body) -> Result<Arc<Record>> {
    handle.table()?;
    end_callers_or(handle, &validate_end(body)?.path, Exit::Plain)
}

fn end_callers_or(handle: &Handle, checkout: &str, exit: Exit<'_>) -> Result<Arc<Record>> {
    let own = session_of(handle, checkout, None)?;
    let lookup =
        own.as_ref().map_or(Lookup::Path(checkout), |it| Lookup::Session(&it.record.session));
    handle.engine()?.end_row(lookup, None, exit)
}

/// Ends a session, unless it is not there.
pub(super) fn end_if_there(
    handle: &Handle,
    lookup: Lookup<'_>,
    exit: Exit<'_>,
) -> Result<Option<Arc<Record>>> {
    match handle.engine()?.end_row(lookup, None, exit) {
        Err(error) if error.code() == Code::NotFound => Ok(None),
        ended => ended.map(Some),
    }
}

/// As [`end`], for the checkout that holds `folder`, which need not exist any more. A caller that
/// has `named` a folder with a session of its own means that one, not its agent's.
pub(crate) fn end_in(
    handle: &Handle,
    folder: &Path,
    named: bool,
    exit: Exit<'_>,
) -> Result<Arc<Record>> {
    let checkout = checkout_path(folder);
    if named {
        if let Some(ended) = end_if_there(handle, Lookup::Path(&checkout), exit)? {
            return Ok(ended);
        }
        // Nobody works in a deleted folder, so there a key need not protect its session.
        if let (Ok(false), [only]) = (folder.try_exists(), &sessions_in(handle, &checkout)?[..]) {
            return handle.engine()?.end_row(Lookup::Session(only), None, exit);
        }
    }
    end_callers_or(handle, &checkout, exit)
}

/// The refs of the sessions in a checkout, keyed or not.
pub(crate) fn sessions_in(handle: &Handle, checkout: &str) -> Result<Vec<String>> {
    let sessions = handle.table()?.snapshot()?.sessions;
    let here = sessions.iter().filter(|record| record.checkout.path == checkout);
    Ok(here.map(|record| record.session.clone()).collect())
}

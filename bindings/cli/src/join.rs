//! One agent is one row: a report or an end without a key joins its agent's session.

use std::{path::Path, sync::Arc};

use presence_host::{
    Agent, Code, Current, Edit, Entry, Error, Harness, Presence, Record, Report, Reported, Result,
    Target,
};

/// Who a report is from, beside what its body says.
#[derive(Clone, Copy, Default)]
pub struct Sender<'a> {
    pub key: Option<&'a str>,
    pub pid: Option<u32>,
    /// The report is one of many for different sessions, so it is not the calling agent's own.
    pub relayed: bool,
}

/// Reports under the sender's key, else into the session that is tied to this process's nearest
/// ancestor, else under the checkout. `commit` is kept for drift.
pub fn report(
    table: &Presence,
    report: &Report,
    commit: Option<&str>,
    sender: Sender<'_>,
) -> Result<Reported> {
    // A pid outside our ancestry is another agent, which must not take over the caller's row.
    let own = sender.key.is_none()
        && !sender.relayed
        && sender.pid.is_none_or(|pid| presence_host::lineage().any(|it| it == pid));
    if own && let Some(reported) = report_to_ancestor(table, report, commit, sender.pid)? {
        return Ok(reported);
    }
    let folder = Path::new(&report.checkout.path);
    // A body's path is its key as it is written, even if here it leads to another checkout.
    if sender.key.is_none() && presence_host::checkout_path(folder) != report.checkout.path {
        return table.report_as(report, None, sender.pid);
    }
    let target = sender.key.map_or(Target::Checkout(folder), Target::Key);
    table
        .modify(target, sender.pid, |_| Ok(write(report.clone(), commit)))?
        .ok_or_else(|| Error::new(Code::Internal, None, "the report was not applied"))
}

/// Reports into the session that is tied to this process's nearest ancestor, if there is one.
pub fn report_to_ancestor(
    table: &Presence,
    report: &Report,
    commit: Option<&str>,
    pid: Option<u32>,
) -> Result<Option<Reported>> {
    let Some(Entry { record, .. }) = table.joined()? else { return Ok(None) };
    table.modify(Target::Session(&record.session), pid, |current: &Current| {
        Ok(current.record.map_or(Edit::Skip, |known| write(merged(report, known), commit)))
    })
}

fn write(report: Report, commit: Option<&str>) -> Edit {
    Edit::Report { report, commit: commit.map(str::to_owned), extra: None }
}

/// A joining report that cannot tell who it is from keeps what the session knows.
fn merged(report: &Report, known: &Record) -> Report {
    let mut report = report.clone();
    if report.harness == Harness::Other {
        report.harness = known.harness;
    }
    if report.agent == Agent::default() {
        report.agent = known.agent.clone();
    }
    report
}

/// Ends the session that is tied to this process's nearest ancestor, else the one of `folder`'s
/// checkout, which need not exist any more.
pub fn end(table: &Presence, folder: &Path) -> Result<Arc<Record>> {
    match table.joined()? {
        Some(Entry { record, .. }) => table.end_session(Target::Session(&record.session), None),
        None => table.end_session(Target::Checkout(folder), None),
    }
}

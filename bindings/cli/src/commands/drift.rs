//! `presence drift`.

use std::collections::BTreeMap;

use presence_host::{
    __private::{SharedCheckout, full_ref, shared_checkouts, short_id},
    Code, Drift, Head,
};
use serde::Serialize;

use super::flags::TableArgs;
use crate::{
    failure::Outcome,
    term::{
        describe,
        output::{print_json, print_line},
        screen::{self, BAD, BOLD, DIM, GOOD, Line, PLAIN, URGENT},
    },
};

const EXAMPLES: &str = "\
Examples:
  presence drift
  presence drift 3f9a1c --json

It also points out agents that share a checkout. Finding drift is no failure: the exit code is 0.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A session's ref, or its ID from `presence ls` [default: all sessions]
    #[arg(value_name = "REF")]
    session: Option<String>,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(Serialize)]
struct DriftList<'a> {
    sessions: Vec<&'a Drift>,
    shared_checkouts: Vec<SharedCheckout<'a>>,
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let only = args.session.map(|id| full_ref(&table, id)).transpose()?;
    let records = table.snapshot()?.sessions;
    let every = records.iter().map(|record| &record.session);
    let mut drifts = Vec::new();
    for session in only.as_ref().map_or_else(|| every.collect(), |only| vec![only]) {
        match table.drift(session) {
            // It has ended since the snapshot.
            Err(error) if error.code() == Code::NotFound && only.is_none() => {}
            drift => drifts.push(drift?),
        }
    }
    let mut shared_checkouts = shared_checkouts(&records);
    shared_checkouts.retain(|it| only.as_deref().is_none_or(|only| it.sessions.contains(&only)));
    if args.table.json() {
        return print_json(&DriftList { sessions: drifts.iter().collect(), shared_checkouts });
    }
    if drifts.is_empty() {
        return print_line("no sessions");
    }
    let who: BTreeMap<_, _> = records.iter().map(|r| (&r.session, describe::who(r))).collect();
    let mut lines = Vec::new();
    for drift in &drifts {
        lines.extend(draw(drift, who.get(&drift.session).map_or("", String::as_str)));
    }
    lines.extend(shared_checkouts.iter().map(|SharedCheckout { checkout, sessions }| {
        let ids: Vec<_> = sessions.iter().copied().map(short_id).collect();
        let advice = format!(" ({}); give each a worktree of its own", ids.join(", "));
        Line::new(URGENT, format!("{} agents share {checkout}", ids.len())).and(PLAIN, advice)
    }));
    screen::show(&lines)
}

fn draw(drift: &Drift, who: &str) -> [Line; 5] {
    let (style, verdict) = match drift.agree {
        Some(true) => (GOOD, "agrees"),
        Some(false) => (BAD, "drifted"),
        None => (URGENT, "cannot tell"),
    };
    let tree = match drift.clean {
        Some(true) => ", clean",
        Some(false) => ", with uncommitted changes",
        None => "",
    };
    let current = drift.current.as_ref().map_or("gone or unreadable".into(), head);
    let field = |name: &str, value: &str| Line::new(DIM, format!("  {name:10}")).and(PLAIN, value);
    [
        Line::new(BOLD, format!("{} {who}: ", short_id(&drift.session))).and(style, verdict),
        field("checkout", &drift.checkout),
        field("reported", &head(&drift.reported)),
        field("now", &(current + tree)),
        field("note", &drift.note),
    ]
}

fn head(head: &Head) -> String {
    let branch = head.branch.as_deref().unwrap_or("no branch");
    head.commit
        .as_ref()
        .map_or_else(|| branch.to_owned(), |commit| format!("{branch} at {commit:.10}"))
}

//! `presence drift`.

use std::{collections::BTreeMap, sync::Arc};

use presence_host::{Code, Drift, Head, Record};
use serde::Serialize;

use crate::{
    common::{Outcome, TableArgs, print_json, print_line},
    describe,
    screen::{self, BAD, BOLD, DIM, GOOD, Line, PLAIN, URGENT},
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

#[derive(Serialize)]
struct SharedCheckout<'a> {
    checkout: &'a str,
    sessions: Vec<&'a str>,
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let only = args.session.map(|id| describe::full_ref(&table, id)).transpose()?;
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
    let shared_checkouts = shared(&records, only.as_deref());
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
        let ids: Vec<_> = sessions.iter().copied().map(describe::id).collect();
        let advice = format!(" ({}); give each a worktree of its own", ids.join(", "));
        Line::new(URGENT, format!("{} agents share {checkout}", ids.len())).and(PLAIN, advice)
    }));
    screen::show(&lines)
}

fn shared<'a>(records: &'a [Arc<Record>], only: Option<&str>) -> Vec<SharedCheckout<'a>> {
    let mut checkouts = BTreeMap::<&str, Vec<&str>>::new();
    for record in records {
        checkouts.entry(&record.checkout.path).or_default().push(&record.session);
    }
    checkouts
        .retain(|_, sessions| sessions.len() > 1 && only.is_none_or(|s| sessions.contains(&s)));
    checkouts
        .into_iter()
        .map(|(checkout, sessions)| SharedCheckout { checkout, sessions })
        .collect()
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
        Line::new(BOLD, format!("{} {who}: ", describe::id(&drift.session))).and(style, verdict),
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

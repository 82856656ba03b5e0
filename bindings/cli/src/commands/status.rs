//! `presence status`.

use std::time::Duration;

use presence_fleet::__private::FleetStatus;
use presence_host::{
    __private::{now, warning},
    Reporter, TableStatus, Timestamp,
};
use serde::Serialize;

use super::flags::TableArgs;
use crate::{
    failure::Outcome,
    http::announce::{Running, running},
    install::{
        health::{Health, State, survey},
        installation::installed,
    },
    term::{
        describe,
        output::print_json,
        screen::{self, DIM, Line, PLAIN, URGENT},
    },
};

const EXAMPLES: &str = "\
Examples:
  presence status
  presence status --json

Run it first when the list looks wrong: each warning names its fix.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    table: TableArgs,
}

#[derive(Serialize)]
struct CommandStatus {
    #[serde(flatten)]
    table: TableStatus,
    hooks: Vec<&'static str>,
    harnesses: Vec<Health>,
    server: Option<Running>,
    fleet: Option<FleetStatus>,
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let store = args.table.store.folder()?;
    let harnesses = survey(&store);
    let fleet = presence_fleet::__private::status(&store);
    let mut status = CommandStatus {
        table: table.status()?,
        hooks: installed(),
        harnesses,
        server: running(&store),
        fleet: None,
    };
    match fleet {
        Ok(fleet) => status.fleet = fleet,
        Err(error) => status.table.warnings.push(warning("fleet_settings", error.to_string())),
    }
    let has_sessions = status.table.sessions.live + status.table.sessions.stale > 0;
    status.table.warnings.extend(status.fleet.iter().flat_map(|it| it.warnings(has_sessions)));
    status.table.warnings.extend(status.harnesses.iter().flat_map(Health::warnings));
    if args.table.json() { print_json(&status) } else { screen::show(&status.lines(now(&table)?)) }
}

fn field(name: &str, value: impl AsRef<str>) -> Line {
    Line::new(DIM, format!("{name:10}")).and(PLAIN, value)
}

impl CommandStatus {
    fn lines(&self, now: Timestamp) -> Vec<Line> {
        let TableStatus { version, contract, dialect, cursor, sessions, .. } = &self.table;
        let mut lines =
            vec![field("version", format!("{version}, contract {contract}, dialect {dialect}"))];
        if let Some(store) = &self.table.store {
            let (size, age) =
                (store.size_bytes.div_ceil(1024), Duration::from_millis(store.age_ms));
            let access = if store.read_only { ", read-only" } else { "" };
            let facts =
                format!("format {}, {size} KiB, {} old{access}", store.format, describe::span(age));
            lines.push(field("store", format!("{} ({facts})", store.folder)));
        }
        lines.push(field("cursor", cursor));
        let (live, stale, waiting) = (sessions.live, sessions.stale, sessions.waiting);
        lines.push(field("sessions", format!("{live} live, {stale} stale, {waiting} waiting")));
        lines.extend(self.table.reporters.iter().map(|one| reporter(one, now)));
        lines.push(match &self.hooks[..] {
            [] => field("hooks", "none; `presence hooks install` adds them"),
            harnesses => field("hooks", harnesses.join(", ")),
        });
        lines.extend(self.harnesses.iter().flat_map(harness));
        lines.push(match &self.server {
            Some(server) => field("server", format!("{} (pid {})", server.url, server.pid)),
            None => field("server", "not running; only HTTP clients need one"),
        });
        lines.extend(self.fleet.iter().flat_map(|it| fleet(it, now)));
        let warnings = self.table.warnings.iter();
        lines.extend(warnings.map(|w| Line::new(URGENT, "warning   ").and(PLAIN, &w.message)));
        lines
    }
}

/// Its state, and what is too slight for a warning.
fn harness(health: &Health) -> Vec<Line> {
    let name = health.harness;
    let (style, state) = match health.state {
        State::Working => (PLAIN, "working".into()),
        State::Limited => (URGENT, "working in part; see the warning".into()),
        State::Broken => (URGENT, "not working; see the warning".into()),
        State::Absent => (PLAIN, format!("no hooks; `presence hooks install {name}` adds them")),
    };
    let notes = health.problems.iter().filter(|problem| !problem.warns);
    let notes = notes.map(|note| field("note", format!("{name}: {}", note.message)));
    [field("harness", format!("{name}: ")).and(style, state)].into_iter().chain(notes).collect()
}

fn fleet(fleet: &FleetStatus, now: Timestamp) -> [Line; 2] {
    let link = match &fleet.link.error {
        None => Line::plain("reachable"),
        Some(_) => Line::new(URGENT, "unreachable"),
    };
    let titles = if fleet.titles { ", with titles" } else { "" };
    let mirror = match &fleet.mirror {
        None if !fleet.publishes => "none, since this user only reads".into(),
        None => "not running; the next hook, report or run starts it".into(),
        Some(mirror) => {
            let state = if mirror.up { "publishing" } else { "not publishing" };
            let age = describe::span(describe::elapsed(mirror.since, now));
            format!("{state} for {age} (pid {})", mirror.pid)
        }
    };
    let place = format!("{} as {}{titles}: ", fleet.url, fleet.machine);
    [field("fleet", place).then(&link), field("mirror", mirror)]
}

fn reporter(reporter: &Reporter, now: Timestamp) -> Line {
    let Reporter { binding, version, format, .. } = reporter;
    let sessions = describe::count(reporter.sessions, "session");
    let seen = describe::span(describe::elapsed(reporter.last_seen, now));
    let skew =
        if reporter.version_skew { format!(", writes format {format}") } else { String::new() };
    field("reporter", format!("{binding} {version}: {sessions}, last seen {seen} ago"))
        .and(URGENT, skew)
}

//! `presence history`.

use std::time::Duration;

use presence_host::{
    __private::{now, view},
    Timestamp,
};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use super::flags::{DialectArg, JsonArg, ViewArgs, parse_span};
use crate::{
    failure::Outcome,
    term::{
        columns::{Column, Row},
        grid::{ALL, Layout},
        output::{print_json, print_line},
        screen,
    },
};

const EXAMPLES: &str = "\
Examples:
  presence history
  presence history --since 2h
  presence history --since 2027-03-01T09:00:00+01:00 --json

The newest comes first. WAITED is how long the session waited for you.";

const LAYOUT: Layout = {
    use Column::*;
    Layout {
        order: &[Outcome, Name, Ended, Worked, Waited, Harness, Repository, Branch, Id, Task],
        claims: &[
            (Name, 16),
            (Outcome, ALL),
            (Name, 24),
            (Ended, ALL),
            (Worked, ALL),
            (Waited, ALL),
            (Name, 32),
            (Id, ALL),
            (Repository, 10),
            (Harness, ALL),
            (Branch, 12),
            (Task, 16),
            (Name, 48),
        ],
    }
};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Show only what ended since then: a span such as 2h, a date in UTC, or an RFC 3339 time
    #[arg(long, value_name = "TIME", value_parser = parse_since)]
    since: Option<Since>,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    view: ViewArgs,
}

#[derive(Clone, Copy)]
enum Since {
    Ago(Duration),
    At(OffsetDateTime),
}

fn parse_since(text: &str) -> Result<Since, &'static str> {
    let at = |text: &str| OffsetDateTime::parse(text, &Rfc3339).ok().map(Since::At);
    let moment = at(text).or_else(|| at(&format!("{text}T00:00:00Z")));
    moment.or_else(|| parse_span(text).ok().map(Since::Ago)).ok_or(
        "expected a span such as 2h, a date such as 2027-03-01, or a time such as \
         2027-03-01T09:00:00Z",
    )
}

impl Since {
    fn moment(self, now: Timestamp) -> Option<Timestamp> {
        let millis = match self {
            Self::Ago(span) => now.as_millis() - span.as_millis() as i64,
            Self::At(time) => time.unix_timestamp() * 1_000 + i64::from(time.millisecond()),
        };
        // An offset can push the last day of the year 9999 out of range.
        let in_range = |millis: i64| Timestamp::from_millis(millis.max(0));
        in_range(millis).or_else(|| in_range(millis - 86_400_000))
    }
}

pub fn run(args: Args) -> Outcome {
    let table = args.view.store.open(args.dialect.dialect)?;
    let now = now(&table)?;
    let since = args.since.and_then(|since| since.moment(now));
    let entries = view(&table, args.view.redact).history(since)?;
    if args.json.json {
        return print_json(&entries);
    }
    if entries.is_empty() {
        return print_line("no ended sessions");
    }
    let width = screen::width();
    let rows: Vec<_> = entries.iter().map(|entry| Row { entry, depth: 0, now }).collect();
    screen::show_within(&LAYOUT.draw(&rows, width).into_lines(), width)
}

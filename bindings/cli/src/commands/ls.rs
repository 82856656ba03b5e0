//! `presence ls`.

use std::io::{self, IsTerminal};

use super::{
    filter::Filter,
    flags::{DialectArg, JsonArg, ViewArgs},
};
use crate::{
    failure::Outcome,
    term::{
        board,
        output::{print_json, print_line},
        screen::{self, Line},
    },
};

const EXAMPLES: &str = "\
Examples:
  presence ls
  presence ls --summary
  presence ls --attention --checkout .
  presence ls --entries --redact

FOR is the time in the present status. A finished or failed session stays marked until you have \
seen it: see `presence jump` and `presence seen`. A session that has been silent for 90 s shows as \
unknown, unless its process is alive and it was waiting, blocked or idle.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("json", |json| json.help("Print the live sessions' records, as a snapshot")))]
pub struct Args {
    /// Print one short line, for tmux or a prompt
    #[arg(long, conflicts_with = "json")]
    summary: bool,
    /// Print the rows as one JSON array of entries
    #[arg(long, conflicts_with = "summary")]
    entries: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    view: ViewArgs,
}

pub fn run(args: Args) -> Outcome {
    let table = args.view.store.open(args.dialect.dialect)?;
    if args.json.json && !args.entries {
        return print_json(&args.filter.snapshot(&table, args.view.redact)?);
    }
    let reading = args.filter.read(&table, args.view.redact)?;
    if args.entries {
        return print_json(&reading.entries);
    }
    if args.summary {
        return print_line(board::summary(&reading.entries));
    }
    if reading.entries.is_empty() {
        let mut lines = vec![Line::plain(board::summary(&[]))];
        let may_be_new = io::stdout().is_terminal() && !args.filter.is_set();
        lines.extend(may_be_new.then(board::first_step).flatten());
        return screen::show(&lines);
    }
    let width = screen::width();
    let rows = board::rows(reading.entries.iter().collect(), reading.now);
    screen::show_within(&board::LAYOUT.draw(&rows, width).into_lines(), width)
}

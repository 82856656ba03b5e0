//! `presence ls`.

use std::io::{self, IsTerminal};

use presence_host::__private::view;

use super::flags::{DialectArg, JsonArg, ViewArgs};
use crate::{
    failure::Outcome,
    term::{
        board::{self, Board},
        output::{print_json, print_line},
        screen::{self, Line},
    },
};

const EXAMPLES: &str = "\
Examples:
  presence ls
  presence ls --summary
  presence ls --json --redact

AGE is the time since the last report. A session that has been silent for 90 s shows as unknown, \
unless its process is alive and it was waiting, blocked or idle.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print one short line, for tmux or a prompt
    #[arg(long, conflicts_with = "json")]
    summary: bool,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    view: ViewArgs,
}

pub fn run(args: Args) -> Outcome {
    let table = args.view.store.open(args.dialect.dialect)?;
    if args.json.json {
        return print_json(&view(&table, args.view.redact).snapshot()?);
    }
    let board = Board::read(&table, args.view.redact)?;
    if args.summary {
        return print_line(board.summary());
    }
    if board.is_empty() {
        let mut lines = vec![Line::plain(board.summary())];
        lines.extend(io::stdout().is_terminal().then(board::first_step).flatten());
        return screen::show(&lines);
    }
    let width = screen::width();
    screen::show_within(&board.lines(width), width)
}

//! `presence ls`.

use std::{
    collections::HashSet,
    io::{self, IsTerminal},
    time::Duration,
};

use presence_fleet::__private::Remotes;
use presence_host::{__private::board::Reading, Presence};

use super::{
    filter::Filter,
    flags::{DialectArg, JsonArg, ViewArgs},
    reach::{MOMENT, Reach},
};
use crate::{
    failure::Outcome,
    term::{
        board, describe,
        output::{print_json, print_line, warn},
        screen::{self, BAD, Line},
    },
};

/// How long a machine may take to give its first answer.
const LAST_CALL: Duration = Duration::from_secs(10);

const EXAMPLES: &str = "\
Examples:
  presence ls
  presence ls --summary
  presence ls --attention --checkout .
  presence ls --entries --redact
  presence ls --fleet --ssh build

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
    reach: Reach,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    view: ViewArgs,
}

pub fn run(args: Args) -> Outcome {
    let (dialect, redact) = (args.dialect.dialect, args.view.redact);
    let table = args.view.store.open(dialect)?;
    let following = args.reach.follow(&table, &args.view.store, dialect, redact)?;
    let remotes = following.as_deref();
    if !args.json.json && !args.entries && !args.summary {
        return list(&args, &table, remotes);
    }
    let missing = remotes.map_or(Vec::new(), |remotes| {
        remotes.give_up_after(LAST_CALL);
        remotes.missing(redact)
    });
    if args.summary {
        let summary = board::summary(&args.filter.read(&table, remotes, redact)?.entries);
        return print_line(summary + &board::gaps(&missing));
    }
    missing.iter().map(describe::missing).for_each(warn);
    match args.entries {
        true => print_json(&args.filter.read(&table, remotes, redact)?.entries),
        false => print_json(&args.filter.snapshot(&table, remotes, redact)?),
    }
}

/// A slow machine holds up no other: its rows follow in a list of their own.
fn list(args: &Args, table: &Presence, remotes: Option<&Remotes>) -> Outcome {
    let read = || args.filter.read(table, remotes, args.view.redact);
    let is_whole = remotes.is_none_or(|remotes| remotes.settle(MOMENT));
    let first = read()?;
    draw(&first)?;
    let mut is_empty = first.entries.is_empty();
    if let Some(remotes) = remotes.filter(|_| !is_whole) {
        remotes.give_up_after(LAST_CALL);
        let shown: HashSet<_> = first.entries.iter().map(|it| &it.record.session).collect();
        let mut late = read()?;
        late.entries.retain(|it| !shown.contains(&it.record.session));
        is_empty &= late.entries.is_empty();
        draw(&late)?;
    }
    let mut lines = Vec::from_iter(is_empty.then(|| Line::plain(board::summary(&[]))));
    let may_be_new = is_empty && io::stdout().is_terminal() && !args.filter.is_set();
    lines.extend((may_be_new && remotes.is_none()).then(board::first_step).flatten());
    let missing = remotes.into_iter().flat_map(|remotes| remotes.missing(args.view.redact));
    lines.extend(missing.map(|missing| Line::new(BAD, describe::missing(&missing))));
    screen::show(&lines)
}

fn draw(Reading { now, entries }: &Reading) -> Outcome {
    if entries.is_empty() {
        return Ok(());
    }
    let (rows, width) = (board::rows(entries.iter().collect(), *now), screen::width());
    screen::show_within(&board::LAYOUT.draw(&rows, width).into_lines(), width)
}

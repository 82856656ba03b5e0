//! `presence prune`.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use presence_host::{
    __private::{apply_pruning, short_id},
    PruneCandidate, PruneOutcome, PruneReason,
};

use super::flags::{TableArgs, parse_span};
use crate::{
    failure::{Failure, Outcome},
    term::{
        describe,
        output::{print_json, print_line},
        screen::{self, Line},
    },
};

const EXAMPLES: &str = "\
Examples:
  presence prune
  presence prune --stale-for 10m --yes

It lists the stale sessions that have been silent for too long or whose checkout is gone, and \
spares those whose process is alive. Nothing ends without --yes or your confirmation.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How long a stale session must have been silent
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = parse_span)]
    stale_for: Duration,
    /// End them without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let mut pruning = table.prune(args.stale_for.as_millis() as u64, false)?;
    let preview: Vec<_> = pruning.sessions.iter().map(preview).collect();
    let counted = describe::count(preview.len(), "session");
    let asks = !args.yes && !args.table.json() && !preview.is_empty();
    if asks {
        screen::show(&preview)?;
    }
    let confirmed = args.yes || (asks && confirm(&counted)?);
    if confirmed {
        apply_pruning(&table, &mut pruning)?;
    }
    if args.table.json() {
        print_json(&pruning)
    } else if preview.is_empty() {
        print_line("nothing to prune")
    } else if confirmed {
        let mut lines = if asks { Vec::new() } else { preview };
        lines.extend(pruning.sessions.iter().filter_map(skipped));
        let ended = pruning.sessions.iter().filter(|it| it.outcome == PruneOutcome::Ended).count();
        lines.push(Line::plain(format!("ended {}", describe::count(ended, "session"))));
        screen::show(&lines)
    } else {
        print_line(format_args!("nothing was ended; --yes would end {counted}"))
    }
}

/// No, unless a person at a terminal says yes.
fn confirm(counted: &str) -> Outcome<bool> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    let mut answer = String::new();
    write!(io::stderr(), "End {counted}? [y/N] ")
        .and_then(|()| io::stdin().read_line(&mut answer))
        .map_err(|error| Failure::new(format_args!("cannot ask for confirmation: {error}")))?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn name(PruneCandidate { record, .. }: &PruneCandidate) -> String {
    format!("{} {}", short_id(&record.session), describe::who(record))
}

fn preview(candidate: &PruneCandidate) -> Line {
    let silence = describe::span(Duration::from_millis(candidate.silent_ms));
    let checkout = &candidate.record.checkout.path;
    let words = candidate.reasons.iter().map(|reason| match reason {
        PruneReason::CheckoutGone => format!("its checkout {checkout} is gone"),
        _ => format!("silent for {silence}"),
    });
    Line::plain(format!("{}: {}", name(candidate), words.collect::<Vec<_>>().join(", and ")))
}

fn skipped(candidate: &PruneCandidate) -> Option<Line> {
    let why = match candidate.outcome {
        PruneOutcome::ReportedSince => "it has reported since",
        PruneOutcome::AlreadyGone => "it had already ended",
        _ => return None,
    };
    Some(Line::plain(format!("skipped {}: {why}", name(candidate))))
}

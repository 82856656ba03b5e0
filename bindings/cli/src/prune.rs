//! `presence prune`.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

use presence_host::{Code, Entry, Liveness, Presence, Record, Timestamp};
use serde::Serialize;

use crate::{
    common::{Failure, Outcome, TableArgs, print_json, print_line},
    describe,
    screen::{self, Line},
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
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = describe::parse_span)]
    stale_for: Duration,
    /// End them without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(Serialize)]
struct Pruning {
    stale_for_ms: u128,
    sessions: Vec<Candidate>,
}

#[derive(Serialize)]
struct Candidate {
    record: Arc<Record>,
    revision: u64,
    silent_ms: u64,
    reasons: Vec<Reason>,
    outcome: Fate,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    Silent,
    CheckoutGone,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Fate {
    Previewed,
    Ended,
    ReportedSince,
    AlreadyGone,
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let (entries, now) = (table.entries()?, table.now()?);
    let candidate = |entry| Candidate::of(entry, now, args.stale_for);
    let mut sessions: Vec<_> = entries.into_iter().filter_map(candidate).collect();
    let preview: Vec<_> = sessions.iter().map(Candidate::preview).collect();
    let counted = describe::count(sessions.len(), "session");
    let asks = !args.yes && !args.table.json() && !sessions.is_empty();
    if asks {
        screen::show(&preview)?;
    }
    let confirmed = args.yes || (asks && confirm(&counted)?);
    if confirmed {
        sessions.iter_mut().try_for_each(|candidate| candidate.end(&table))?;
    }
    if args.table.json() {
        print_json(&Pruning { stale_for_ms: args.stale_for.as_millis(), sessions })
    } else if sessions.is_empty() {
        print_line("nothing to prune")
    } else if confirmed {
        let mut lines = if asks { Vec::new() } else { preview };
        lines.extend(sessions.iter().filter_map(Candidate::skipped));
        let ended = sessions.iter().filter(|candidate| candidate.outcome == Fate::Ended).count();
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

impl Candidate {
    fn of(entry: Entry, now: Timestamp, stale_for: Duration) -> Option<Self> {
        let Entry { record, revision, process, .. } = entry;
        if !record.stale || process == Liveness::Alive {
            return None;
        }
        let silent = describe::elapsed(record.reported_at, now);
        // A folder that we may not look into is not known to be gone.
        let gone = matches!(Path::new(&record.checkout.path).try_exists(), Ok(false));
        let reasons =
            [(silent > stale_for).then_some(Reason::Silent), gone.then_some(Reason::CheckoutGone)];
        let reasons: Vec<_> = reasons.into_iter().flatten().collect();
        let (silent_ms, outcome) = (silent.as_millis() as u64, Fate::Previewed);
        (!reasons.is_empty()).then_some(Self { record, revision, silent_ms, reasons, outcome })
    }

    fn end(&mut self, table: &Presence) -> Outcome {
        self.outcome = match table.prune(&self.record.session, self.revision) {
            Ok(_) => Fate::Ended,
            Err(error) if error.code() == Code::RevisionConflict => Fate::ReportedSince,
            Err(error) if error.code() == Code::NotFound => Fate::AlreadyGone,
            Err(error) => return Err(error.into()),
        };
        Ok(())
    }

    fn name(&self) -> String {
        format!("{} {}", describe::id(&self.record.session), describe::who(&self.record))
    }

    fn preview(&self) -> Line {
        let silence = describe::span(Duration::from_millis(self.silent_ms));
        let words = self.reasons.iter().map(|reason| match reason {
            Reason::Silent => format!("silent for {silence}"),
            Reason::CheckoutGone => format!("its checkout {} is gone", self.record.checkout.path),
        });
        Line::plain(format!("{}: {}", self.name(), words.collect::<Vec<_>>().join(", and ")))
    }

    fn skipped(&self) -> Option<Line> {
        let why = match self.outcome {
            Fate::ReportedSince => "it has reported since",
            Fate::AlreadyGone => "it had already ended",
            Fate::Previewed | Fate::Ended => return None,
        };
        Some(Line::plain(format!("skipped {}: {why}", self.name())))
    }
}

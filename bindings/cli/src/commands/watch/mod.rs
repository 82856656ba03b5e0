//! `presence watch`.

mod entries;
mod exec;

use std::{ffi::OsString, time::Duration};

use presence_fleet::__private::{MergedAlerts, MergedWatcher};
use presence_host::{
    __private::{now, outage::outlast, short_id, view},
    Alert, Attention, Cause, Change, ChangeData, Code, Event, Presence, Result, Timestamp,
};
use serde::Serialize;

use self::exec::Notifier;
use super::{
    flags::{DialectArg, JsonArg, ViewArgs, parse_span},
    reach::{MOMENT, Reach},
    wait::either_spelling,
};
use crate::{
    failure::Outcome,
    sys::when_stdout_closes,
    term::{
        describe,
        output::{print_json, warn_of_outage},
        screen::{self, BAD, DIM, GOOD, Line, PLAIN, URGENT},
    },
};

const EXAMPLES: &str = r#"Examples:
  presence watch
  presence watch --json --cursor "$cursor"
  presence watch --entries
  presence watch --needs-you --settle 5s
  presence watch --on needs_you,failed,finished
  presence watch --needs-you --exec sh -c 'notify-send -- "$PRESENCE_TITLE" "$PRESENCE_TEXT"'

The program of --exec is started directly, never through a shell. It gets the session's record on stdin, and these variables: PRESENCE_KIND, PRESENCE_TITLE, PRESENCE_TEXT, PRESENCE_ACTION, PRESENCE_REASON, PRESENCE_SESSION, PRESENCE_NAME, PRESENCE_AGENT, PRESENCE_HARNESS, PRESENCE_REPOSITORY, PRESENCE_BRANCH, PRESENCE_CHECKOUT, PRESENCE_TASK and PRESENCE_MACHINE."#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("alerts").multiple(true))]
pub struct Args {
    /// Resume after this cursor, from `watch --json` or `status`
    #[arg(long)]
    cursor: Option<String>,
    /// Print the board and then its differences, as JSON
    #[arg(long, conflicts_with_all = ["cursor", "alerts", "settle", "exec"])]
    entries: bool,
    /// With --entries, print an empty difference after each quiet second
    #[arg(long, requires = "entries")]
    beat: bool,
    /// Print only alerts of these kinds: each one once, if it is still open after the settle time
    #[arg(long, value_name = "KIND", value_delimiter = ',', group = "alerts")]
    #[arg(value_parser = either_spelling(Attention::ALL, Attention::as_str))]
    on: Vec<Attention>,
    /// The same as --on needs_you
    #[arg(long, visible_alias = "required-action", group = "alerts")]
    needs_you: bool,
    /// How long an alert must stay open
    #[arg(long, value_name = "TIME", default_value = "2s", requires = "alerts")]
    #[arg(value_parser = parse_span)]
    settle: Duration,
    /// Run this for each alert; it takes the rest of the command line
    #[arg(long, value_names = ["PROGRAM", "ARG"], num_args = 1.., allow_hyphen_values = true)]
    #[arg(requires = "alerts")]
    exec: Vec<OsString>,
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
    let notifier =
        args.exec.split_first().map(|(name, rest)| Notifier::find(name, rest)).transpose()?;
    let table = args.view.store.open(args.dialect.dialect)?;
    let redact = args.view.redact;
    let following = args.reach.follow(&table, &args.view.store, args.dialect.dialect, redact)?;
    if let Some(remotes) = &following {
        remotes.warn_of_gaps(redact);
        remotes.settle(MOMENT);
    }
    if args.entries {
        return entries::run(&table, following.as_deref(), redact, args.beat);
    }
    let view = view(&table, redact);
    // No cursor outlives a merged view, so that starts afresh.
    let cursor = args.cursor.as_deref().filter(|_| following.is_none());
    // So that `presence watch | head -1` ends at once, not at the next change. It comes after the
    // watcher is made, which would fail on a closed table.
    let closing = table.clone();
    let end_with_stdout = || when_stdout_closes(move || closing.close());
    let mut on = args.on.clone();
    on.extend(args.needs_you.then_some(Attention::NeedsYou));
    match (on.is_empty(), following.as_deref()) {
        (false, None) => {
            let mut alerts = view.alerts(&on, cursor, args.settle)?;
            end_with_stdout();
            alert(&args, &table, || alerts.next().transpose(), notifier)
        }
        (false, Some(remotes)) => {
            let local = view.alerts(&on, cursor, args.settle)?;
            let alerts = MergedAlerts::new(local, remotes, &on, args.settle, redact);
            end_with_stdout();
            alert(&args, &table, || until_closed(alerts.wait()), notifier)
        }
        (true, None) => {
            let mut watcher = view.watch(cursor)?;
            end_with_stdout();
            follow(&args, &table, || watcher.next().transpose(), |it, now| line(it, None, now))
        }
        (true, Some(remotes)) => {
            let watcher = MergedWatcher::new(view, remotes, redact)?;
            end_with_stdout();
            let next = || Ok(until_closed(watcher.next_timeout(Duration::MAX))?.flatten());
            follow(&args, &table, next, |it, now| line(&it.change, it.machine.as_deref(), now))
        }
    }
}

fn until_closed<T>(next: Result<T>) -> Result<Option<T>> {
    match next {
        Err(error) if error.code() == Code::Closed => Ok(None),
        next => next.map(Some),
    }
}

fn follow<T: Serialize>(
    args: &Args,
    table: &Presence,
    mut next: impl FnMut() -> Result<Option<T>>,
    line: impl Fn(&T, Timestamp) -> Line,
) -> Outcome {
    while let Some(change) = outlast(&mut next, warn_of_outage)? {
        if args.json.json {
            print_json(&change)?;
        } else if let Ok(now) = now(table) {
            screen::show(&[line(&change, now)])?;
        }
    }
    Ok(())
}

fn line(change: &Change, machine: Option<&str>, now: Timestamp) -> Line {
    let (time, text) = match &change.data {
        ChangeData::Record(record) => {
            let aged = matches!(change.event, Event::Stale | Event::Expired);
            // A machine may come back with nothing new to report.
            let is_back = machine.is_some() && change.event == Event::Resumed;
            let time =
                if aged || is_back { now } else { record.ended_at.unwrap_or(record.reported_at) };
            // The record of a killed agent says `done` too.
            let text = match (change.cause, change.event) {
                (Some(Cause::ProcessExit), _) => describe::state(record, "its process exited"),
                (Some(Cause::Prune), _) => describe::state(record, "pruned"),
                (_, Event::Expired) if machine.is_some() => {
                    describe::state(record, "no longer listed")
                }
                (_, Event::Expired) => describe::state(record, "silent for too long"),
                _ => describe::session(record),
            };
            (time, describe::on(machine, text))
        }
        _ => {
            let open = describe::count(change.new_needs.len(), "open need");
            (now, format!("{}, {open}", describe::count(change.records().len(), "session")))
        }
    };
    let style = if change.new_needs.is_empty() { PLAIN } else { URGENT };
    Line::new(DIM, format!("{time} ")).and(style, format!("{:17} ", change.event)).and(PLAIN, text)
}

fn alert(
    args: &Args,
    table: &Presence,
    mut next: impl FnMut() -> Result<Option<Alert>>,
    notifier: Option<Notifier>,
) -> Outcome {
    while let Some(alert) = outlast(&mut next, warn_of_outage)? {
        if args.json.json {
            print_json(&alert)?;
        } else if let Ok(now) = now(table) {
            let head = Line::new(DIM, format!("{now} {} ", short_id(&alert.entry.record.session)));
            let (title, text) = describe::alert(&alert);
            let style = match alert.kind {
                Attention::Failed => BAD,
                Attention::Finished => GOOD,
                _ => URGENT,
            };
            screen::show(&[head.and(style, title).and(PLAIN, format!(": {text}"))])?;
        }
        if let Some(notifier) = &notifier {
            notifier.start(alert);
        }
    }
    Ok(())
}

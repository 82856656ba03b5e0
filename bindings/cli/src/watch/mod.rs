//! `presence watch`.

mod alerts;
mod exec;

use std::{ffi::OsString, time::Duration};

use presence_host::{Cause, Change, ChangeData, Code, Event, Presence, Timestamp, Watcher};

use self::{alerts::Alerts, exec::Program};
use crate::{
    common::{DialectArg, JsonArg, Outcome, print_json},
    describe,
    screen::{self, DIM, Line, PLAIN, URGENT},
    view::{View, ViewArgs},
};

const EXAMPLES: &str = r#"Examples:
  presence watch
  presence watch --json --cursor "$cursor"
  presence watch --needs-you --settle 5s
  presence watch --needs-you --exec sh -c 'notify-send -- "$PRESENCE_TITLE" "$PRESENCE_TEXT"'

The program of --exec is started directly, never through a shell. It gets the session's record on stdin, and these variables: PRESENCE_TITLE, PRESENCE_TEXT, PRESENCE_ACTION, PRESENCE_REASON, PRESENCE_SESSION, PRESENCE_AGENT, PRESENCE_HARNESS, PRESENCE_REPOSITORY, PRESENCE_BRANCH, PRESENCE_CHECKOUT and PRESENCE_TASK."#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Resume after this cursor, from `watch --json` or `status`
    #[arg(long)]
    cursor: Option<String>,
    /// Print only needs: each one once, if it is still open after the settle time
    #[arg(long, visible_alias = "required-action")]
    needs_you: bool,
    /// How long a need must stay open
    #[arg(long, value_name = "TIME", default_value = "2s", requires = "needs_you")]
    #[arg(value_parser = describe::parse_span)]
    settle: Duration,
    /// Run this for each need; it takes the rest of the command line
    #[arg(long, value_names = ["PROGRAM", "ARG"], num_args = 1.., allow_hyphen_values = true)]
    #[arg(requires = "needs_you")]
    exec: Vec<OsString>,
    #[command(flatten)]
    json: JsonArg,
    #[command(flatten)]
    dialect: DialectArg,
    #[command(flatten)]
    view: ViewArgs,
}

pub fn run(args: Args) -> Outcome {
    let program =
        args.exec.split_first().map(|(name, rest)| Program::find(name, rest)).transpose()?;
    let view = args.view.open(args.dialect.dialect)?;
    let watcher = view.watch(args.cursor.as_deref())?;
    close_with_stdout(view.table.clone());
    if args.needs_you {
        alert(&args, &view, &watcher, program)
    } else {
        follow(&args, &view, watcher)
    }
}

fn follow(args: &Args, view: &View, watcher: Watcher) -> Outcome {
    for change in watcher {
        let change = change?;
        if args.json.json {
            print_json(&change)?;
        } else if let Ok(now) = view.table.now() {
            screen::show(&[line(&change, now)])?;
        }
    }
    Ok(())
}

fn line(change: &Change, now: Timestamp) -> Line {
    let (time, text) = match &change.data {
        ChangeData::Record(record) => {
            let aged = matches!(change.event, Event::Stale | Event::Expired);
            let time = if aged { now } else { record.ended_at.unwrap_or(record.reported_at) };
            // The record of a killed agent says `done` too.
            let text = match (change.cause, change.event) {
                (Some(Cause::ProcessExit), _) => describe::state(record, "its process exited"),
                (Some(Cause::Prune), _) => describe::state(record, "pruned"),
                (_, Event::Expired) => describe::state(record, "silent for too long"),
                _ => describe::session(record),
            };
            (time, text)
        }
        _ => {
            let open = describe::count(change.new_needs.len(), "open need");
            (now, format!("{}, {open}", describe::count(change.records().len(), "session")))
        }
    };
    let style = if change.new_needs.is_empty() { PLAIN } else { URGENT };
    Line::new(DIM, format!("{time} ")).and(style, format!("{:17} ", change.event)).and(PLAIN, text)
}

fn alert(args: &Args, view: &View, watcher: &Watcher, program: Option<Program>) -> Outcome {
    let mut alerts = Alerts::new(args.settle);
    loop {
        let (due, now) =
            match alerts.next(view, watcher).and_then(|due| Ok((due, view.table.now()?))) {
                Err(error) if error.code() == Code::Closed => return Ok(()),
                other => other?,
            };
        if args.json.json {
            print_json(&due)?;
        } else {
            let head = Line::new(DIM, format!("{now} {} ", describe::id(&due.session)));
            screen::show(&[head.and(URGENT, due.title()).and(PLAIN, format!(": {}", due.text()))])?;
        }
        if let Some(program) = &program {
            program.start(due);
        }
    }
}

/// Lets `presence watch | head -1` end at once, not at the next change.
fn close_with_stdout(table: Presence) {
    #[cfg(target_os = "linux")]
    std::thread::spawn(move || {
        use rustix::event::{PollFd, PollFlags, poll};
        let stdout = std::io::stdout();
        // Errors and hang-ups are reported without being asked for.
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok() {
            table.close();
        }
    });
    #[cfg(not(target_os = "linux"))]
    drop(table);
}

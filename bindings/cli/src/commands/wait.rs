//! `presence wait`.

use std::{path::PathBuf, str::FromStr, time::Duration};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use presence_fleet::__private::{Wanted, wait};
use presence_host::{
    __private::{entry, full_ref, optional_target},
    Error, Until,
};

use super::{
    flags::{TableArgs, parse_span},
    reach::Reach,
};
use crate::{
    failure::Outcome,
    term::{
        describe,
        output::print_json,
        screen::{self, Line},
    },
};

const EXAMPLES: &str = r#"Examples:
  presence wait --until needs_you
  presence wait --until idle,done --checkout ~/shop --timeout 10m
  presence wait --until idle --key nightly --after "$cursor"
  presence wait --until succeeded --key nightly

It prints the session that matched. With no --session, --key or --checkout, any session can.
Exit codes: 0 matched, 3 the session is gone or ended in another way, 124 timed out."#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The states to wait for, with commas between them
    #[arg(long, required = true, value_name = "STATE", value_delimiter = ',')]
    #[arg(value_parser = either_spelling(Until::ALL, Until::as_str))]
    until: Vec<Until>,
    /// Follow the session with this ref, or with this ID from `presence ls`
    #[arg(long, value_name = "REF", group = "target")]
    session: Option<String>,
    /// Follow the session with this key, even if it has yet to start
    #[arg(long, group = "target")]
    key: Option<String>,
    /// Follow the sessions in this folder's checkout, even if they have yet to start
    #[arg(long, visible_alias = "cwd", value_name = "PATH", group = "target")]
    checkout: Option<PathBuf>,
    /// Count only changes after this cursor, from `status` or `watch --json`
    #[arg(long, value_name = "CURSOR", conflicts_with_all = ["fleet", "ssh"])]
    after: Option<String>,
    /// Give up after this long; 0 checks once [default: never]
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    timeout: Option<Duration>,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    table: TableArgs,
}

/// Parses one of a vocabulary's names, and also takes `needs-you`, as the flags spell it.
pub fn either_spelling<T>(
    values: &[T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T>
where
    T: Copy + FromStr<Err = Error> + Send + Sync + 'static,
{
    let value =
        |name| PossibleValue::new(name).aliases((name == "needs_you").then_some("needs-you"));
    PossibleValuesParser::new(values.iter().copied().map(name).map(value))
        .try_map(|name| name.replace('-', "_").parse::<T>())
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let following = args.reach.follow(&table, &args.table.store, args.table.dialect(), false)?;
    // A path is only text to another machine.
    let record = if let Some(remotes) = following.as_ref().filter(|_| args.checkout.is_none()) {
        remotes.warn_of_gaps(false);
        let wanted =
            args.session.as_deref().map(Wanted::Session).or(args.key.as_deref().map(Wanted::Key));
        wait(&table, remotes, &args.until, wanted.unwrap_or(Wanted::Any), args.timeout)?
    } else {
        let session = args.session.map(|id| full_ref(&table, id)).transpose()?;
        let target =
            optional_target(session.as_deref(), args.key.as_deref(), args.checkout.as_deref())?;
        table.wait(&args.until, target, args.after.as_deref(), args.timeout)?
    };
    if args.table.json() {
        return print_json(&record);
    }
    // A record says `done` whatever the outcome.
    let asks_how = args.until.iter().any(|until| matches!(until, Until::Succeeded | Until::Failed));
    let remote = following.and_then(|remotes| remotes.entry(&record.session, false));
    let machine = remote.as_ref().and_then(|entry| entry.machine.clone());
    let ended = (asks_how && record.ended_at.is_some())
        .then(|| remote.or_else(|| entry(&table, &record.session).ok()));
    let line = ended.and_then(|entry| describe::outcome(&entry?));
    let line = line.unwrap_or_else(|| describe::on(machine.as_deref(), describe::session(&record)));
    screen::show(&[Line::plain(line)])
}

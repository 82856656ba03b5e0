//! `presence wait`.

use std::{path::PathBuf, time::Duration};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use presence_host::{
    __private::{full_ref, optional_target},
    Until,
};

use super::flags::{TableArgs, parse_span};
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

It prints the session that matched. With no --session, --key or --checkout, any session can.
Exit codes: 0 matched, 3 the session is gone, 124 timed out."#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The states to wait for, with commas between them
    #[arg(long, required = true, value_name = "STATE", value_delimiter = ',', value_parser = state())]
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
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// Give up after this long; 0 checks once [default: never]
    #[arg(long, value_name = "TIME", value_parser = parse_span)]
    timeout: Option<Duration>,
    #[command(flatten)]
    table: TableArgs,
}

/// Also takes `needs-you`, as the flags spell it.
fn state() -> impl TypedValueParser<Value = Until> {
    let value = |until: &Until| {
        PossibleValue::new(until.as_str())
            .aliases((*until == Until::NeedsYou).then_some("needs-you"))
    };
    PossibleValuesParser::new(Until::ALL.iter().map(value))
        .try_map(|name| name.replace('-', "_").parse::<Until>())
}

pub fn run(args: Args) -> Outcome {
    let table = args.table.open()?;
    let session = args.session.map(|id| full_ref(&table, id)).transpose()?;
    let target =
        optional_target(session.as_deref(), args.key.as_deref(), args.checkout.as_deref())?;
    let record = table.wait(&args.until, target, args.after.as_deref(), args.timeout)?;
    if args.table.json() {
        print_json(&record)
    } else {
        screen::show(&[Line::plain(describe::session(&record))])
    }
}

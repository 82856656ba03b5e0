//! `presence seen`.

use presence_host::{
    __private::{entry, full_ref},
    Code, Dialect,
};

use super::flags::StoreArg;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
Examples:
  presence seen 3f9a1c
  presence seen 3f9a1c b27e04

A finished session then shows as idle, and a failed one leaves the list and stays in the history. \
If any REF is unknown, nothing is marked.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A session's ref, or its ID from `presence ls`
    #[arg(required = true, value_name = "REF")]
    sessions: Vec<String>,
    #[command(flatten)]
    store: StoreArg,
}

pub fn run(args: Args) -> Outcome {
    let table = args.store.open(Dialect::default())?;
    let found = args.sessions.into_iter().map(|id| entry(&table, &full_ref(&table, id)?));
    for entry in found.collect::<Result<Vec<_>, _>>()? {
        match table.mark_seen(&entry.record.session) {
            // It has gone since, and its mark with it.
            Err(error) if error.code() == Code::NotFound => {}
            marked => marked?,
        }
    }
    Ok(())
}

//! `presence rename`.

use presence_host::{__private::full_ref, Dialect};

use super::flags::StoreArg;
use crate::failure::Outcome;

const EXAMPLES: &str = "\
Examples:
  presence rename 3f9a1c 'Orders migration'
  presence rename 3f9a1c ''";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A session's ref, or its ID from `presence ls`
    #[arg(value_name = "REF")]
    session: String,
    /// One line, which is cut at 256 characters; an empty one takes the name away
    name: String,
    #[command(flatten)]
    store: StoreArg,
}

pub fn run(args: Args) -> Outcome {
    let table = args.store.open(Dialect::default())?;
    Ok(table.rename(&full_ref(&table, args.session)?, Some(&args.name))?)
}

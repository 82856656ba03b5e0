//! `presence serve`.

use super::{
    devices,
    flags::{ServerDialectArg, StoreArg},
    reach::{MOMENT, Reach},
};
use crate::{
    failure::Outcome,
    http::{self, Settings},
};

const EXAMPLES: &str = "\
Examples:
  presence serve
  presence serve --web
  presence serve --port 0 --rotate

Only the page and clients that speak nothing but HTTP need it. Those find the port in server.json \
and the bearer token in token, both in the table's folder.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(long, value_name = "N", env = "ARCANE_PRESENCE_PORT", default_value = "")]
    #[arg(value_parser = port, hide_default_value = true, allow_negative_numbers = true)]
    #[arg(help = "The port on 127.0.0.1; 0 lets the system choose [default: 27226]")]
    port: u16,
    /// Replace the bearer token
    #[arg(long)]
    rotate: bool,
    /// Also show the board as a page to paired browsers, and print a link that pairs one
    #[arg(long)]
    web: bool,
    #[command(flatten)]
    reach: Reach,
    #[command(flatten)]
    dialect: ServerDialectArg,
    #[command(flatten)]
    store: StoreArg,
}

/// An empty variable counts as unset.
fn port(text: &str) -> Result<u16, &'static str> {
    if text.is_empty() { Ok(27_226) } else { text.parse().map_err(|_| "expected 0 to 65535") }
}

pub fn run(args: Args) -> Outcome {
    let table = args.store.open(args.dialect.0.usual)?;
    let following = args.reach.follow(&table, &args.store, args.dialect.0.usual, false)?;
    if let Some(remotes) = &following {
        remotes.warn_of_gaps(false);
        remotes.settle(MOMENT);
    }
    let Args { port, rotate, web, dialect, store, .. } = args;
    let settings = Settings { dialects: dialect.0, store: store.folder()?, port, rotate, web };
    let greet = |url: &str| if web { devices::greet(&store, url) } else { Ok(()) };
    http::serve(table, following.as_deref().cloned(), settings, greet)
}

//! `presence mcp`.

use super::flags::{ServerDialectArg, StoreArg};
use crate::{failure::Outcome, mcp};

const EXAMPLES: &str = "\
Examples:
  presence mcp
  presence mcp --dialect v1.23

An MCP client starts it. The tools presence_report and presence_end use the session of the agent's \
hooks if there is one, and else a session that ends with this process.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    dialect: ServerDialectArg,
    #[command(flatten)]
    store: StoreArg,
}

pub fn run(args: Args) -> Outcome {
    mcp::serve(args.store.options(), args.store.folder().ok(), args.dialect.0)
}

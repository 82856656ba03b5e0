//! `presence mcp`: the shared table as a Model Context Protocol server on stdio.

mod handler;
mod message;
mod stdio;
mod table;
mod tools;

use std::{sync::Arc, time::Duration};

use tokio::{sync::watch, time};

use crate::{
    common::{DialectArg, Failure, Outcome, StoreArg},
    runtime,
};

/// How long a locked store may delay the exit.
const LEAVE_GRACE: Duration = Duration::from_secs(3);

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
    dialect: DialectArg,
    #[command(flatten)]
    store: StoreArg,
}

pub fn run(args: Args) -> Outcome {
    runtime::run(async {
        let stop = runtime::stop_signal()?;
        let table = Arc::new(table::Table::new(args.store, args.dialect.dialect));
        let ended = watch::Sender::new(false);
        let server = handler::Server::new(table.clone(), ended.subscribe());
        let transport = stdio::Stdio::start(ended).map_err(Failure::new)?;
        // No handshake is demanded first: arcane-cli answers any request at any time.
        let service = rmcp::service::serve_directly(server, transport, None);
        tokio::select! {
            _ = service.waiting() => {}
            () = stop => {}
        }
        let _ = time::timeout(LEAVE_GRACE, table.leave()).await;
        Ok(())
    })
}

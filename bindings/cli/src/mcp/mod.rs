//! The shared table as a Model Context Protocol server on stdio.

mod backend;
mod handler;
mod message;
mod stdio;
mod tools;

use std::{path::PathBuf, pin::pin, sync::Arc, time::Duration};

use presence_host::Options;
use tokio::{sync::watch, time};

use crate::{
    dialects::Dialects,
    failure::{Failure, Outcome},
    runtime,
};

/// How long, after a signal, open requests have to be answered and subscriptions to be ended.
const ANSWER_GRACE: Duration = Duration::from_secs(1);
/// How long a locked store may delay the exit.
const LEAVE_GRACE: Duration = Duration::from_secs(3);

/// Serves until the input ends or a signal comes.
pub fn serve(options: Options, folder: Option<PathBuf>, dialects: Dialects) -> Outcome {
    runtime::run(async {
        let stop = runtime::stop_signal()?;
        let backend = Arc::new(backend::Backend::new(options, folder, dialects));
        let ended = watch::Sender::new(false);
        let server = handler::Dispatcher::new(backend.clone(), ended.subscribe());
        let transport = stdio::Stdio::start(ended.clone()).map_err(Failure::new)?;
        // No handshake is demanded first: arcane-cli answers any request at any time.
        let service = rmcp::service::serve_directly(server, transport, None);
        let mut finished = pin!(service.waiting());
        tokio::select! {
            _ = &mut finished => {}
            () = stop => {
                ended.send_replace(true);
                let _ = time::timeout(ANSWER_GRACE, finished).await;
            }
        }
        let _ = time::timeout(LEAVE_GRACE, backend.leave()).await;
        Ok(())
    })
}

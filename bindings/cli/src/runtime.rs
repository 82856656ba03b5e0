//! The async runtime, which only `serve`, `mcp` and `fleet mirror` start.

use presence_host::{Code, Error};

use crate::{
    failure::{Failure, Outcome},
    sys::catch_signals,
};

/// Runs a server on one thread. Whatever may block goes through [`blocking`].
pub fn run(server: impl Future<Output = Outcome>) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Failure::new(format_args!("cannot start: {error}")))?;
    let outcome = runtime.block_on(server);
    // A thread that still waits for a change must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// Makes a table call on another thread, as it may wait for the store's lock.
pub async fn blocking<T: Send + 'static, E: From<Error> + Send + 'static>(
    call: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    let result = tokio::task::spawn_blocking(call).await;
    result.unwrap_or_else(|_| {
        Err(Error::new(Code::Internal, None, "the call failed unexpectedly").into())
    })
}

/// Catches SIGINT and SIGTERM from now on. The future resolves at the first of them.
pub fn stop_signal() -> Outcome<impl Future<Output = ()>> {
    catch_signals().map_err(|error| Failure::new(format_args!("cannot catch signals: {error}")))
}

//! Runs a terminal program's own command, in bounded time and with no shell.

use std::{process::Command, time::Duration};

use presence_host::__private::output_up_to;

use super::pane::Attempt;

const TIMEOUT: Duration = Duration::from_secs(3);
/// kitty lists the whole environment of every window.
const MAX_OUTPUT_BYTES: usize = 8 << 20;

/// Its output. If it fails, the error is `refusal`.
pub fn ask(command: &mut Command, refusal: &str) -> Attempt<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    match output_up_to(command, TIMEOUT, MAX_OUTPUT_BYTES) {
        Some(Some(output)) => Ok(String::from_utf8_lossy(&output).into_owned()),
        Some(None) => Err(refusal.to_owned()),
        None if which::which(&program).is_err() => Err(format!("there is no {program} on PATH")),
        None => Err(format!("{program} did not answer within {} s", TIMEOUT.as_secs())),
    }
}

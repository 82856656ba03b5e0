//! Outlasting a store that cannot be used for a while, for those who follow it for good.

use std::{thread, time::Duration};

use presence_core::{Code, Error, Result};

const PAUSE: Duration = Duration::from_millis(250);

/// Pauses after an error that may pass, such as a lack of descriptors. Any other is given back.
pub fn sit_out(error: Error) -> Result<()> {
    if !may_pass(&error) {
        return Err(error);
    }
    thread::sleep(PAUSE);
    Ok(())
}

/// Repeats `attempt` for as long as it fails with errors that may pass. `tell` hears of the first.
pub fn outlast<T>(mut attempt: impl FnMut() -> Result<T>, tell: impl FnOnce(&Error)) -> Result<T> {
    let mut tell = Some(tell);
    loop {
        let error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        if let Some(tell) = tell.take_if(|_| may_pass(&error)) {
            tell(&error);
        }
        sit_out(error)?;
    }
}

fn may_pass(error: &Error) -> bool {
    matches!(error.code(), Code::StoreBusy | Code::StoreUnavailable)
        || (error.code(), error.field()) == (Code::NotFound, Some("store"))
}

//! Runs a program as if we were not there, and keeps a session for it meanwhile.

mod listing;
mod patience;
mod verdict;

use std::process::Command;

pub use self::listing::Listing;
use self::verdict::Verdict;
use crate::{
    failure::{Failure, Outcome},
    sys::job::{Exit, pass_on, supervise},
    term::output::warn,
};

/// Lists the program while it runs, and ends as it did.
pub fn run(command: Command, listing: Listing) -> Outcome {
    let keeper = listing.keep();
    stand_by(command, keeper.on_start(), |verdict| keeper.finish(verdict))
}

/// Ends as the program did, by its signal if need be, once `on_end` has returned.
pub fn stand_by(
    command: Command,
    on_start: impl FnOnce(u32) + Send + 'static,
    on_end: impl FnOnce(Verdict),
) -> Outcome {
    let program = command.get_program().to_string_lossy().into_owned();
    let (verdict, exit) = match supervise(command, on_start) {
        Ok(ending) => (Verdict::of(&ending), ending.exit),
        Err(error) => {
            let (code, why) = verdict::refusal(&error);
            warn(format_args!("cannot run {program:?}: {why}"));
            (Verdict::unstarted(&why), Exit::Code(code))
        }
    };
    on_end(verdict);
    match pass_on(exit) {
        0 => Ok(()),
        code => Err(Failure { code, message: None }),
    }
}

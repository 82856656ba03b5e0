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

/// Ends as the program did, by its signal if need be.
pub fn run(command: Command, listing: Listing) -> Outcome {
    let program = command.get_program().to_string_lossy().into_owned();
    let keeper = listing.keep();
    let (verdict, exit) = match supervise(command, keeper.on_start()) {
        Ok(ending) => (Verdict::of(&ending), ending.exit),
        Err(error) => {
            let (code, why) = verdict::refusal(&error);
            warn(format_args!("cannot run {program:?}: {why}"));
            (Verdict::unstarted(&why), Exit::Code(code))
        }
    };
    keeper.finish(verdict);
    match pass_on(exit) {
        0 => Ok(()),
        code => Err(Failure { code, message: None }),
    }
}

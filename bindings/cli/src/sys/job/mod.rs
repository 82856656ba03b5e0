//! Stands between a job and whoever started us, so that neither can tell.

#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::time::Duration;

#[cfg(unix)]
pub use unix::{pass_on, supervise};
#[cfg(windows)]
pub use windows::{pass_on, supervise};

/// The longest that a job waits for `on_start`.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Exit {
    Code(i32),
    /// On Windows only SIGINT, for the status that Ctrl-C leaves.
    Signal(i32),
}

pub struct Ending {
    pub exit: Exit,
    /// The signals that reached this process while the job ran.
    pub received: Vec<i32>,
}

//! Stands between a job and whoever started us, so that neither can tell.

#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{pass_on, supervise};
#[cfg(windows)]
pub use windows::{pass_on, supervise};

#[derive(Clone, Copy)]
pub enum Exit {
    Code(i32),
    #[cfg_attr(windows, expect(dead_code))]
    Signal(i32),
}

pub struct Ending {
    pub exit: Exit,
    /// The signals that reached this process while the job ran.
    pub received: Vec<i32>,
}

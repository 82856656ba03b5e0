//! What the scheduler has done with this process. Only Linux tells.

use std::{fs, time::Duration};

/// The wait for a core, or for a virus scanner, that is assumed where the system does not tell.
pub const UNSEEN_WAIT: Duration =
    if cfg!(target_os = "linux") { Duration::ZERO } else { Duration::from_millis(1_200) };

#[derive(Default)]
pub struct MainThread {
    /// Its time on a core.
    pub ran: Duration,
    /// Its time waiting for one.
    pub queued: Duration,
    /// Whether it is doing either now.
    pub is_runnable: bool,
}

impl MainThread {
    pub fn now() -> Option<Self> {
        // Under Wine these files are there, but tell of another process.
        if cfg!(not(target_os = "linux")) {
            return None;
        }
        let times = fs::read_to_string("/proc/self/schedstat").ok()?;
        let mut times = times.split(' ').map(|nanos| nanos.parse().ok().map(Duration::from_nanos));
        let stat = fs::read_to_string("/proc/self/stat").ok()?;
        let is_runnable = stat.rsplit_once(')')?.1.starts_with(" R");
        Some(Self { ran: times.next()??, queued: times.next()??, is_runnable })
    }
}

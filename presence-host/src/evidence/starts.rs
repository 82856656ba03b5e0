//! When each process started. A dialog may stay open for hours, and every look asks what is new.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use crate::sys::{fork::Gated, pids, running};

/// Too short for a pid to be given out again.
const FRESH: Duration = Duration::from_secs(2);

/// By pid.
pub type Listing = Arc<HashMap<u32, i64>>;

/// The last listing, and when it was made.
#[derive(Default)]
pub struct Starts(Gated<Option<(Instant, Listing)>>);

impl Starts {
    /// Looks only at the processes that the last listing lacks.
    pub fn list(&self) -> Listing {
        let last = self.0.with(|last| last.clone()).filter(|(at, _)| at.elapsed() < FRESH);
        let (now, known) = (Instant::now(), last.map(|(_, known)| known).unwrap_or_default());
        let start =
            |pid| Some((pid, known.get(&pid).copied().or_else(|| Some(running(pid)?.start))?));
        let listing = Arc::new(pids().into_iter().filter_map(start).collect());
        self.0.with(|last| *last = Some((now, Arc::clone(&listing))));
        listing
    }
}

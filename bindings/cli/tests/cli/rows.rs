//! Named sessions and chosen times, for the tests of the lists.

use std::time::{SystemTime, UNIX_EPOCH};

pub use presence_host::__private::short_id as short;
use presence_host::{Options, Presence};

use crate::support::{Scratch, run};

/// In epoch milliseconds.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64
}

impl Scratch {
    /// Reports a session with this name and key, as working unless `flags` say; gives its ref.
    #[track_caller]
    pub fn start(&self, name: &str, flags: &[&str]) -> String {
        let status: &[_] = if flags.contains(&"--status") { &[] } else { &["--status", "working"] };
        let record = self.reported(&[&["--key", name, "--name", name], status, flags].concat());
        record["session"].as_str().unwrap().to_owned()
    }

    /// The table with its clock stopped at these epoch milliseconds.
    pub fn table_at(&self, millis: i64) -> Presence {
        Presence::open(Options::new().store(&self.store).clock(move || millis)).unwrap()
    }

    /// What `ls` prints for a terminal of this width.
    #[track_caller]
    pub fn list_within(&self, width: usize) -> String {
        run(self.command(&["ls"]).env("COLUMNS", width.to_string()), b"").ok()
    }
}

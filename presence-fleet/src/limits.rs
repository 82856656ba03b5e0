//! How much is taken from other machines, and for how long it is believed.

use std::{ops::RangeInclusive, time::Duration};

/// The most bytes in one row's JSON.
pub const ROW_BYTES: usize = 128 << 10;
/// The most rows of one machine: a full table, a full history and the latest ends.
pub const MACHINE_ROWS: usize = 12_000;
/// The most bytes in all the rows of one machine.
pub const MACHINE_BYTES: usize = 16 << 20;
/// The most machines in a view.
pub const MACHINES: usize = 5_000;
/// The most bytes in all the rows of a view.
pub const VIEW_BYTES: usize = 128 << 20;
/// The most `--ssh` hosts.
pub const HOSTS: usize = 64;
/// The leases that a machine may take.
pub const LEASES: RangeInclusive<Duration> = Duration::from_secs(2)..=Duration::from_secs(600);
/// How long the rows of a silent machine are kept.
pub const KEEP: Duration = Duration::from_secs(86_400);

/// The pause before another try, which grows with the outage.
pub fn pause_after(outage: Duration) -> Duration {
    (outage / 10).clamp(Duration::from_millis(250), Duration::from_secs(10))
}

//! Following the journal: every change (`watcher`), until a state (`waiter`), or needs (`alerts`).

pub mod alerts;
mod follower;
pub mod outage;
pub mod waiter;
pub mod watcher;

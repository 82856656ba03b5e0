//! Following the journal: every change (`watcher`), until a state (`waiter`, or many `waits`),
//! what wants a look (`alerts`), or the `board` and its differences.

pub mod alerts;
pub mod board;
mod follower;
pub mod outage;
mod progress;
pub mod publication;
pub mod waiter;
pub mod waits;
pub mod watcher;

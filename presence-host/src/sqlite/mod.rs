//! The shared store: SQLite with a rollback journal, each transaction inside a `flock` of its own.
//! `docs/store.md` says why, and describes the format.

mod boots;
mod codec;
mod database;
mod delivery;
pub mod facts;
pub mod folder;
pub mod format;
mod history;
mod inbox;
mod journal;
pub mod library;
mod lock;
pub mod notes;
pub mod outbox;
mod rows;
mod runner;
mod secret;
mod sql;
pub mod store;
mod trouble;
mod txn;
mod upgrade;

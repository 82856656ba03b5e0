//! The shared store: SQLite with a rollback journal, each transaction inside a `flock` of its own.
//! `docs/store.md` says why, and describes the format.

mod codec;
mod database;
pub mod facts;
pub mod folder;
pub mod format;
pub mod store;
mod trouble;
mod txn;

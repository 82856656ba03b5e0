//! One list across machines. Each machine stays the only writer of its rows.
//!
//! A `mirror` copies this machine's board, one way, to an `engine`: Valkey or Redis. A `view`
//! merges the local table with what the engine and `ssh` bring, and stores none of it.
//!
//! This crate has no API of its own. Only the `presence` command uses it, so that the libraries
//! have no network code.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod __private;
mod engine;
mod limits;
mod line;
mod membership;
mod mirror;
mod names;
mod news;
mod settings;
mod ssh;
mod view;

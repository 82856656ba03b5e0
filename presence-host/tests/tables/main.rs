//! One suite for both stores, and then what only the shared one can suffer.

mod damage;
mod format;
mod hooks;
mod joining;
mod processes;
mod pruning;
mod sessions;
mod support;
mod transcripts;
mod waiting;
mod watching;

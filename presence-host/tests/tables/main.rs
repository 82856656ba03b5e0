//! One suite for both stores, and then what only the shared one can suffer.

mod alerts;
mod board;
mod damage;
mod descriptor;
mod format;
mod history;
mod hooks;
mod joining;
mod missing;
mod names;
mod outcomes;
mod processes;
mod pruning;
mod sessions;
mod support;
mod transcripts;
mod waiting;
mod watching;

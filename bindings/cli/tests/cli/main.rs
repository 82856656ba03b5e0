//! Tests of the built `presence` binary.
#![cfg(unix)]

mod hook;
mod hooks;
mod checks;
mod explain;
mod files;
mod list;
mod manners;
mod manual;
mod report;
mod support;
mod terminal;
mod watch;

//! Tests of the built `presence` binary.
#![cfg(unix)]

mod checks;
mod explain;
mod files;
mod hook;
mod install;
mod join;
mod list;
mod manners;
mod manual;
mod report;
mod support;
mod terminal;
mod watch;

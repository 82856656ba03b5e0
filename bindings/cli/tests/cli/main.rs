//! Tests of the built `presence` binary.

mod checks;
mod entries;
mod explain;
mod files;
mod history;
mod hook;
mod install;
mod join;
mod jump;
mod list;
mod manners;
mod manual;
mod report;
mod rows;
mod run;
mod support;
mod system;
mod terminal;
mod top;
mod watch;

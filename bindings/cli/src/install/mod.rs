//! Registers `presence hook` in the harnesses' user settings, and takes it out again.
//!
//! `presence-harness` says what each harness's settings must hold; this edits the files.

mod file;
pub mod hook_line;
pub mod installation;
mod jsonc;
mod probe;

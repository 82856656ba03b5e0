//! Registers `presence hook` in the harnesses' user settings, takes it out again, and says whether
//! it works.
//!
//! `presence-harness` says what each harness's settings must hold; this edits the files.

mod call;
mod document;
pub mod file;
pub mod health;
pub mod hook_line;
pub mod installation;
mod jsonc;
pub mod own_copy;
mod plugin;
mod powershell;
mod probe;
mod program;
mod shell;
#[cfg(test)]
mod tests;

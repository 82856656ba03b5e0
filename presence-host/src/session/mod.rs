//! The writes that build on what is stored, or on who the caller is.

pub mod caller;
pub mod hook;
pub mod join;
mod naming;
pub mod own;
pub mod proxy;
pub mod prune;
pub mod relay;
mod sandboxed;

//! Valkey or Redis: where the keys are, how to reach them, and the two scripts that touch them.

pub mod address;
mod bell;
pub mod keys;
pub mod link;
pub mod page;
pub mod reader;
pub mod writer;

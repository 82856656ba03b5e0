//! The C ABI. Doc comments on exported items become `include/presence.h`.
//!
//! # Safety
//! One contract covers every export: each pointer is NULL or points to what its type says, alive
//! for the call; a `presence_str` covers `len` readable bytes; and nothing races with a `_free`.
//! Exports take `Option<&T>` and `Option<Box<T>>`, which C sees as plain pointers, so that a NULL
//! check cannot be forgotten.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod alerts;
mod board;
mod bodies;
mod change;
mod entry;
mod error;
mod guard;
mod hook;
mod list;
mod names;
mod options;
mod record;
mod session;
mod table;
mod text;
mod watcher;

use std::ffi::c_char;

/// The header's major version, which is also the ABI's: `libpresence.so.<major>`.
pub const PRESENCE_VERSION_MAJOR: u32 = 0;
/// The header's minor version.
pub const PRESENCE_VERSION_MINOR: u32 = 1;
/// The header's patch version.
pub const PRESENCE_VERSION_PATCH: u32 = 0;

/// The library's version, such as "0.1.0". Static; do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn presence_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

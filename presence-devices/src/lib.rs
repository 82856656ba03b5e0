//! The devices that may read the board: their keys and scopes, pairing, and signed requests.
//!
//! It keeps files in the store's folder, has no network code, and is given the time.
//!
//! This crate has no API of its own. Only the `presence` command uses it.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod __private;
mod body;
mod device;
mod encoding;
mod gate;
mod link;
mod list;
mod nonces;
mod refusal;
mod registry;
mod signature;
#[cfg(test)]
mod tests;

//! What the hooks of coding-agent harnesses mean for a session. There is no I/O here.
//!
//! A payload goes through four stages. `payload` reads its bytes. The harness's file in
//! `harnesses/` names the `step` that it stands for. `state` moves the session's status and needs
//! by that step, and `decide` says what to write. A hook that must wait for the store is `sealed`
//! between the second stage and the third.
//!
//! This crate has no API of its own: call `Presence::hook` in `presence-host`.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod __private;
mod adapter;
mod decide;
mod harnesses;
mod hook;
mod naming;
mod owner;
mod payload;
mod sealed;
mod state;
mod step;
mod switches;
mod version;

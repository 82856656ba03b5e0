//! What the hooks of coding-agent harnesses mean for a session. There is no I/O here.
//!
//! A payload goes through four stages. `payload` reads its bytes. The harness's file in
//! `harnesses/` names the `step` that it stands for. `transition` moves the session's `state` by
//! that step, and `decide` says what to write. A hook that must wait for the store is `sealed`
//! between the second stage and the third.
//!
//! A hook also leaves `clues` in its row's `trail`. Any reader follows them through the `world`
//! that the host provides, and `examine` moves the same state by what the harness's own files say.
//!
//! This crate has no API of its own: call `Presence::hook` in `presence-host`.
#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod __private;
mod adapter;
mod clues;
mod decide;
mod describe;
mod examine;
mod harnesses;
mod hook;
mod introduce;
mod naming;
mod needs;
mod owner;
mod payload;
mod plugin;
mod reading;
mod sealed;
mod settings;
mod sparse;
mod state;
mod step;
mod switches;
mod terminal;
mod trail;
mod transition;
mod version;
mod world;

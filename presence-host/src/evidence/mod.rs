//! The files and processes that `presence-harness` asks about, to correct what hooks said.

mod files;
mod starts;
mod tails;
mod world;

pub use world::{Look, Seen};

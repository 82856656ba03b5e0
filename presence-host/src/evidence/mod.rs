//! The files and processes that `presence-harness` asks about, to correct what hooks said.

mod files;
mod world;

pub use files::Files;
pub use world::Look;

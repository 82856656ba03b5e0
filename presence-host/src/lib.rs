//! x

pub use presence_core::*;

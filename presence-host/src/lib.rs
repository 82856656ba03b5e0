//! x

pub use presence_core::*;

mod discover;
mod drift;

#[doc(hidden)]
pub use discover::{checkout_path, parsers};
pub use discover::{discover, discover_as};
pub use drift::{Drift, Head};

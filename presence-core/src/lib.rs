//! x
#![forbid(unsafe_code)]
mod contract;
mod diagnose;
mod documents;
mod error;
#[doc(hidden)]
pub mod json;
pub mod limits;
mod names;
#[doc(hidden)]
pub mod refs;
#[doc(hidden)]
pub mod store;
mod text;
mod timestamp;
mod validate;

pub use contract::*;
pub use diagnose::diagnose;
pub use documents::*;
pub use error::{Error, Result};
pub use json::Body;
pub use names::{
    AliasContext, BodyKind, Cause, Code, Dialect, DisplayStatus, Event, Harness, Liveness, Origin,
    Provider, Status, Until,
};
#[doc(hidden)]
pub use text::{is_blank, one_line};
pub use timestamp::Timestamp;
pub use validate::{validate_end, validate_report};

/// This library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

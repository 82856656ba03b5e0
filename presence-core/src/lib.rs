//! The presence contract for coding agents: its documents, their validation, and the rules of a
//! session's life. There is no I/O, thread or clock here, so equal inputs give equal outputs.
//!
//! Most programs want `presence-host`, which adds the shared table, watchers and discovery.
//!
//! ```
//! use presence_core::{Config, Environment, Event, Result, Table, Timestamp};
//!
//! struct Frozen;
//!
//! impl Environment for Frozen {
//!     fn now(&self) -> Result<Timestamp> {
//!         Ok(Timestamp::from_millis(1_800_000_000_000).unwrap())
//!     }
//!     fn random(&self, bytes: &mut [u8]) -> Result<()> {
//!         bytes.fill(7);
//!         Ok(())
//!     }
//! }
//!
//! let table = Table::new(Config::default(), Frozen)?;
//! let start = table.cursor()?;
//! let body = r#"{
//!     "status": "working", "harness": "codex", "task": "Migrate the orders table",
//!     "agent": {"ref": null, "slug": null, "name": null, "origin": null,
//!               "definition_revision": null, "aliases": []},
//!     "repository": {"root": "/src/shop", "name": "shop", "remote": null},
//!     "checkout": {"path": "/src/shop", "branch": "main", "linked_worktree": false}
//! }"#;
//! assert!(table.report(body, None)?.created);
//! assert_eq!(table.changes(Some(&start))?[0].event, Event::Started);
//! # Ok::<(), presence_core::Error>(())
//! ```
#![forbid(unsafe_code)]

mod config;
mod contract;
mod diagnose;
mod documents;
mod error;
#[doc(hidden)]
pub mod json;
pub mod limits;
mod names;
mod redact;
#[doc(hidden)]
pub mod refs;
mod rules;
#[doc(hidden)]
pub mod store;
mod table;
mod text;
mod timestamp;
mod update;
mod validate;
mod wait;

pub use config::{Config, Environment};
pub use contract::*;
pub use diagnose::diagnose;
pub use documents::*;
pub use error::{Error, Result};
pub use json::Body;
pub use names::{
    AliasContext, BodyKind, Cause, Code, Dialect, DisplayStatus, Event, Harness, Liveness, Origin,
    Provider, Status, Until,
};
pub use table::Table;
pub use timestamp::Timestamp;
pub use update::Update;
pub use validate::{validate_end, validate_report};
#[doc(hidden)]
pub use {
    table::{Batch, Current, Edit, Fetch, not_found},
    text::{is_blank, one_line},
    wait::Awaited,
};

/// This library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

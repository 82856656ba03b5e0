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

#[doc(hidden)]
pub mod __private;
mod body;
mod contract;
mod rules;
mod store;
mod table;

pub use body::{
    Body,
    diagnose::diagnose,
    validate::{validate_end, validate_report},
};
pub use contract::{
    companions::*,
    documents::*,
    error::{Error, Result},
    limits,
    names::{
        AliasContext, Attention, BodyKind, Cause, Code, Dialect, DisplayStatus, Event, Harness,
        Liveness, Origin, Outcome, Provider, PruneOutcome, PruneReason, Status, TerminalProgram,
        Until,
    },
    timestamp::Timestamp,
    update::Update,
};
pub use table::{
    Table,
    config::{Config, Environment},
};

/// This library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

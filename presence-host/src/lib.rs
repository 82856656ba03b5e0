//! Which coding agent is working, which is stuck, and which waits for you: one table of sessions
//! that every process of a user shares, with no daemon.
//!
//! ```
//! use presence_host::{Options, Presence, SessionOptions, Status, Update};
//!
//! let table = Presence::new(Options::new())?; // `Presence::open` is the shared table
//! let changes = table.watch(None)?;
//! let me = table.session(SessionOptions::new(), Update::new().task("Migrate the orders table"))?;
//! me.update(Update::new().status(Status::Waiting).needs(["Approve the plan — it drops a column"]))?;
//!
//! let mut asked = Vec::new();
//! while let Some(change) = changes.poll()? {
//!     asked.extend(change.new_needs.into_iter().map(|need| need.action));
//! }
//! assert_eq!(asked, ["Approve the plan"]);
//! # Ok::<(), presence_host::Error>(())
//! ```

mod discover;
mod drift;
mod feed;
mod fork;
mod options;
mod presence;
mod private;
mod process;
mod session;
mod shared;
mod signal;
mod status;
mod target;
mod waiter;
mod watcher;

pub use discover::{discover, discover_as};
pub use drift::{Drift, Head};
pub use options::Options;
pub use presence::{Presence, Redacted};
pub use presence_core::{
    Agent, Alias, AliasContext, Body, BodyKind, CONTRACT, Capabilities, Cause, Change, ChangeData,
    Checkout, Code, Dialect, Discovery, DisplayStatus, End, Entry, Error, Event, Fault, Generator,
    Harness, Health, Hello, Liveness, Need, NewNeed, Origin, Provider, Record, Remote, Report,
    Reported, Repository, Result, SessionEvent, Snapshot, Status, Timestamp, Until, Update,
    VERSION, diagnose, limits, validate_end, validate_report,
};
pub use session::{Session, SessionOptions};
pub use status::{Reporter, SessionCounts, StoreStatus, TableStatus, Warning};
pub use target::Target;
pub use watcher::Watcher;
// The seams to our own bindings, outside the stability promise.
#[doc(hidden)]
pub use {
    discover::{checkout_path, parsers},
    presence_core::{Current, Edit, is_blank, json, one_line, refs, store::Extra},
    process::lineage,
    shared::{note_hook_failure, store_folder},
    signal::Signal,
    waiter::Waiter,
};

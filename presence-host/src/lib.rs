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

#[doc(hidden)]
pub mod __private;
mod discover;
mod evidence;
mod files;
mod handle;
mod options;
mod presence;
mod private_store;
mod session;
mod signal;
mod sqlite;
mod status;
mod sys;
mod target;
mod view;
mod watch;

pub use discover::{
    checkout::{discover, discover_as},
    drift::{Drift, Head},
};
pub use options::Options;
pub use presence::Presence;
pub use presence_core::{
    Agent, Alert, Alias, AliasContext, Attention, Body, BodyKind, CONTRACT, Capabilities, Cause,
    Change, ChangeData, Checkout, Code, Dialect, Discovery, DisplayStatus, End, Entry, Error,
    Event, Fault, Generator, Harness, Health, Hello, Liveness, Need, NewNeed, Origin, Outcome,
    Provider, PruneCandidate, PruneOutcome, PruneReason, Pruning, Record, Remote, Report, Reported,
    Repository, Result, SessionEvent, Snapshot, Status, StatusTimes, Terminal, TerminalProgram,
    Timestamp, Until, Update, VERSION, diagnose, limits, validate_end, validate_report,
};
pub use session::{
    hook::HookOptions,
    own::{Session, SessionOptions},
};
pub use sqlite::facts::Reporter;
pub use status::{SessionCounts, StoreStatus, TableStatus, Warning};
pub use target::Target;
pub use view::Redacted;
pub use watch::{alerts::Alerts, watcher::Watcher};

//! What our bindings, tests and fuzzers need of this crate. It is no part of the API, and changes
//! in any release.

use std::{path::Path, sync::Arc, time::Duration};

pub use presence_core::__private::{
    Named, Sight, attention, check_key, closed, hex, invalid_argument, json, one_line, refs,
    remote, validate_update, write_record,
};
use presence_core::{
    __private::{
        Engine, not_found,
        store::{Lookup, Store},
    },
    Change, Dialect, Entry, Pruning, Record, Report, Reported, Result, Timestamp, Until,
};
use presence_harness::__private::Hook;
pub use presence_harness::__private::NAME_VARIABLE;

pub use crate::{
    discover::{
        checkout::{checkout_path, unmatched_agent},
        drift::{SharedCheckout, shared_checkouts},
    },
    options::BindingOptions,
    session::{
        caller::Meta,
        join::{Parting, Reporting},
        own::Heartbeat,
        proxy::Proxy,
    },
    signal::{Signal, WeakSignal},
    sqlite::{
        folder::{STORE_VARIABLE, is_exposed, store_folder},
        notes::note_hook_failure,
    },
    sys::{
        HOME_VARIABLE, WAITS_ARE_INTERRUPTED, create_private_file, create_private_folder, home,
        path_from,
        process::lineage,
        random::random,
        real_path,
        subprocess::{output_of, output_up_to},
        thread::spawn_thread,
    },
    target::{optional_target, required_target, short_id},
    view::View,
    watch::{
        board, outage,
        publication::{FORMAT, MAX_ENDS, Publication},
        waiter::Waiter,
        waits::Waits,
    },
};
use crate::{
    options::Options,
    presence::Presence,
    session::{
        hook, join,
        own::{Session, SessionOptions},
        prune,
        relay::Relay,
    },
    sqlite::store::SharedStore,
    status::Warning,
    target::{self, Target},
    watch::{alerts::Alerts, publication::Publisher, watcher::Watcher},
};

/// Small private files beside the table.
pub mod files {
    pub use crate::files::{failure, open, read, write, write_text};
}

/// The parsers of git's files and the roster, for fuzzing.
pub mod parsers {
    pub use crate::discover::{
        config_syntax::entries as config_entries,
        layout::parse_gitfile,
        reference::{Reference, find_packed},
        remote::parse as parse_remote,
        roster::parse as parse_roster,
        wildcards::matches as matches_pattern,
    };
}

/// The core's engine, for tests that look at what is stored beside a record.
pub fn engine(table: &Presence) -> Result<&Engine> {
    table.0.engine()
}

/// The shared store alone, for tests that give the core a world of their own.
pub fn bare_store(folder: &Path, dialect: Dialect) -> Arc<dyn Store> {
    Arc::new(SharedStore::new(folder.to_owned(), &Options::new().dialect(dialect), Arc::default()))
}

/// Whether calls do I/O and may wait for another process.
pub fn is_shared(table: &Presence) -> bool {
    table.0.shared.is_some()
}

/// The time by the table's clock.
pub fn now(table: &Presence) -> Result<Timestamp> {
    table.0.now()
}

/// The table as it is, or redacted.
pub fn view(table: &Presence, redact: bool) -> View {
    view_in(table, Sight::of(redact))
}

/// The same for a reader who may see titles and no paths.
pub fn view_in(table: &Presence, sight: Sight) -> View {
    View::new(&table.0, sight)
}

/// A `wait` for hosts that do their own blocking.
pub fn waiter(
    table: &Presence,
    until: &[Until],
    target: Option<Target<'_>>,
    after: Option<&str>,
    timeout: Option<Duration>,
) -> Result<Waiter> {
    Waiter::new(&table.0, until, target, after, timeout)
}

/// Reads what other machines need of the table, the first time at once.
pub fn publisher(table: &Presence, sight: Sight) -> Result<Publisher> {
    Publisher::new(&table.0, sight)
}

/// Many waits, for a host with one event loop.
pub fn waits(table: &Presence) -> Waits {
    Waits::new(&table.0)
}

/// Turns ready when the watcher is worth polling.
pub fn signal(watcher: &Watcher) -> Signal {
    watcher.signal()
}

/// Turns ready when the alerts are worth polling.
pub fn alerts_signal(alerts: &Alerts) -> Signal {
    alerts.signal()
}

/// The entry of a live or ended session.
pub fn entry(table: &Presence, session: &str) -> Result<Entry> {
    table.0.engine()?.entry(session, true)?.ok_or_else(|| not_found(Lookup::Session(session)))
}

/// `Presence::end_session_as` if either part is given, else `Presence::end_session`.
pub fn end_target(
    table: &Presence,
    target: Target<'_>,
    if_revision: Option<u64>,
    parting: Parting<'_>,
) -> Result<Arc<Record>> {
    target.resolve(|lookup| table.0.engine()?.end_row(lookup, if_revision, parting.exit()))
}

/// A poll that waits for the store as any call does, and then fails. So none is the journal's end.
pub fn poll_patiently(watcher: &Watcher) -> Result<Option<Change>> {
    watcher.poll_patiently()
}

/// For languages in which losing an object is no decision to end it.
#[must_use]
pub fn keep_on_drop(mut session: Session) -> Session {
    session.end_on_drop = false;
    session
}

/// Ends a session as dropping it does, for a block that is left with no word on how it went.
pub fn let_go(session: &Session) -> Result<()> {
    session.let_go()
}

/// Gives the real name of a harness that the contract calls `other`.
pub fn with_harness_name(mut options: SessionOptions, name: &'static str) -> SessionOptions {
    options.harness_name = Some(name);
    options
}

/// `Presence::hook` for a payload that has been read already. `folder` outranks the payload's.
pub fn apply_hook(table: &Presence, hook: &Hook, folder: Option<&Path>) -> Result<()> {
    hook::apply(&table.0, hook, folder, None).map(drop)
}

/// `Presence::report_joined` for each, unless they are of several checkouts: then none joins.
pub fn report_all(
    table: &Presence,
    reports: &[Report],
    reporting: Reporting<'_>,
) -> Result<Vec<Reported>> {
    join::report_all(&table.0, reports, &reporting)
}

/// `Presence::end_joined` by folder. If the caller `named` it, its own session comes first.
pub fn end_in(
    table: &Presence,
    folder: &Path,
    named: bool,
    parting: Parting<'_>,
) -> Result<Arc<Record>> {
    join::end_in(&table.0, folder, named, parting.exit())
}

/// The refs of the sessions in a checkout, keyed or not.
pub fn sessions_in(table: &Presence, checkout: &str) -> Result<Vec<String>> {
    join::sessions_in(&table.0, checkout)
}

/// Reports for the agent that started this process. `kind` starts its key.
pub fn proxy(table: &Presence, kind: &str) -> Result<Proxy> {
    Proxy::new(&table.0, kind)
}

/// Reports for agents whose processes are unknown.
pub fn relay(table: &Presence) -> Relay {
    Relay::new(&table.0)
}

/// Ends the sessions of a preview, once a person has agreed to it.
pub fn apply_pruning(table: &Presence, pruning: &mut Pruning) -> Result<()> {
    prune::apply(&table.0, pruning)
}

/// The ref that ends in a short id.
pub fn full_ref(table: &Presence, given: String) -> Result<String> {
    target::full_ref(table.0.table()?, given)
}

/// A process's parent, if that can be seen.
pub fn parent_of(pid: u32) -> Option<u32> {
    crate::sys::running(pid).map(|process| process.parent)
}

/// Tells this set of processes from any other: the machine, its boot and the pid namespace.
pub fn whereabouts() -> [i64; 3] {
    [crate::sys::machine::machine(), crate::sys::machine::boot(), crate::sys::namespace()]
}

/// A process's terminal, if it has one.
pub fn tty_of(pid: u32) -> Option<String> {
    crate::sys::running(pid)?.tty
}

/// A warning of the command's own.
pub fn warning(code: &'static str, message: String) -> Warning {
    Warning { code, message }
}

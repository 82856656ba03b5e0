//! One agent's own row, kept fresh by a heartbeat.

use std::{
    fmt,
    path::PathBuf,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use presence_core::{
    __private::{
        Exit, Keep, Naming, Patch, discovery, own_row,
        store::{Lookup, Tie},
    },
    Code, Discovery, Error, Harness, Liveness, Outcome, Record, Result, Update,
};
use presence_harness::__private::only_row_of;

use super::naming::{naming_of, with_given};
use crate::{
    discover::checkout::discover_as,
    handle::Handle,
    signal::Signal,
    sqlite::notes::Worker,
    sys::{fork::Gated, process, random::random, thread::spawn_thread},
};

/// Where a [`Session`] works and what it is tied to.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SessionOptions {
    cwd: Option<PathBuf>,
    key: Option<String>,
    pid: Option<u32>,
    silent: bool,
    harness: Option<Harness>,
    agent: Option<String>,
    name: Option<String>,
    parent: Option<String>,
    /// The real name of a harness that the contract calls `other`.
    pub(crate) harness_name: Option<&'static str>,
}

impl SessionOptions {
    /// The current folder, a key of its own, this process, and a heartbeat.
    pub fn new() -> Self {
        Self::default()
    }

    /// A folder in its checkout.
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        Self { cwd: Some(folder.into()), ..self }
    }

    /// Its key. If a session has that key already, this one continues it, and keeps all that is
    /// not given.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The process whose death ends it: a harness passes its child's. If that is an agent with
    /// hooks, they drive this session.
    pub fn pid(self, pid: u32) -> Self {
        Self { pid: Some(pid), ..self }
    }

    /// Whether a thread beats every third of `stale_after_ms`. With an injected clock none does.
    pub fn heartbeat(self, on: bool) -> Self {
        Self { silent: !on, ..self }
    }

    /// Its harness, in place of the one that the environment shows.
    pub fn harness(self, harness: Harness) -> Self {
        Self { harness: Some(harness), ..self }
    }

    /// The slug of its roster entry, in place of the orchestrator's.
    pub fn agent(self, agent: impl Into<String>) -> Self {
        Self { agent: Some(agent.into()), ..self }
    }

    /// The name that lists show, in place of `$ARCANE_PRESENCE_NAME`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Its parent's ref, in place of the session of its process's nearest ancestor that has one.
    pub fn parent(self, session: impl Into<String>) -> Self {
        Self { parent: Some(session.into()), ..self }
    }
}

/// One agent's row. Any thread may call it. It ends when dropped, as `failed` during a panic, but
/// never in a forked child.
pub struct Session {
    handle: Arc<Handle>,
    own: Arc<OwnRow>,
    pub(crate) end_on_drop: bool,
}

struct OwnRow {
    reference: String,
    key: String,
    tie: Tie,
    naming: Arc<Naming>,
    /// Whether its row is known to have gone, or is being ended.
    ended: AtomicBool,
    /// Whether its outcome has been stated.
    is_concluded: AtomicBool,
    /// Ready once the heartbeat should stop.
    stop: Signal,
    last: Gated<Known>,
    /// A shared table, held open for as long as the heartbeat outlives its `Session`.
    kept_open: OnceLock<Arc<Handle>>,
}

/// Enough to put the row back if the store is replaced.
#[derive(Clone)]
struct Known {
    table: u64,
    place: Arc<Discovery>,
    record: Arc<Record>,
}

fn gone() -> Error {
    Error::new(Code::SessionGone, None, "the session has ended")
}

impl Session {
    pub(crate) fn start(
        handle: &Arc<Handle>,
        options: SessionOptions,
        first: &Update,
    ) -> Result<Self> {
        let table = handle.engine()?;
        let keep = (options.harness.is_none(), options.agent.is_none(), options.cwd.is_none());
        let cwd = options.cwd.unwrap_or_else(|| ".".into());
        let place = discover_as(cwd, options.harness, options.agent.as_deref())?;
        let tie = process::tie(options.pid.unwrap_or_else(std::process::id))?;
        let key = match options.key {
            Some(key) => key,
            None => format!("session:{:016x}", u64::from_le_bytes(random()?)),
        };
        // A child's hooks may have been quicker than its parent.
        let from = options.pid.map(|_| only_row_of as _);
        let mut around = naming_of(handle, options.pid);
        around.given.harness = options.harness_name.map(str::to_owned);
        around.given.is_kept = tie.pid != std::process::id();
        let naming = with_given(around, options.name.as_deref(), options.parent.as_deref());
        let mut patch = Patch { naming: Some(Arc::clone(&naming)), ..Patch::update(first, &place) };
        patch.keep = Keep { harness: keep.0, agent: keep.1, place: keep.2, ..patch.keep };
        let (reported, identity) = table.take_over(&key, tie, &patch, from)?;
        let record = reported.ok_or_else(gone)?.record;
        let Record { harness, agent, repository, checkout, .. } = (*record).clone();
        let commit = place.commit.filter(|_| place.checkout == checkout);
        let place = Arc::new(discovery(harness, agent, repository, checkout, commit));
        // Its parent need not be in a store that is replaced.
        let mut naming = (*naming).clone();
        naming.given.parent = None;
        let own = Arc::new(OwnRow {
            reference: record.session.clone(),
            key,
            tie,
            naming: Arc::new(naming),
            ended: AtomicBool::new(false),
            is_concluded: AtomicBool::new(false),
            stop: handle.bell.sleeper(),
            last: Gated::new(Known { table: identity, place, record }),
            kept_open: OnceLock::new(),
        });
        let session = Self { handle: Arc::clone(handle), own, end_on_drop: true };
        if !options.silent && !handle.clock_is_injected {
            session.start_heartbeat(Duration::from_millis(table.config().stale_after_ms) / 3)?;
        }
        Ok(session)
    }

    /// The session's ref.
    pub fn reference(&self) -> &str {
        &self.own.reference
    }

    /// The session's key: the one given, or one that was made for it.
    pub fn key(&self) -> &str {
        &self.own.key
    }

    /// Reports a change, with the checkout's branch and commit as they are now.
    ///
    /// # Errors
    /// `session_gone` once it has ended, and those of a report.
    pub fn update(&self, update: Update) -> Result<Arc<Record>> {
        self.own.write(&self.handle, Some(&update))?.ok_or_else(gone)
    }

    /// Shows that it is alive. This emits nothing but `session.resumed`, and gives no record once
    /// the session has ended.
    pub fn beat(&self) -> Result<Option<Arc<Record>>> {
        self.own.write(&self.handle, None)
    }

    /// Ends it as `ok`, and gives its last record unless it had ended already.
    pub fn end(&self) -> Result<Option<Arc<Record>>> {
        let last = self.conclude(Exit::Stated(Outcome::Ok, None))?;
        Ok(last.filter(|&(_, was_live)| was_live).map(|(record, _)| record))
    }

    /// Ends it, saying how it went and perhaps leaving a last message. This also works after its
    /// process has died, which is when a parent learns that. Only the first outcome counts, and a
    /// later one gives no record.
    pub fn end_as(&self, outcome: Outcome, message: Option<&str>) -> Result<Option<Arc<Record>>> {
        Ok(self.conclude(Exit::Stated(outcome, message))?.map(|(record, _)| record))
    }

    pub(crate) fn let_go(&self) -> Result<()> {
        self.conclude(Exit::LetGo).map(drop)
    }

    fn conclude(&self, exit: Exit<'_>) -> Result<Option<(Arc<Record>, bool)>> {
        if self.own.stop.is_inherited() || self.own.is_concluded.swap(true, SeqCst) {
            return Ok(None);
        }
        let had_ended = self.own.ended.swap(true, SeqCst);
        let lookup = Lookup::Session(self.reference());
        let end = || self.handle.engine()?.conclude(lookup, None, exit);
        let is_failure = matches!(exit, Exit::Stated(outcome, _) if outcome.is_failure());
        // A failure is worth putting the row back for, if its store has been replaced.
        let last = end().or_else(|error| match error.code() {
            Code::NotFound if is_failure && !had_ended => {
                self.own.ended.store(false, SeqCst);
                let beat = self.beat();
                self.own.ended.store(true, SeqCst);
                beat.and_then(|_| end())
            }
            _ => Err(error),
        });
        let last = match last {
            Err(error) if had_ended && error.code() == Code::Closed => None,
            Err(error) if error.code() != Code::NotFound => {
                self.own.ended.store(had_ended, SeqCst);
                self.own.is_concluded.store(false, SeqCst);
                return Err(error);
            }
            last => last.ok(),
        };
        self.own.stop.notify();
        Ok(last)
    }

    fn start_heartbeat(&self, every: Duration) -> Result<()> {
        let (own, table) = (Arc::clone(&self.own), Arc::downgrade(&self.handle));
        let thread = thread::Builder::new().name("presence-beat".into());
        spawn_thread(thread, move || own.keep_beating(&table, every)).map_err(|error| {
            Error::new(Code::Internal, None, format!("cannot start the heartbeat: {error}"))
        })
    }
}

impl OwnRow {
    fn keep_beating(&self, table: &Weak<Handle>, every: Duration) {
        while !self.stop.wait(Some(every))
            && let Some(table) = table.upgrade()
        {
            // A store that is busy or unavailable may be well by the next beat.
            match (self.write(&table, None), &table.shared) {
                (Err(error), _) if error.code() == Code::Closed => return,
                (Err(error), Some(store)) => store.note(Worker::Heartbeat, error.message()),
                _ => {}
            }
        }
    }

    /// An update, or without one a beat. It gives no record when the session has ended.
    fn write(&self, handle: &Handle, update: Option<&Update>) -> Result<Option<Arc<Record>>> {
        let table = handle.engine()?;
        if self.ended.load(SeqCst) {
            return Ok(None);
        }
        let known = self.last.with(|known| known.clone());
        let place = update.and_then(|_| look_again(&known.place)).unwrap_or(known.place);
        let mut identity = known.table;
        // No tie is passed for a row that is there, so that its process gets checked.
        let mut decide = |refill: bool| {
            let lookup = Lookup::Key(&self.key);
            let reported = table.modify(lookup, refill.then_some(self.tie), |current| {
                identity = current.table;
                let refill = (refill && !self.ended.load(SeqCst)).then_some(&self.naming);
                own_row::edit(current, &known.record, update, &place, refill)
            });
            reported.map(|reported| (reported, identity))
        };
        let (mut reported, mut identity) = decide(false)?;
        let replaced = identity != known.table;
        if reported.is_none() && replaced && process::liveness(self.tie) != Liveness::Dead {
            (reported, identity) = decide(true)?;
        }
        let Some(record) = reported.map(|reported| reported.record) else {
            self.ended.store(true, SeqCst);
            self.stop.notify();
            return Ok(None);
        };
        self.last.with(|known| {
            (known.table, known.record) = (identity, Arc::clone(&record));
            if update.is_some() {
                known.place = place;
            }
        });
        Ok(Some(record))
    }
}

/// The same checkout as it is now, unless it has gone.
fn look_again(place: &Discovery) -> Option<Arc<Discovery>> {
    let mut now = discover_as(&place.checkout.path, Some(place.harness), None).ok()?;
    now.agent = place.agent.clone();
    (now.checkout.path == place.checkout.path).then(|| Arc::new(now))
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.end_on_drop {
            // Nobody is left to tell of a failure; the row then goes stale, or ends with its process.
            let exit =
                if thread::panicking() { Exit::Stated(Outcome::Failed, None) } else { Exit::LetGo };
            if self.conclude(exit).is_err() {
                self.own.stop.notify();
            }
        } else if self.handle.shared.is_some() && !self.own.ended.load(SeqCst) {
            // Other processes still read the row. A private table's readers hold it open themselves.
            self.own.kept_open.get_or_init(|| Arc::clone(&self.handle));
        }
    }
}

/// The means to stop a session's heartbeat, for a host that can end before its process does.
pub struct Heartbeat(Weak<OwnRow>);

impl Heartbeat {
    /// It keeps neither the session nor its table alive.
    pub fn of(session: &Session) -> Self {
        Self(Arc::downgrade(&session.own))
    }

    /// Whether both the session and its thread have gone.
    pub fn is_gone(&self) -> bool {
        self.0.strong_count() == 0
    }

    /// Leaves the row to go stale.
    pub fn stop(&self) {
        if let Some(own) = self.0.upgrade() {
            own.stop.notify();
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.reference()).finish()
    }
}

//! One agent's own row, kept fresh by a heartbeat.

use std::{
    fmt,
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use presence_core::{
    Code, Discovery, Edit, Error, Harness, Record, Result, Update,
    store::{Lookup, Tie},
};

use crate::{
    Presence, Signal, Target, discover_as, fork::Gated, options::random, presence::Handle, process,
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

    /// Its key. If a session has that key already, this one continues it.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// The process whose death ends it: a harness passes its child's.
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
}

/// One agent's row. Any thread may call it. It ends when dropped, but never in a forked child.
pub struct Session {
    table: Presence,
    own: Arc<OwnRow>,
    end_on_drop: bool,
}

struct OwnRow {
    reference: String,
    key: String,
    tie: Tie,
    ended: AtomicBool,
    /// Ready once the heartbeat should stop.
    stop: Signal,
    last: Gated<Known>,
}

/// Enough to put the row back if the store is replaced.
#[derive(Clone)]
struct Known {
    table: u64,
    place: Arc<Discovery>,
    record: Arc<Record>,
}

impl Presence {
    /// Discovers a checkout and reports `first` for it, as `working` unless that says otherwise.
    ///
    /// # Errors
    /// Those of [`discover`](crate::discover) and [`report_as`](Self::report_as).
    pub fn session(&self, options: SessionOptions, first: Update) -> Result<Session> {
        let table = self.table()?;
        let cwd = options.cwd.unwrap_or_else(|| ".".into());
        let place = Arc::new(discover_as(cwd, options.harness, options.agent.as_deref())?);
        let tie = process::tie(options.pid.unwrap_or_else(std::process::id))?;
        let key = match options.key {
            Some(key) => key,
            None => format!("session:{:016x}", u64::from_le_bytes(random()?)),
        };
        let (first, mut identity) = (first.opening(), 0);
        let reported = table.modify(Lookup::Key(&key), Some(tie), |current| {
            identity = current.table;
            let report = first.report(&place, current.record.map(Arc::as_ref));
            Ok(Edit::Report { report, commit: place.commit.clone(), extra: None })
        })?;
        let record = reported.ok_or_else(gone)?.record;
        let own = Arc::new(OwnRow {
            reference: record.session.clone(),
            key,
            tie,
            ended: AtomicBool::new(false),
            stop: self.0.bell.sleeper(),
            last: Gated::new(Known { table: identity, place, record }),
        });
        let session = Session { table: self.clone(), own, end_on_drop: true };
        if !options.silent && !self.0.clock_is_injected {
            session.start_heartbeat(Duration::from_millis(table.config().stale_after_ms) / 3)?;
        }
        Ok(session)
    }
}

fn gone() -> Error {
    Error::new(Code::SessionGone, None, "the session has ended")
}

impl Session {
    /// The session's ref.
    pub fn reference(&self) -> &str {
        &self.own.reference
    }

    /// Reports a change, with the checkout's branch and commit as they are now.
    ///
    /// # Errors
    /// `session_gone` once it has ended, and those of a report.
    pub fn update(&self, update: Update) -> Result<Arc<Record>> {
        self.own.write(&self.table, Some(&update))?.ok_or_else(gone)
    }

    /// Shows that it is alive. This emits nothing but `session.resumed`, and gives no record once
    /// the session has ended.
    pub fn beat(&self) -> Result<Option<Arc<Record>>> {
        self.own.write(&self.table, None)
    }

    /// Ends it, and gives its last record unless it had ended already.
    pub fn end(&self) -> Result<Option<Arc<Record>>> {
        if self.own.stop.is_inherited() || self.own.ended.swap(true, SeqCst) {
            return Ok(None);
        }
        let last = match self.table.end_session(Target::Session(self.reference()), None) {
            Err(error) if error.code() != Code::NotFound => {
                self.own.ended.store(false, SeqCst);
                return Err(error);
            }
            last => last.ok(),
        };
        self.own.stop.notify();
        Ok(last)
    }

    /// For languages in which losing an object is no decision to end it.
    #[doc(hidden)]
    #[must_use]
    pub fn keep_on_drop(mut self) -> Self {
        self.end_on_drop = false;
        self
    }

    fn start_heartbeat(&self, every: Duration) -> Result<()> {
        let (own, table) = (Arc::clone(&self.own), Arc::downgrade(&self.table.0));
        let thread = thread::Builder::new().name("presence-beat".into());
        thread.spawn(move || own.keep_beating(&table, every)).map(drop).map_err(|error| {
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
            if self.write(&Presence(table), None).is_err_and(|it| it.code() == Code::Closed) {
                return;
            }
        }
    }

    /// An update, or without one a beat. It gives no record when the session has ended.
    fn write(&self, table: &Presence, update: Option<&Update>) -> Result<Option<Arc<Record>>> {
        let table = table.table()?;
        if self.ended.load(SeqCst) {
            return Ok(None);
        }
        let known = self.last.with(|known| known.clone());
        let place = update.and_then(|_| look_again(&known.place)).unwrap_or(known.place);
        let mut identity = known.table;
        // No tie is passed for a row that is there, so that its process gets checked.
        let mut decide = |refill: bool| {
            table
                .modify(Lookup::Key(&self.key), refill.then_some(self.tie), |current| {
                    identity = current.table;
                    let commit = place.commit.clone();
                    Ok(match (current.record, update) {
                        (Some(record), _) if record.session != self.reference => Edit::Skip,
                        (Some(_), None) => Edit::Touch,
                        (Some(record), Some(update)) => {
                            let report = update.report(&place, Some(record));
                            Edit::Report { report, commit, extra: None }
                        }
                        (None, _) if refill && !self.ended.load(SeqCst) && !current.ended => {
                            let same = Update::new();
                            let report =
                                update.unwrap_or(&same).report(&place, Some(&known.record));
                            Edit::Refill { report, commit, session: self.reference.clone() }
                        }
                        (None, _) => Edit::Skip,
                    })
                })
                .map(|reported| (reported, identity))
        };
        let (mut reported, mut identity) = decide(false)?;
        let replaced = identity != known.table;
        if reported.is_none() && replaced && process::liveness(self.tie) != crate::Liveness::Dead {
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
        // Nobody is left to tell of a failure; the row then goes stale, or ends with its process.
        if self.end_on_drop && self.end().is_err() {
            self.own.stop.notify();
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.reference()).finish()
    }
}

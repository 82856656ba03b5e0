//! How a table is set up.

use std::{
    fmt,
    path::PathBuf,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use presence_core::{
    __private::{
        Current, Description, Edit, Finding, Secret, Surroundings, invalid_argument,
        store::{Letter, Row, Tie},
    },
    Config, Dialect, Environment, Liveness, Result, Timestamp,
};
use presence_harness::__private::{decide_sealed, describe, examine};

use crate::{
    evidence::{Look, Seen},
    sys::{home, process, random},
};

type Source<T> = Option<Arc<dyn Fn() -> Result<T> + Send + Sync>>;

/// The settings of a [`Presence`](crate::Presence) handle.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) config: Config,
    pub(crate) machine: Machine,
    pub(crate) store: Option<PathBuf>,
    pub(crate) may_create: bool,
    pub(crate) busy_timeout_ms: u64,
    pub(crate) is_lazy: bool,
    pub(crate) binding: &'static str,
    pub(crate) interrupt: fn() -> Result<()>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            config: Config::default(),
            machine: Machine::default(),
            store: None,
            may_create: true,
            busy_timeout_ms: 2_000,
            is_lazy: false,
            binding: "rust",
            interrupt: || Ok(()),
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The names that this handle reads and writes. The default is v1.18.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.config.dialect = dialect;
        self
    }

    /// The silence after which a session that this handle reported is stale: 90 seconds.
    pub fn stale_after_ms(mut self, millis: u64) -> Self {
        self.config.stale_after_ms = millis;
        self
    }

    /// The silence after which such a session is dropped: a day.
    pub fn expire_after_ms(mut self, millis: u64) -> Self {
        self.config.expire_after_ms = millis;
        self
    }

    /// The size of table at which this handle refuses to start a session: 10,000.
    pub fn max_sessions(mut self, most: usize) -> Self {
        self.config.max_sessions = most;
        self
    }

    /// Whether every call first applies the deadlines that are due. If not, only `sweep` does.
    pub fn auto_sweep(mut self, on: bool) -> Self {
        self.config.auto_sweep = on;
        self
    }

    /// How long history keeps a session that this handle reported, and how far back this handle
    /// looks: a week. Zero keeps none.
    pub fn history_ms(mut self, millis: u64) -> Self {
        self.config.history_ms = millis;
        self
    }

    /// Whether reads also look at the files that harnesses keep, for titles and to correct what
    /// their hooks said: yes. Other handles' corrections are seen either way.
    pub fn evidence(mut self, on: bool) -> Self {
        self.machine.ignores_evidence = !on;
        self
    }

    /// How long a call waits for the shared store's lock before `store_busy`: 2 seconds.
    pub fn busy_timeout_ms(mut self, millis: u64) -> Self {
        self.busy_timeout_ms = millis;
        self
    }

    /// The shared table's folder, for [`Presence::open`](crate::Presence::open).
    pub fn store(mut self, folder: impl Into<PathBuf>) -> Self {
        self.store = Some(folder.into());
        self
    }

    /// Whether [`Presence::open`](crate::Presence::open) makes a store that is missing: yes. If
    /// not, it and every later call fail with `not_found` on `store` while there is none, and write
    /// nothing.
    pub fn create(mut self, on: bool) -> Self {
        self.may_create = on;
        self
    }

    /// Gives the time in epoch milliseconds. It runs on the caller's thread with no lock held.
    pub fn clock(self, clock: impl Fn() -> i64 + Send + Sync + 'static) -> Self {
        self.try_clock(move || Ok(clock() as f64))
    }

    /// Gives a new session's ref: any non-empty string that is not in the table. It runs on the
    /// caller's thread with no lock held.
    pub fn mint(self, mint: impl Fn() -> String + Send + Sync + 'static) -> Self {
        self.try_mint(move || Ok(mint()))
    }
}

/// The options that only our own bindings set.
pub trait BindingOptions {
    /// As `Options::clock`, for a clock that may fail.
    fn try_clock(self, clock: impl Fn() -> Result<f64> + Send + Sync + 'static) -> Self;
    /// As `Options::mint`, for a minter that may fail.
    fn try_mint(self, mint: impl Fn() -> Result<String> + Send + Sync + 'static) -> Self;
    /// The name under which `status` lists this handle's writes.
    fn binding(self, name: &'static str) -> Self;
    /// Leaves the store untouched until the first call, for a process that makes only one.
    fn lazy(self) -> Self;
    /// Asked every 50 ms of a wait for the store's lock, with no lock held. An error ends the call.
    fn interrupt(self, check: fn() -> Result<()>) -> Self;
}

impl BindingOptions for Options {
    fn try_clock(mut self, clock: impl Fn() -> Result<f64> + Send + Sync + 'static) -> Self {
        self.machine.clock = Some(Arc::new(clock));
        self
    }

    fn try_mint(mut self, mint: impl Fn() -> Result<String> + Send + Sync + 'static) -> Self {
        self.machine.mint = Some(Arc::new(mint));
        self
    }

    fn binding(mut self, name: &'static str) -> Self {
        self.binding = name;
        self
    }

    fn lazy(mut self) -> Self {
        self.is_lazy = true;
        self
    }

    fn interrupt(mut self, check: fn() -> Result<()>) -> Self {
        self.interrupt = check;
        self
    }
}

/// The real world, but for what the caller injected.
#[derive(Clone, Default)]
pub(crate) struct Machine {
    pub clock: Source<f64>,
    pub mint: Source<String>,
    pub ignores_evidence: bool,
    pub seen: Arc<Seen>,
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (clock, mint) = (self.clock.is_some(), self.mint.is_some());
        f.debug_struct("Injected").field("clock", &clock).field("mint", &mint).finish()
    }
}

impl Environment for Machine {
    fn now(&self) -> Result<Timestamp> {
        let Some(clock) = &self.clock else {
            let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            return Ok(Timestamp::from_millis(since.as_millis() as i64).unwrap_or_default());
        };
        let millis = clock()?;
        Timestamp::from_millis(millis.floor() as i64).filter(|_| !millis.is_nan()).ok_or_else(
            || {
                let range = "must give epoch milliseconds in the years 1970 to 9999";
                invalid_argument("clock", format_args!("{range}, not {millis}"))
            },
        )
    }

    fn random(&self, bytes: &mut [u8]) -> Result<()> {
        random::fill(bytes)
    }

    fn mint(&self) -> Result<Option<String>> {
        self.mint.as_ref().map(|mint| mint()).transpose()
    }
}

impl Surroundings for Machine {
    fn liveness(&self, tie: Tie) -> Liveness {
        process::liveness(tie)
    }

    fn homes(&self) -> Vec<String> {
        let real = home().and_then(|home| crate::sys::real_path(&home).ok());
        home().into_iter().chain(real).map(|home| home.to_string_lossy().into_owned()).collect()
    }

    fn decide(&self, letter: &Letter, current: &Current<'_>) -> Option<Edit> {
        decide_sealed(&letter.sender.key, letter.hook.as_ref(), current)
    }

    fn reads_evidence(&self) -> bool {
        !self.ignores_evidence
    }

    fn examine(&self, rows: &[Row], now: Timestamp, secret: Secret) -> Vec<Finding> {
        examine(rows, now, secret, &Look::new(&self.seen))
    }

    fn describe(&self, row: &Row, peers: &[Row], may_look: bool) -> Description {
        describe(row, peers, may_look.then_some(&Look::new(&self.seen)))
    }
}

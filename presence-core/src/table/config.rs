//! What a table is given: its settings, and its only view of the world.

use crate::{
    Dialect, Liveness, Result, Timestamp,
    contract::error::invalid_argument,
    limits::{EXPIRE_AFTER_MS, HISTORY_MS, STALE_AFTER_MS},
    rules::{
        edit::{Current, Edit, Finding, Secret},
        label::Description,
    },
    store::traits::{Letter, Row, Tie},
};

/// A table's settings. Start from the default and change fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The names that it reads and writes.
    pub dialect: Dialect,
    /// The silence after which a session that it reported is stale: 90 seconds.
    pub stale_after_ms: u64,
    /// The silence after which such a session is dropped: a day.
    pub expire_after_ms: u64,
    /// The size at which it refuses to start a session: 10,000.
    pub max_sessions: usize,
    /// Whether every call first applies the deadlines that are due: yes.
    pub auto_sweep: bool,
    /// How long history keeps a session that it reported, and how far back it looks: a week.
    pub history_ms: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            dialect: Dialect::default(),
            stale_after_ms: STALE_AFTER_MS,
            expire_after_ms: EXPIRE_AFTER_MS,
            max_sessions: 10_000,
            auto_sweep: true,
            history_ms: HISTORY_MS,
        }
    }
}

impl Config {
    pub(crate) fn check(&self) -> Result<()> {
        let amounts = [
            ("stale_after_ms", self.stale_after_ms),
            ("expire_after_ms", self.expire_after_ms),
            ("max_sessions", self.max_sessions as u64),
        ];
        match amounts.into_iter().find(|&(_, amount)| amount == 0) {
            Some((name, _)) => Err(invalid_argument(name, "must be at least 1")),
            None => Ok(()),
        }
    }
}

/// Time and randomness. A table calls `now`, `random` and `mint` with no lock held, on the
/// caller's thread, and a failure fails the call with nothing changed.
pub trait Environment: Send + Sync + 'static {
    /// The time. It may stand still or step back.
    fn now(&self) -> Result<Timestamp>;

    /// Fills `bytes` with randomness.
    fn random(&self, bytes: &mut [u8]) -> Result<()>;

    /// A ref for a new session: any non-empty string that is not in the table. By default there
    /// is none, and the table makes a UUIDv7 ref.
    fn mint(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

/// What a table may ask of the machine, besides time and randomness.
pub trait Surroundings: Environment {
    /// Whether a process still runs. For a single row this is asked under the lock.
    fn liveness(&self, tie: Tie) -> Liveness;

    /// The spellings of the home folder that redaction hides.
    fn homes(&self) -> Vec<String>;

    /// What the hook in a letter does to its session; none if it cannot be read. This is asked
    /// under the lock.
    fn decide(&self, _letter: &Letter, _current: &Current<'_>) -> Option<Edit> {
        None
    }

    /// Whether [`examine`](Self::examine) can find anything.
    fn reads_evidence(&self) -> bool {
        false
    }

    /// What the harnesses' own files say against these rows. No lock is held.
    fn examine(&self, _rows: &[Row], _now: Timestamp, _secret: Secret) -> Vec<Finding> {
        Vec::new()
    }

    /// What else there is to say of a hooked row, among its live `peers`. No lock is held. Only if
    /// it `may_look` does it read files and processes.
    fn describe(&self, _row: &Row, _peers: &[Row], _may_look: bool) -> Description {
        Description::default()
    }
}

/// An environment that shows nothing of the machine.
pub(super) struct Isolated<E>(pub E);

impl<E: Environment> Environment for Isolated<E> {
    fn now(&self) -> Result<Timestamp> {
        self.0.now()
    }

    fn random(&self, bytes: &mut [u8]) -> Result<()> {
        self.0.random(bytes)
    }

    fn mint(&self) -> Result<Option<String>> {
        self.0.mint()
    }
}

impl<E: Environment> Surroundings for Isolated<E> {
    fn liveness(&self, _: Tie) -> Liveness {
        Liveness::Unknown
    }

    fn homes(&self) -> Vec<String> {
        Vec::new()
    }
}

//! A table in a made-up world: its clock, minter, processes and disk obey the test.

use std::{
    collections::{HashMap, VecDeque},
    ops::Deref,
    sync::Arc,
    thread::{self, ThreadId},
};

use parking_lot::Mutex;
use presence_core::{
    __private::{
        self, Engine, Fetch, MemoryStore, Patch, Surroundings, invalid_argument,
        store::{Access, Patience, Store, Tie, Txn},
    },
    Change, Code, Config, Environment, Error, Event, Liveness, Report, Reported, Result, Table,
    Timestamp,
};
use presence_host::__private::bare_store;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{at, body, with};

pub const START: i64 = 1_800_000_000_000;
pub const DAY: i64 = 86_400_000;

#[derive(Default)]
pub struct World {
    pub now: i64,
    /// The minter's next answers. After them the table makes its own refs.
    pub mints: VecDeque<Result<String>>,
    pub processes: HashMap<u32, Liveness>,
    /// The pids that were looked at.
    pub looks: Vec<u32>,
    pub homes: Vec<String>,
    /// How every write fails before it starts, and how every read does.
    pub writes_fail: Option<Code>,
    pub reads_fail: Option<Code>,
    pub transactions: usize,
    pub rings: usize,
    seed: u64,
    lock_holder: Option<ThreadId>,
}

#[derive(Clone)]
struct Outside(Arc<Mutex<World>>);

impl Outside {
    fn unlocked<T>(&self, ask: impl FnOnce(&mut World) -> T) -> T {
        let mut world = self.0.lock();
        assert_ne!(world.lock_holder, Some(thread::current().id()), "called under the lock");
        ask(&mut world)
    }
}

impl Environment for Outside {
    fn now(&self) -> Result<Timestamp> {
        let now = self.unlocked(|world| Timestamp::from_millis(world.now));
        now.ok_or_else(|| invalid_argument("clock", "is broken"))
    }

    fn random(&self, bytes: &mut [u8]) -> Result<()> {
        self.unlocked(|world| {
            fastrand::Rng::with_seed(world.seed).fill(bytes);
            world.seed += 1;
        });
        Ok(())
    }

    fn mint(&self) -> Result<Option<String>> {
        self.unlocked(|world| world.mints.pop_front().transpose())
    }
}

impl Surroundings for Outside {
    fn liveness(&self, tie: Tie) -> Liveness {
        let mut world = self.0.lock();
        world.looks.push(tie.pid);
        world.processes.get(&tie.pid).copied().unwrap_or(Liveness::Alive)
    }

    fn homes(&self) -> Vec<String> {
        self.0.lock().homes.clone()
    }
}

struct Disk(Arc<dyn Store>, Outside);

impl Store for Disk {
    fn transact(
        &self,
        now: Timestamp,
        access: Access,
        patience: Patience,
        work: &mut dyn FnMut(&mut dyn Txn) -> Result<()>,
    ) -> Result<()> {
        let failure = self.1.unlocked(|world| {
            world.transactions += 1;
            if access == Access::Write { world.writes_fail } else { world.reads_fail }
        });
        if let Some(code) = failure {
            return Err(Error::new(code, None, "the disk is full"));
        }
        self.0.transact(now, access, patience, &mut |txn| {
            self.1.0.lock().lock_holder = Some(thread::current().id());
            let result = work(txn);
            self.1.0.lock().lock_holder = None;
            result
        })
    }

    fn ring(&self) {
        self.1.unlocked(|world| world.rings += 1);
        self.0.ring();
    }

    fn is_shared(&self) -> bool {
        self.0.is_shared()
    }

    fn stamp(&self) -> Option<u64> {
        self.0.stamp()
    }
}

/// The patch of a report that says nothing beside its body.
pub fn plain(report: Report) -> Patch {
    Patch::report(report, None)
}

pub fn tie(pid: u32) -> Tie {
    Tie { pid, start: 1, boot: 1, namespace: 1, elsewhere: false }
}

pub struct Fixture {
    table: Table,
    pub world: Arc<Mutex<World>>,
    store: Arc<dyn Store>,
    /// How far `news` has read.
    cursor: Mutex<String>,
    folder: Option<TempDir>,
}

impl Deref for Fixture {
    type Target = Table;
    fn deref(&self) -> &Table {
        &self.table
    }
}

impl Fixture {
    pub fn new() -> Self {
        Self::with(|_| ())
    }

    pub fn with(configure: impl FnOnce(&mut Config)) -> Self {
        Self::seeded(0, configure)
    }

    pub fn seeded(seed: u64, configure: impl FnOnce(&mut Config)) -> Self {
        let outside = Outside(Arc::new(Mutex::new(World { now: START, seed, ..World::default() })));
        let store = Arc::new(Disk(Arc::new(MemoryStore::new(&outside).unwrap()), outside.clone()));
        Self::on(outside.0, store, configure)
    }

    /// The same on SQLite.
    pub fn shared(configure: impl FnOnce(&mut Config)) -> Self {
        let outside = Outside(Arc::new(Mutex::new(World { now: START, ..World::default() })));
        let (folder, mut config) = (tempfile::tempdir().unwrap(), Config::default());
        configure(&mut config);
        let store = bare_store(&folder.path().join("store"), config.dialect);
        let store = Arc::new(Disk(store, outside.clone()));
        let mut table = Self::on(outside.0, store, |it| *it = config);
        table.folder = Some(folder);
        table
    }

    pub fn on_either(shared: bool, configure: impl FnOnce(&mut Config)) -> Self {
        if shared { Self::shared(configure) } else { Self::with(configure) }
    }

    /// Another handle on the same rows, with options of its own.
    pub fn handle(&self, configure: impl FnOnce(&mut Config)) -> Self {
        Self::on(self.world.clone(), self.store.clone(), configure)
    }

    fn on(
        world: Arc<Mutex<World>>,
        store: Arc<dyn Store>,
        configure: impl FnOnce(&mut Config),
    ) -> Self {
        let mut config = Config::default();
        configure(&mut config);
        let table =
            __private::table(Engine::new(config, Outside(world.clone()), store.clone()).unwrap());
        Self { cursor: Mutex::new(table.cursor().unwrap()), table, world, store, folder: None }
    }

    pub fn engine(&self) -> &Engine {
        __private::engine(&self.table)
    }

    /// One write, with no rules applied.
    pub fn in_store(&self, work: &dyn Fn(&mut dyn Txn)) {
        let now = at(self.world.lock().now);
        let mut run = |txn: &mut dyn Txn| {
            work(txn);
            Ok(())
        };
        self.store.transact(now, Access::Write, Patience::Full, &mut run).unwrap();
    }

    /// Sets the clock to this long after the start.
    pub fn set_time(&self, millis: i64) {
        self.world.lock().now = START + millis;
    }

    pub fn set_process(&self, pid: u32, liveness: Liveness) {
        self.world.lock().processes.insert(pid, liveness);
    }

    pub fn say(&self, path: &str, changes: Value) -> Reported {
        self.report(with(body(path), changes), None).unwrap()
    }

    /// Starts a session, or reports it again, and gives its ref.
    pub fn start(&self, path: &str) -> String {
        self.say(path, json!({})).record.session.clone()
    }

    pub fn start_tied(&self, path: &str, pid: u32) -> String {
        self.engine()
            .report(body(path), None, Some(tie(pid)), plain)
            .unwrap()
            .record
            .session
            .clone()
    }

    /// A watcher's read of the journal.
    pub fn fetching<'a>(&self, cursor: Option<&'a str>) -> Fetch<'a> {
        let now = at(self.world.lock().now);
        Fetch {
            now,
            cursor,
            patience: Patience::Full,
            redact: false,
            look_for_deaths: false,
            amendments: false,
        }
    }

    /// The changes since the last call.
    pub fn news(&self) -> Vec<Change> {
        let (mut cursor, mut news) = (self.cursor.lock(), Vec::new());
        // Bounded, so that a journal that never ends fails a test instead of hanging it.
        for _ in 0..10 {
            let changes = self.changes(Some(&cursor)).unwrap();
            let Some(last) = changes.last() else { return news };
            cursor.clone_from(&last.cursor);
            news.extend(changes);
        }
        panic!("the journal has no end");
    }

    pub fn events(&self) -> Vec<Event> {
        self.news().iter().map(|change| change.event).collect()
    }
}

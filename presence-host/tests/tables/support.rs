//! A table of either kind on a clock that the test moves.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::Duration,
};

use presence_core::__private::{Exit, store::Lookup};
use presence_host::{
    __private::{engine, entry},
    Change, Code, Entry, Event, Options, Outcome, Presence, Record, Result, Session,
    SessionOptions, Target, Update, Watcher,
};
use serde_json::{Value, json};
use tempfile::TempDir;

/// For what must happen: only a failing test waits this long.
pub const LONG: Duration = Duration::from_secs(60);
pub const START: i64 = 1_800_000_000_000;
pub const HOUR: i64 = 3_600_000;

pub struct Rig {
    pub table: Presence,
    pub clock: Arc<AtomicI64>,
    pub scratch: TempDir,
    options: Options,
}

/// Runs a test on a private table and on a shared one.
pub fn both(test: impl Fn(Rig)) {
    both_with(|options| options, test);
}

pub fn both_with(configure: impl Fn(Options) -> Options, test: impl Fn(Rig)) {
    for shared in [false, true] {
        println!("shared: {shared}");
        test(Rig::new(shared, &configure));
    }
}

/// The same on the real clock, with the scratch folder.
pub fn both_in_real_time(options: Options, test: impl Fn(&Presence, &Path)) {
    let scratch = tempfile::tempdir().unwrap();
    test(&Presence::new(options.clone()).unwrap(), scratch.path());
    test(&Presence::open(options.store(scratch.path().join("store"))).unwrap(), scratch.path());
}

impl Rig {
    pub fn new(shared: bool, configure: impl Fn(Options) -> Options) -> Self {
        let (scratch, clock) = (tempfile::tempdir().unwrap(), Arc::new(AtomicI64::new(START)));
        let time = Arc::clone(&clock);
        let mut options = configure(Options::new().clock(move || time.load(SeqCst)));
        let table = if shared {
            options = options.store(scratch.path().join("store"));
            Presence::open(options.clone())
        } else {
            Presence::new(options.clone())
        };
        Self { table: table.unwrap(), clock, scratch, options }
    }

    pub fn shared() -> Self {
        Self::new(true, |options| options)
    }

    /// Another handle on the shared store.
    pub fn open(&self, configure: impl Fn(Options) -> Options) -> Result<Presence> {
        Presence::open(configure(self.options.clone()))
    }

    pub fn reopen(&self) -> Presence {
        self.open(|options| options).unwrap()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join("store").join(name)
    }

    pub fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.file("presence.db")).unwrap()
    }

    /// Holds the store's lock, as a stopped writer would.
    pub fn hold_lock(&self) -> fs::File {
        let lock = fs::File::open(self.file("lock")).unwrap();
        lock.lock().unwrap();
        lock
    }

    /// Holds it as a stopped reader would.
    pub fn share_lock(&self) -> fs::File {
        let lock = fs::File::open(self.file("lock")).unwrap();
        lock.lock_shared().unwrap();
        lock
    }

    pub fn advance(&self, millis: i64) {
        self.clock.fetch_add(millis, SeqCst);
    }

    pub fn report(&self, path: &str, status: &str) -> Arc<Record> {
        self.table.report(body(path, status)).unwrap().record
    }

    /// A session in the scratch folder.
    pub fn session(&self, options: SessionOptions) -> Session {
        self.table.session(options.cwd(self.scratch.path()), Update::new()).unwrap()
    }

    /// A session of a child that has been killed, which a reader has noticed.
    pub fn orphan(&self) -> Session {
        let child = Agent::start();
        let session = self.session(SessionOptions::new().pid(child.0.id()));
        drop(child);
        assert_eq!(self.entry(session.reference()).outcome, Some(Outcome::Lost));
        session
    }

    /// The entry of a live or ended session.
    pub fn entry(&self, session: &str) -> Entry {
        entry(&self.table, session).unwrap()
    }

    pub fn end_as(&self, session: &str, outcome: Outcome) {
        self.table.end_session_as(Target::Session(session), None, outcome, None).unwrap();
    }

    /// Whether any file of the store holds this text.
    pub fn stores(&self, text: &str) -> bool {
        let files = fs::read_dir(self.file("")).into_iter().flatten().flatten();
        let mut contents = files.filter_map(|file| fs::read(file.path()).ok());
        contents.any(|bytes| bytes.windows(text.len()).any(|it| it == text.as_bytes()))
    }

    /// Ends a session as a pruning does, without waiting for it to be abandoned.
    pub fn end_as_pruned(&self, session: &str) {
        engine(&self.table).unwrap().end_row(Lookup::Session(session), None, Exit::Pruned).unwrap();
    }

    /// A watcher that is past its hello.
    pub fn watch(&self) -> Watcher {
        self.table.watch(Some(&self.table.cursor().unwrap())).unwrap()
    }

    pub fn warnings(&self) -> Vec<&'static str> {
        self.table.status().unwrap().warnings.iter().map(|warning| warning.code).collect()
    }
}

/// What `discover` would call this path, such as `C:\a` for `/a`.
pub fn place(path: impl AsRef<Path>) -> String {
    presence_host::__private::checkout_path(path.as_ref())
}

pub fn body(path: &str, status: &str) -> Value {
    json!({
        "status": status,
        "harness": "codex",
        "agent": {"ref": null, "slug": null, "name": null, "origin": null,
                  "definition_revision": null, "aliases": []},
        "repository": {"root": "/src/shop", "name": "shop", "remote": null},
        "checkout": {"path": path, "branch": "main", "linked_worktree": false},
    })
}

pub fn asking(path: &str, action: &str) -> Value {
    let mut body = body(path, "waiting");
    body["needs_you"] = json!([{"action": action, "reason": null}]);
    body
}

pub fn drain(watcher: &Watcher) -> Vec<Change> {
    std::iter::from_fn(|| watcher.poll().unwrap()).collect()
}

pub fn events(watcher: &Watcher) -> Vec<Event> {
    drain(watcher).iter().map(|change| change.event).collect()
}

pub fn next(watcher: &Watcher) -> Change {
    watcher.next_timeout(LONG).unwrap().expect("no change came")
}

pub fn code<T: std::fmt::Debug>(result: Result<T>) -> Code {
    result.unwrap_err().code()
}

/// What started these tests.
pub fn parent_id() -> u32 {
    presence_host::__private::lineage().next().unwrap()
}

/// A process that lives until it is killed or dropped.
pub struct Agent(pub Child);

impl Agent {
    pub fn start() -> Self {
        Self::with(&[], &[])
    }

    /// A shell that is past its start, with these words on its command line and these variables.
    pub fn with(words: &[&str], variables: &[(&str, &str)]) -> Self {
        let shell: &[&str] = if cfg!(windows) {
            &["cmd", "/d", "/k", "rem"]
        } else {
            &["/bin/sh", "-c", "echo; read line"]
        };
        let mut command = Command::new(shell[0]);
        command.args(&shell[1..]).args(words).env_clear().envs(variables.iter().copied());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        Self(child)
    }

    pub fn pid(&self) -> Option<u32> {
        Some(self.0.id())
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

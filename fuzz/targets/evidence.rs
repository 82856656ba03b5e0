//! A harness's own files, read for a session that hooks have started, through to the entries.
//!
//! An input has three parts with a zero between: a head and hooks, the evidence, and the titles.
#![no_main]

mod shared;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicU8, Ordering::Relaxed},
    },
};

use libfuzzer_sys::fuzz_target;
use presence_core::{
    __private::{
        Description, Engine, Finding, MemoryStore, Secret, Surroundings, discovery,
        json::Json,
        store::{Row, Tie},
        table,
    },
    Config, Dialect, Entry, Environment, Liveness, Report, Result, Timestamp, validate_report,
};
use presence_harness::__private::{
    Collector, Command, Hook, Process, Question, Reading, Tail, Trouble, Verdict, Whereabouts,
    World, decide, describe, examine, find,
};

const REPORT: &str = include_str!("../../tests/conformance/bench-report.json");
const WORKER: Tie = Tie { pid: 2, start: 0, boot: 0, namespace: 0, elsewhere: false };

fuzz_target!(|bytes: &[u8]| {
    let [start, grown, rest @ ..] = bytes else { return };
    let mut parts = rest.splitn(3, |byte| *byte == 0);
    let (Some(hooks), Some(file)) = (parts.next(), parts.next()) else { return };
    let titles = Arc::<[u8]>::from(parts.next().unwrap_or(file));
    let [start, grown] = [start, grown].map(|part| usize::from(*part) * file.len() / 256);
    let run = |file: &[u8]| {
        let (file, titles, now, draws) =
            (file.into(), titles.clone(), Arc::default(), Arc::default());
        entries(hooks, Machine { file, titles, start, grown, now, draws })
    };
    let Some(entries) = run(file) else { return };
    entries.iter().for_each(shared::assert_sound);

    // In a log, a line counts only once it has its line break.
    let first = file.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let longer = [file, first].concat();
    let is_log = |bytes: &[u8]| Json::parse(bytes, usize::MAX).is_err();
    if file.ends_with(b"\n") && is_log(file) && is_log(&longer) {
        assert_eq!(run(&longer), Some(entries));
    }
});

/// The head names the harness, the time of the hooks and that of the look.
fn entries(hooks: &[u8], machine: Machine) -> Option<Vec<Entry>> {
    let mut lines = str::from_utf8(hooks).ok()?.lines();
    let mut head = lines.next()?.split(' ');
    let named = find(head.next()?).ok()?;
    let mut time = || Some(Timestamp::from_millis(head.next()?.parse().ok()?)?.as_millis());
    let (hooked_at, read_at) = (time()?, time()?);

    machine.now.store(hooked_at, Relaxed);
    let store = Arc::new(MemoryStore::new(&machine).unwrap());
    let engine = Engine::new(Config::default(), machine.clone(), store).unwrap();
    let Report { harness, agent, repository, checkout, .. } =
        validate_report(REPORT, Dialect::default()).unwrap();
    let place = discovery(harness, agent, repository, checkout, None);
    for (event, payload) in lines.filter_map(|line| line.split_once(' ')) {
        let mut collector = Collector::default();
        collector.push(payload.as_bytes());
        let hook = collector.finish().and_then(|payload| Hook::read(&payload, named, Some(event)));
        let Ok(Some(hook)) = hook else { continue };
        let (sender, clues) = hook.investigate(Some(WORKER), true, &machine);
        let ends = hook.ends_session();
        let whereabouts =
            (!ends).then(|| Whereabouts { place: place.clone(), is_certain: true, clues });
        // Its key may be too long.
        _ = engine.modify_hooked(&sender, ends, |it| decide(&hook, whereabouts.as_ref(), it));
    }
    machine.now.store(read_at, Relaxed);
    Some(table(engine).entries().unwrap())
}

/// Every path leads to the same bytes, so that no file that a payload names is opened.
#[derive(Clone)]
struct Machine {
    file: Arc<[u8]>,
    titles: Arc<[u8]>,
    /// Where the tail starts.
    start: usize,
    /// The file's length at an earlier look.
    grown: usize,
    now: Arc<AtomicI64>,
    draws: Arc<AtomicU8>,
}

impl Environment for Machine {
    fn now(&self) -> Result<Timestamp> {
        Ok(Timestamp::from_millis(self.now.load(Relaxed)).unwrap())
    }

    fn random(&self, bytes: &mut [u8]) -> Result<()> {
        bytes.fill(self.draws.fetch_add(1, Relaxed));
        Ok(())
    }
}

impl Surroundings for Machine {
    fn liveness(&self, _: Tie) -> Liveness {
        Liveness::Alive
    }

    fn homes(&self) -> Vec<String> {
        Vec::new()
    }

    fn reads_evidence(&self) -> bool {
        true
    }

    fn examine(&self, rows: &[Row], now: Timestamp, secret: Secret) -> Vec<Finding> {
        examine(rows, now, secret, self)
    }

    fn describe(&self, row: &Row, peers: &[Row], may_look: bool) -> Description {
        describe(row, peers, may_look.then_some(self))
    }
}

impl World for Machine {
    fn read(&self, _: &Path, question: &Question<'_>) -> Result<Verdict, Trouble> {
        let written_at = self.now.load(Relaxed);
        let ask = |bytes: &[u8], is_whole: bool, earlier: Option<&Verdict>| match question
            .put_to(&Tail { bytes, is_whole, written_at, earlier })
        {
            Reading::Said(verdict) => Ok(verdict),
            Reading::SoFar(_) if is_whole => panic!("it wants more than the whole file"),
            Reading::SoFar(so_far) => so_far,
            Reading::Strange => Err(Trouble::Strange),
        };
        let earlier = ask(&self.file[..self.grown], true, None).ok();
        ask(&self.file[self.start..], self.start == 0, earlier.as_ref())
    }

    fn tail(&self, _: &Path, most: u64) -> Option<Arc<[u8]>> {
        Some(self.titles[self.titles.len().saturating_sub(most as usize)..].into())
    }

    fn home(&self) -> Option<PathBuf> {
        Some("/home/dev".into())
    }

    fn liveness(&self, _: Tie) -> Liveness {
        Liveness::Alive
    }

    fn own_pid(&self) -> u32 {
        3
    }

    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn lineage(&self) -> impl Iterator<Item = u32> {
        [].into_iter()
    }

    fn ticks(&self) -> Option<i64> {
        None
    }

    fn ticks_at(&self, _: i64) -> Option<i64> {
        None
    }

    fn process(&self, _: u32) -> Option<Process> {
        None
    }

    fn pids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn processes(&self, _: i64) -> Vec<Process> {
        Vec::new()
    }

    fn command(&self, _: u32) -> Option<Command> {
        None
    }

    fn folder_of(&self, _: u32) -> Option<PathBuf> {
        None
    }

    fn environment(&self, _: u32) -> Vec<u8> {
        Vec::new()
    }

    fn exists(&self, _: &Path) -> bool {
        true
    }

    fn lock_holder(&self, _: &Path) -> Option<u32> {
        None
    }
}

//! `presence hook`: one payload in, one transaction, and never any harm to the agent.

mod args;

use std::{
    ffi::OsString,
    io::{self, BufRead, BufReader},
    mem, panic, process,
    sync::{
        Arc, Once,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use presence_harness::__private::{Adapter, Collector, Hook, names, sender};
use presence_host::{
    __private::{BindingOptions, apply_hook, note_hook_failure},
    Presence,
};

use self::args::CommandLine;
pub use self::args::arguments;
use super::flags::{CwdArg, StoreArg};
use crate::{
    mirroring,
    sys::{MainThread, UNSEEN_WAIT, on_this_core, survive_file_size_limit},
    term::output::print,
};

/// When to stop reading a value that is too large to keep, and use what came before it.
const READ_LIMIT: Duration = Duration::from_millis(600);
/// When to give up. The hooks that we install are allowed 3 s or more, which includes starting a shell.
const TIME_LIMIT: Duration = Duration::from_millis(800).saturating_add(UNSEEN_WAIT);
/// How long saying so may take.
const NOTE_LIMIT: Duration = Duration::from_millis(40);

/// What `--help` and completions show. [`main`] reads the real arguments.
#[derive(clap::Args)]
#[command(after_help = "\
It always exits 0, prints nothing ({} for Cursor) and ends within a second, unless
it is kept waiting for a core; on macOS and Windows, within 2.5 seconds.
`presence status` shows its last failure. `presence hooks install` registers it.

Examples:
  presence hook claude-code < payload.json
  presence hook copilot agentStop < payload.json
  presence hook codex notify '{\"type\":\"agent-turn-complete\",\"thread-id\":\"t1\"}'")]
pub struct Args {
    /// The harness that runs the hook
    #[arg(value_parser = names())]
    harness: String,
    /// The event, for a payload that does not name it
    event: Option<String>,
    /// The payload, for Codex's `notify`, which does not use stdin
    payload: Option<String>,
    #[command(flatten)]
    cwd: CwdArg,
    #[command(flatten)]
    store: StoreArg,
}

/// Runs the hook with the arguments after `hook`. The caller then exits 0.
pub fn main(words: Vec<OsString>) {
    let run = Arc::new(Run {
        started: Instant::now(),
        args: CommandLine::parse(words),
        reading: AtomicBool::new(true),
        replied: Once::new(),
    });
    // A panic's message may quote the payload, so only its place is kept.
    let panicking = Arc::clone(&run);
    panic::set_hook(Box::new(move |info| {
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        panicking.note(&format!("internal error at {place}"));
    }));
    survive_file_size_limit();
    let watched = Arc::clone(&run);
    // Without a thread to spare, a report is still better than none.
    let _ = on_this_core(|| thread::Builder::new().spawn(move || watched.enforce_time_limit()));
    let _ = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        if let Err(failure) = run.handle() {
            run.note(&failure);
        }
    }));
}

struct Run {
    started: Instant,
    args: CommandLine,
    reading: AtomicBool,
    replied: Once,
}

impl Run {
    fn handle(&self) -> Result<(), String> {
        let args = &self.args;
        args.adapter.inspect(|named| self.reply(named));
        // Even a faulty command line reads its input, or the harness would meet a broken pipe.
        let mut collector = Collector::default();
        let read = match &args.payload {
            Some(bytes) => Ok(_ = collector.push(bytes)),
            None => self.read(&mut collector),
        };
        self.reading.store(false, Ordering::Relaxed);
        if let Some(fault) = &args.fault {
            return Err(fault.clone());
        }
        let named = args.adapter.ok_or_else(args::usage)?;
        read.map_err(|error| format!("cannot read stdin: {error}"))?;
        self.apply(&mut collector, named).map_err(|error| error.to_string())
    }

    fn apply(
        &self,
        collector: &mut Collector,
        named: &'static Adapter,
    ) -> presence_host::Result<()> {
        let (args, payload) = (&self.args, collector.finish()?);
        self.reply(sender(&payload, named));
        // An event that is ignored does not cost the opening of the store.
        let Some(hook) = Hook::read(&payload, named, args.event.as_deref())? else { return Ok(()) };
        let folder = args.store.folder()?;
        let table = Presence::open(args.store.options().lazy())?;
        let applied = apply_hook(&table, &hook, args.cwd.as_deref());
        // No lock is held any more, and the exit closes the store sooner than SQLite would.
        mem::forget(table);
        mirroring::ensure(&folder);
        applied
    }

    fn read(&self, collector: &mut Collector) -> io::Result<()> {
        // Unlike a zeroed buffer, this one touches only the pages that the payload fills.
        let mut stdin = BufReader::with_capacity(32 << 10, io::stdin().lock());
        while !collector.is_dropping() || self.started.elapsed() < READ_LIMIT {
            match stdin.fill_buf() {
                Ok(bytes) if bytes.is_empty() || collector.push(bytes) => break,
                Ok(_) => stdin.consume(stdin.buffer().len()),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    thread::sleep(Duration::from_millis(1));
                }
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Answers a harness that wants an answer, once.
    fn reply(&self, adapter: &Adapter) {
        if !adapter.reply.is_empty() {
            self.replied.call_once(|| _ = print(adapter.reply));
        }
    }

    fn note(&self, failure: &str) {
        if let Ok(folder) = self.args.store.folder() {
            let message = format!("{}: {failure}", self.args.summary());
            note_hook_failure(&folder, &message);
        }
    }

    /// Ends the process whatever it is stuck on. The next writer rolls back a cut transaction.
    fn enforce_time_limit(self: Arc<Self>) {
        // A hook that only waits for a core is not stuck, and ending it would lose its event.
        let mut left = TIME_LIMIT.saturating_sub(self.started.elapsed());
        while !left.is_zero() {
            thread::sleep(left);
            let MainThread { ran, queued, is_runnable } = MainThread::now().unwrap_or_default();
            left = (TIME_LIMIT + queued).saturating_sub(self.started.elapsed());
            // The present spell in the queue is not counted until it is over.
            if is_runnable && ran < TIME_LIMIT {
                left = left.max(NOTE_LIMIT);
            }
        }
        // The disk may be what hangs, so the note gets a thread that nobody waits for.
        let _ = thread::Builder::new().spawn(move || {
            let cause = match self.reading.load(Ordering::Relaxed) {
                true => "stdin gave no complete payload",
                false => "the checkout or the store did not answer",
            };
            self.note(&format!("timed out after {} ms: {cause}", TIME_LIMIT.as_millis()));
        });
        thread::sleep(NOTE_LIMIT + UNSEEN_WAIT / 4);
        process::exit(0);
    }
}

//! `presence hook`: one payload in, one transaction, and never any harm to the agent.

pub mod adapter;
mod args;
mod owner;
mod record;

use std::{
    ffi::OsString,
    io::{self, Read},
    panic, process,
    sync::{
        Arc, Once,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use adapter::{Adapter, Collector};
use args::Arguments;
pub use args::{arguments, names};

/// When to stop reading a value that is too large to keep, and use what came before it.
const READ_LIMIT: Duration = Duration::from_millis(600);
/// When to give up. The tightest harness allows 1 s, which includes starting a shell.
const TIME_LIMIT: Duration = Duration::from_millis(800);
/// How long saying so may take.
const NOTE_LIMIT: Duration = Duration::from_millis(40);

/// What `--help` and completions show. [`main`] reads the real arguments.
#[derive(clap::Args)]
#[command(after_help = "\
It always exits 0, prints nothing ({} for Cursor) and ends within a second.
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
    cwd: crate::common::CwdArg,
    #[command(flatten)]
    store: crate::common::StoreArg,
}

/// Runs the hook with the arguments after `hook`. The caller then exits 0.
pub fn main(words: Vec<OsString>) {
    let run = Arc::new(Run {
        started: Instant::now(),
        args: Arguments::parse(words),
        reading: AtomicBool::new(true),
        replied: Once::new(),
    });
    // A panic's message may quote the payload, so only its place is kept.
    let panicking = Arc::clone(&run);
    panic::set_hook(Box::new(move |info| {
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        panicking.note(&format!("internal error at {place}"));
    }));
    // Past a file size limit, a write must fail rather than kill us.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    let watched = Arc::clone(&run);
    // Without a thread to spare, a report is still better than none.
    let _ = thread::Builder::new().spawn(move || watched.enforce_time_limit());
    let _ = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        if let Err(failure) = run.handle() {
            run.note(&failure);
        }
    }));
}

struct Run {
    started: Instant,
    args: Arguments,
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
        let payload = collector.finish()?;
        self.reply(adapter::sender(&payload, named));
        match adapter::interpret(&payload, named, args.event.as_deref())? {
            Some(event) => record::apply(&event, args).map_err(|error| error.to_string()),
            None => Ok(()),
        }
    }

    fn read(&self, collector: &mut Collector) -> io::Result<()> {
        let mut stdin = io::stdin().lock();
        let mut buffer = vec![0; 32 << 10];
        while !collector.is_dropping() || self.started.elapsed() < READ_LIMIT {
            match stdin.read(&mut buffer) {
                Ok(count) if count == 0 || collector.push(&buffer[..count]) => break,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    thread::sleep(Duration::from_millis(1));
                }
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Answers a harness that wants an answer, once.
    fn reply(&self, adapter: &Adapter) {
        if !adapter.reply.is_empty() {
            self.replied.call_once(|| _ = crate::common::print(adapter.reply));
        }
    }

    fn note(&self, failure: &str) {
        if let Ok(folder) = presence_host::store_folder(self.args.store.as_deref()) {
            let message = format!("{}: {failure}", self.args.summary());
            presence_host::note_hook_failure(&folder, &message);
        }
    }

    /// Ends the process whatever it is stuck on. The next writer rolls back a cut transaction.
    fn enforce_time_limit(self: Arc<Self>) {
        thread::sleep(TIME_LIMIT.saturating_sub(self.started.elapsed()));
        // The disk may be what hangs, so the note gets a thread that nobody waits for.
        let _ = thread::Builder::new().spawn(move || {
            let cause = match self.reading.load(Ordering::Relaxed) {
                true => "stdin gave no complete payload",
                false => "the checkout or the store did not answer",
            };
            self.note(&format!("timed out after {} ms: {cause}", TIME_LIMIT.as_millis()));
        });
        thread::sleep(NOTE_LIMIT);
        process::exit(0);
    }
}

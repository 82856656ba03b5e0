//! Keeps a job's session, on a thread of its own, so that no trouble of the store reaches the job.

use std::{
    fmt::Display,
    path::PathBuf,
    process,
    sync::{
        Arc, Once,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::Duration,
};

use presence_host::{
    __private::{BindingOptions, entry, keep_on_drop, spawn_thread},
    Code, Options, Outcome, Presence, Result, Session, SessionOptions, Update,
};

use super::{patience, verdict::Verdict};
use crate::{sys::survive_file_size_limit, term::output::warn};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A busy store that nobody has written for this long is stuck, and not just crowded.
const STUCK_AFTER: Duration = Duration::from_secs(1);
/// A job that is listed would show as lost without its outcome, so that is worth a longer wait.
const STUCK_AFTER_IF_LISTED: Duration = Duration::from_secs(3);
/// For a crowd that never thins, or a file system that does not answer at all.
const LAST_WAIT: Duration = Duration::from_secs(20);

/// What to list, and where.
pub struct Listing {
    pub table: Options,
    pub folder: Option<PathBuf>,
    pub session: SessionOptions,
    pub first: Update,
}

enum Step {
    /// The job's pid, and what holds the job back until it is dropped.
    Started(u32, Sender<()>),
    Ended(Verdict),
}

/// The main thread's end of a listing.
pub struct Keeper {
    steps: Sender<Step>,
    /// Closed when the thread has finished.
    done: Receiver<()>,
    warning: Warning,
}

/// Given at most once, since stderr is the job's.
#[derive(Clone)]
struct Warning(Arc<Once>);

impl Warning {
    fn give(&self, cause: impl Display) {
        self.0.call_once(|| warn(format_args!("warning: cannot record this job: {cause}")));
    }
}

impl Listing {
    pub fn keep(self) -> Keeper {
        let ((steps, inbox), (running, done)) = (mpsc::channel(), mpsc::channel());
        let keeper = Keeper { steps, done, warning: Warning(Arc::new(Once::new())) };
        let warning = keeper.warning.clone();
        let work = move || {
            let _running = running;
            if let Err(error) = self.follow(&inbox, &warning) {
                warning.give(error);
            }
        };
        if let Err(error) = spawn_thread(thread::Builder::new().name("presence-job".into()), work) {
            keeper.warning.give(error);
        }
        keeper
    }

    fn follow(&self, steps: &Receiver<Step>, warning: &Warning) -> Result<()> {
        let (mut unlisted, mut listed, mut pause) = (None, None, FIRST_PAUSE);
        let survive = Once::new();
        loop {
            let step = steps.recv_timeout(if unlisted.is_some() { pause } else { Duration::MAX });
            // Not before the job has a process, which must inherit the disposition as it was.
            survive.call_once(survive_file_size_limit);
            let held = match step {
                Ok(Step::Started(pid, held)) => {
                    unlisted = Some(pid);
                    Some(held)
                }
                Ok(Step::Ended(verdict)) => return self.end(listed, &verdict),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
            let Some(pid) = unlisted.take() else { continue };
            match self.open(pid, held) {
                Ok(session) => listed = Some(session),
                Err(error) if error.code() == Code::SessionGone => {}
                Err(error) => {
                    warning.give(error);
                    (unlisted, pause) = (Some(pid), LONGEST_PAUSE.min(pause * 2));
                }
            }
        }
    }

    fn open(&self, pid: u32, held: Option<Sender<()>>) -> Result<(Presence, Session)> {
        let options = self.table.clone().busy_timeout_ms(LAST_WAIT.as_millis() as u64);
        let open = || {
            let table = Presence::open(options.lazy().interrupt(patience::check))?;
            let session = table.session(self.session.clone().pid(pid), self.first.clone())?;
            // Dropping it would count as a success.
            Ok((table, keep_on_drop(session)))
        };
        patience::within(self.folder.as_deref(), STUCK_AFTER, held, open)
    }

    fn end(&self, listed: Option<(Presence, Session)>, verdict: &Verdict) -> Result<()> {
        let record = |(table, session): (Presence, Session)| {
            let end = || match session.end_as(verdict.outcome, verdict.message.as_deref())? {
                Some(_) => Ok(true),
                // Someone else has ended the row, or the store has lost it.
                None => Ok(entry(&table, session.reference()).is_ok_and(|past| {
                    !verdict.outcome.is_failure() || past.outcome.is_some_and(Outcome::is_failure)
                })),
            };
            patience::within(self.folder.as_deref(), STUCK_AFTER_IF_LISTED, None, end)
        };
        if listed.map(record).transpose()? == Some(true) {
            return Ok(());
        }
        // A job whose end has no row to go to has this process stand in for it.
        record(self.open(process::id(), None)?).map(drop)
    }
}

impl Keeper {
    /// What to call with the job's pid. It returns once the job is listed, or cannot be at once.
    pub fn on_start(&self) -> impl FnOnce(u32) + Send + use<> {
        let steps = self.steps.clone();
        move |pid| {
            let (held, released) = mpsc::channel();
            if steps.send(Step::Started(pid, held)).is_ok() {
                let _ = released.recv();
            }
        }
    }

    /// Records the outcome, in bounded time.
    pub fn finish(self, verdict: Verdict) {
        let _ = self.steps.send(Step::Ended(verdict));
        if self.done.recv_timeout(LAST_WAIT) == Err(RecvTimeoutError::Timeout) {
            self.warning.give("the store does not answer");
        }
    }
}

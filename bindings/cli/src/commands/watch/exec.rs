//! Runs the program of `--exec` for each alert.

use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;
use presence_host::Alert;

use crate::{
    failure::{Failure, Outcome},
    term::{
        describe,
        output::{safe, warn},
    },
};

/// One slow run must not hold up the next alert, nor a burst start a process for each one.
const AT_ONCE: usize = 16;

pub struct Notifier(Arc<Program>);

struct Program {
    path: PathBuf,
    args: Vec<OsString>,
    shown: String,
    runs: Mutex<Runs>,
}

#[derive(Default)]
struct Runs {
    under_way: usize,
    /// Oldest first. One that closes meanwhile is dropped.
    waiting: VecDeque<Alert>,
}

impl Notifier {
    /// A misspelt name is refused now, not when the first alert is lost.
    pub fn find(name: &OsStr, args: &[OsString]) -> Outcome<Self> {
        let shown = name.to_string_lossy().into_owned();
        let path = which::which(name).map_err(|_| {
            let hint =
                if shown.contains(' ') { "; give its arguments as separate words" } else { "" };
            Failure::new(format_args!("--exec: there is no program {shown:?}{hint}"))
        })?;
        Ok(Self(Arc::new(Program { path, args: args.to_vec(), shown, runs: Mutex::default() })))
    }

    pub fn start(&self, alert: Alert) {
        let Program { shown, runs, .. } = &*self.0;
        let mut runs = runs.lock();
        if runs.under_way < AT_ONCE {
            let program = self.0.clone();
            match thread::Builder::new().spawn(move || program.work(alert)) {
                Ok(_) => runs.under_way += 1,
                Err(error) => warn(format_args!("cannot run {shown}: {error}")),
            }
            return;
        }
        runs.waiting.retain(Alert::is_open);
        if runs.waiting.is_empty() {
            warn(format_args!(
                "{AT_ONCE} runs of {shown} have not exited, so alerts wait until one does; \
                 if it hangs, give it a time limit"
            ));
        }
        runs.waiting.push_back(alert);
    }
}

impl Program {
    /// Runs for `first`, and then for those that wait.
    fn work(&self, first: Alert) {
        let (shown, mut next) = (&self.shown, Some(first));
        while let Some(alert) = next {
            match run(&self.path, &self.args, &alert) {
                Ok(status) if status.success() => {}
                Ok(status) => warn(format_args!("{shown} failed ({status})")),
                Err(error) => warn(format_args!("cannot run {shown}: {error}")),
            }
            let mut runs = self.runs.lock();
            next = std::iter::from_fn(|| runs.waiting.pop_front()).find(Alert::is_open);
            runs.under_way -= usize::from(next.is_none());
        }
    }
}

fn run(path: &Path, args: &[OsString], alert: &Alert) -> io::Result<ExitStatus> {
    let (entry, record, need) = (&alert.entry, &alert.entry.record, alert.need.as_ref());
    let (title, text) = describe::alert(alert);
    let variables = [
        ("PRESENCE_KIND", alert.kind.as_str()),
        ("PRESENCE_TITLE", &title),
        ("PRESENCE_TEXT", &text),
        ("PRESENCE_ACTION", need.map_or("", |need| &need.action)),
        ("PRESENCE_REASON", need.and_then(|need| need.reason.as_deref()).unwrap_or_default()),
        ("PRESENCE_SESSION", &record.session),
        ("PRESENCE_NAME", entry.name.as_deref().unwrap_or_default()),
        ("PRESENCE_AGENT", describe::agent(record).unwrap_or_default()),
        ("PRESENCE_HARNESS", &entry.harness),
        ("PRESENCE_REPOSITORY", &record.repository.name),
        ("PRESENCE_BRANCH", record.checkout.branch.as_deref().unwrap_or_default()),
        ("PRESENCE_CHECKOUT", &record.checkout.path),
        ("PRESENCE_TASK", record.task.as_deref().unwrap_or_default()),
        ("PRESENCE_MACHINE", entry.machine.as_deref().unwrap_or_default()),
    ];
    let input = serde_json::to_string(record)? + "\n";
    let mut child = Command::new(path)
        .args(args)
        .envs(variables.map(|(name, value)| (name, safe(value).into_owned())))
        .stdin(Stdio::piped())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A program need not read it.
        let _ = stdin.write_all(input.as_bytes());
    }
    child.wait()
}

//! Runs the program of `--exec` for each alert.

use std::{
    ffi::{OsStr, OsString},
    io::{self, Write},
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex,
        mpsc::{self, Sender},
    },
    thread,
};

use presence_host::__private::Alert;

use crate::{
    failure::{Failure, Outcome},
    term::{
        describe,
        output::{safe, warn},
    },
};

/// One slow run must not hold up the next alert, nor a burst start a process for each need.
const AT_ONCE: usize = 16;

pub struct Notifier(Sender<Alert>);

impl Notifier {
    /// A misspelt name is refused now, not when the first alert is lost.
    pub fn find(name: &OsStr, args: &[OsString]) -> Outcome<Self> {
        let shown = name.to_string_lossy().into_owned();
        let path = which::which(name).map_err(|_| {
            let hint =
                if shown.contains(' ') { "; give its arguments as separate words" } else { "" };
            Failure::new(format_args!("--exec: there is no program {shown:?}{hint}"))
        })?;
        let (sender, queue) = mpsc::channel();
        let shared = Arc::new((Mutex::new(queue), path, args.to_vec(), shown));
        for _ in 0..AT_ONCE {
            let shared = shared.clone();
            thread::spawn(move || {
                let (queue, path, args, shown) = &*shared;
                let next = || queue.lock().ok()?.recv().ok();
                while let Some(alert) = next() {
                    match run(path, args, &alert) {
                        Ok(status) if status.success() => {}
                        Ok(status) => warn(format_args!("{shown} failed ({status})")),
                        Err(error) => warn(format_args!("cannot run {shown}: {error}")),
                    }
                }
            });
        }
        Ok(Self(sender))
    }

    pub fn start(&self, alert: Alert) {
        // The threads hold the other end for as long as this one exists.
        let _ = self.0.send(alert);
    }
}

fn run(path: &Path, args: &[OsString], alert: &Alert) -> io::Result<ExitStatus> {
    let record = &alert.record;
    let (title, text) = (describe::calling(record), describe::need(&alert.need));
    let variables = [
        ("PRESENCE_TITLE", title.as_str()),
        ("PRESENCE_TEXT", &text),
        ("PRESENCE_ACTION", &alert.need.action),
        ("PRESENCE_REASON", alert.need.reason.as_deref().unwrap_or_default()),
        ("PRESENCE_SESSION", &record.session),
        ("PRESENCE_AGENT", describe::agent(record).unwrap_or_default()),
        ("PRESENCE_HARNESS", record.harness.as_str()),
        ("PRESENCE_REPOSITORY", &record.repository.name),
        ("PRESENCE_BRANCH", record.checkout.branch.as_deref().unwrap_or_default()),
        ("PRESENCE_CHECKOUT", &record.checkout.path),
        ("PRESENCE_TASK", record.task.as_deref().unwrap_or_default()),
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

//! Signals, pipes and file owners on any Unix.

use std::{
    fs::{File, Metadata},
    io,
    os::unix::{
        fs::{MetadataExt, fchown},
        process::CommandExt,
    },
    path::Path,
    process::Command,
    sync::Arc,
    thread,
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    fs::{Access, access},
    io::retry_on_intr,
    process::{Pid, test_kill_process},
};
use signal_hook::consts::{SIGHUP, SIGTSTP, SIGXFSZ};
use tokio::signal::unix::{SignalKind, signal};

/// The signal that Ctrl-Z sends.
pub const SUSPEND: Option<i32> = Some(SIGTSTP);
/// The signal that says that the terminal has gone.
pub const HANG_UP: Option<i32> = Some(SIGHUP);

/// Catches SIGINT and SIGTERM.
pub fn catch_signals() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Past a file size limit, a write then fails rather than kills this process.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

/// Calls `then`, on a thread of its own, once nobody reads stdout.
pub fn when_stdout_closes(then: impl FnOnce() + Send + 'static) {
    // On macOS, `poll` fails on a terminal, which would look like a hang-up.
    if cfg!(not(target_os = "linux")) {
        return;
    }
    thread::spawn(move || {
        let stdout = io::stdout();
        // Errors and hang-ups are reported without being asked for.
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        if retry_on_intr(|| poll(&mut watched, None)).is_ok() {
            then();
        }
    });
}

/// False when no process of this user has this pid.
pub fn may_be_running(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// Makes this process that program, and so returns only if it cannot.
pub fn hand_over_to(command: &mut Command) -> io::Result<()> {
    Err(command.exec())
}

/// The terminal that a process reads from. Only Linux tells.
pub fn tty_of(pid: u32) -> Option<String> {
    let input = std::fs::read_link(format!("/proc/{pid}/fd/0")).ok()?;
    input.to_str().filter(|path| path.starts_with("/dev/pts/")).map(str::to_owned)
}

pub fn copy_owner(from: &Metadata, to: &File) -> io::Result<()> {
    fchown(to, Some(from.uid()), Some(from.gid()))
}

/// False on a read-only file system too.
pub fn may_write(path: &Path) -> bool {
    access(path, Access::WRITE_OK).is_ok()
}

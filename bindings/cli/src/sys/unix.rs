//! Signals, pipes and file owners on any Unix.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, IsTerminal},
    os::unix::{
        fs::{MetadataExt, fchown},
        process::CommandExt,
    },
    path::Path,
    process::Command,
    sync::Arc,
};

use rustix::{
    fs::{Access, access},
    process::{Pid, Signal, kill_current_process_group, test_kill_process},
};
use signal_hook::consts::{SIGHUP, SIGXFSZ};
use tempfile::NamedTempFile;
use tokio::signal::unix::{SignalKind, signal};

pub const IS_WINDOWS: bool = false;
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

/// Stops the whole job, as Ctrl-Z does. A launcher such as `npx` would else keep the terminal.
pub fn suspend() -> io::Result<()> {
    Ok(kill_current_process_group(Signal::TSTP)?)
}

/// Past a file size limit, a write then fails rather than kills this process.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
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

/// Starts a program that is not our child, in a session of its own, with none of our descriptors.
pub fn detach(command: &mut Command) -> io::Result<()> {
    let step_away = || {
        // SAFETY: these calls are safe after a fork, and take no pointer.
        unsafe {
            match libc::fork() {
                -1 => return Err(io::Error::last_os_error()),
                0 => _ = libc::setsid(),
                _ => libc::_exit(0),
            }
            // A harness may wait for the end of any pipe that it gave its hook.
            (3..1_024).for_each(|fd| _ = libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC));
        }
        Ok(())
    };
    // SAFETY: as above, and it allocates nothing.
    unsafe { command.pre_exec(step_away) }.spawn()?.wait().map(drop)
}

/// A command for the program that a shell would find under this name.
pub fn command_for(name: &OsStr) -> Command {
    Command::new(name)
}

/// Gives a draft the owner and mode of the file that it will replace.
pub fn copy_access(from: &Path, to: &NamedTempFile) -> io::Result<()> {
    let old = fs::metadata(from)?;
    fchown(to, Some(old.uid()), Some(old.gid()))?;
    to.as_file().set_permissions(old.permissions())
}

/// By its mode, or by its file system. False for what does not exist.
pub fn is_read_only(path: &Path) -> bool {
    let is_refused = || access(path, Access::WRITE_OK).is_err();
    fs::metadata(path).is_ok_and(|it| it.permissions().readonly() || is_refused())
}

/// What servers lock while they start in this folder.
pub fn open_turnstile(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Whether stdout is a terminal that understands escape sequences.
pub fn takes_escapes() -> bool {
    io::stdout().is_terminal()
}

pub fn terminal_width() -> io::Result<u16> {
    crossterm::terminal::window_size().map(|size| size.columns)
}

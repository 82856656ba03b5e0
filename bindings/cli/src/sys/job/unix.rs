//! The job stays in our process group, so the terminal and a pipeline treat it as they would
//! without us. We pass on only what did not reach it, and stop and end when it does.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::unix::{net::UnixStream, process::CommandExt},
    process::{self, Command},
    thread,
};

use libc::{
    SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGSTOP, SIGTERM,
    SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH, c_int,
};
use rustix::{
    process::{Pid, Signal, WaitOptions, getpgid, getpgrp, getpid, getsid, kill_process, waitpid},
    termios::tcgetpgrp,
};

use super::{
    Ending, Exit, LONGEST_HOLD,
    signals::{Held, Taken, suffer},
};

const TAKEN: &[c_int] = &[
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP, SIGCONT,
    SIGCHLD,
];

/// Runs a job to its end. `on_start` gets its pid, on another thread, before the program begins:
/// a report in the job's first line must find its session. Other threads must block all signals.
pub fn supervise(
    command: Command,
    on_start: impl FnOnce(u32) + Send + 'static,
) -> io::Result<Ending> {
    let held = Held::new(TAKEN);
    let job = start(command, held, on_start)?;
    let (mut received, mut is_stopped, mut is_suspending) = (Vec::new(), false, false);
    loop {
        let Some(taken @ Taken { signal, .. }) = held.take() else { continue };
        if !matches!(signal, SIGCHLD | SIGCONT) {
            if !received.contains(&signal) {
                received.push(signal);
            }
            is_suspending |= signal == SIGTSTP;
            if !has_reached(job, &taken) {
                send(job, signal);
            }
            continue;
        }
        let news = WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED;
        let mut stopped_by = None;
        while let Some((_, status)) = waitpid(Some(job), news)? {
            let killed = status.terminating_signal().map(Exit::Signal);
            if let Some(exit) = status.exit_status().map(Exit::Code).or(killed) {
                return Ok(Ending { exit, received });
            }
            (is_stopped, stopped_by) = (status.stopped(), status.stopping_signal());
        }
        if signal == SIGCONT {
            is_suspending = false;
            if is_stopped {
                send(job, SIGCONT);
            }
        } else if stopped_by.is_some_and(|by| is_suspending || is_job_control(by)) {
            // Only now, so that the job has put the terminal right before the shell takes it.
            suffer(SIGTSTP);
        }
    }
}

fn start(
    mut command: Command,
    held: Held,
    on_start: impl FnOnce(u32) + Send + 'static,
) -> io::Result<Pid> {
    let (mut ours, mut theirs) = UnixStream::pair()?;
    theirs.set_read_timeout(Some(LONGEST_HOLD))?;
    thread::Builder::new().spawn(move || {
        let mut pid = [0; 4];
        if ours.read_exact(&mut pid).is_ok() {
            on_start(u32::from_ne_bytes(pid));
            let _ = ours.write(&[0]);
        }
    })?;
    let before_exec = move || {
        let _ = theirs.write(&process::id().to_ne_bytes()).and_then(|_| theirs.read(&mut [0]));
        held.restore();
        Ok(())
    };
    // SAFETY: it makes only system calls that are safe after a fork, and allocates nothing.
    unsafe { command.pre_exec(before_exec) };
    command.spawn().map(|child| Pid::from_child(&child))
}

/// Whether the terminal has sent this signal to the job too.
fn has_reached(job: Pid, Taken { signal, is_from_kernel }: &Taken) -> bool {
    let is_for_the_group = match *signal {
        SIGINT | SIGQUIT | SIGTSTP | SIGWINCH => {
            is_from_kernel.unwrap_or_else(|| foreground() == Some(getpgrp()))
        }
        // A terminal that hangs up tells only its session's leader.
        SIGHUP => *is_from_kernel == Some(true) && getsid(None) != Ok(getpid()),
        _ => false,
    };
    is_for_the_group && getpgid(Some(job)) == Ok(getpgrp())
}

/// Whether a shell should hear that the job has stopped. A program that reads Ctrl-Z itself may
/// use SIGSTOP; in the background that is somebody else's, who will continue the job and not us.
fn is_job_control(signal: c_int) -> bool {
    foreground().is_some_and(|group| signal != SIGSTOP || group == getpgrp())
}

/// The process group that has our terminal, if we have one.
fn foreground() -> Option<Pid> {
    tcgetpgrp(File::open("/dev/tty").ok()?).ok()
}

fn send(job: Pid, signal: c_int) {
    // It may have become another user's; then nothing can be done.
    let _ = Signal::from_named_raw(signal).map(|signal| kill_process(job, signal));
}

/// The code to exit with, unless the job's signal has ended this process too. A shell leaves its
/// loop only if it does. Signals that would dump our core become a code.
pub fn pass_on(exit: Exit) -> u8 {
    match exit {
        Exit::Code(code) => code as u8,
        Exit::Signal(signal) => {
            if matches!(
                signal,
                SIGHUP | SIGINT | SIGTERM | SIGKILL | SIGPIPE | SIGALRM | SIGUSR1 | SIGUSR2
            ) {
                suffer(signal);
            }
            (128 + signal) as u8
        }
    }
}

//! The console, programs and files on Windows.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, IsTerminal},
    os::windows::{io::AsRawHandle, process::CommandExt},
    path::Path,
    process::Command,
};

use presence_host::__private::parent_of;
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS},
};

pub const IS_WINDOWS: bool = true;
pub const HANG_UP: Option<i32> = None;

/// Catches Ctrl-C, Ctrl-Break and the closing of the console.
pub fn catch_signals() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = pause.recv() => {}
            _ = close.recv() => {}
        }
    })
}

/// There is no job control.
pub fn suspend() -> io::Result<()> {
    Ok(())
}

/// There is no such limit.
pub fn survive_file_size_limit() {}

pub fn may_be_running(pid: u32) -> bool {
    parent_of(pid).is_some()
}

pub fn hand_over_to(command: &mut Command) -> io::Result<()> {
    command.status().map(drop)
}

/// Starts a program without our console or our pipes, and outside our job if that allows it.
pub fn detach(command: &mut Command) -> io::Result<()> {
    for handle in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: it takes no pointer, and fails for what is no handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let apart = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    let started = command.creation_flags(apart | CREATE_BREAKAWAY_FROM_JOB).spawn();
    started.or_else(|_| command.creation_flags(apart).spawn()).map(drop)
}

/// By itself a command finds only an `.exe`, and npm installs programs as `.cmd`.
pub fn command_for(name: &OsStr) -> Command {
    which::which(name).map_or_else(|_| Command::new(name), Command::new)
}

/// On a folder the attribute only says that Explorer has been told how to show it.
pub fn is_read_only(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|it| it.is_file() && it.permissions().readonly())
}

/// A folder cannot be locked.
pub fn open_turnstile(folder: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(folder.join("server.lock"))
}

/// The older console understands them only once it has been asked to.
pub fn takes_escapes() -> bool {
    io::stdout().is_terminal() && crossterm::ansi_support::supports_ansi()
}

pub fn terminal_width() -> io::Result<u16> {
    crossterm::terminal::size().map(|(columns, _)| columns)
}

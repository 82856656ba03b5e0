//! Ctrl-C on Windows. The rest has no counterpart there, and does nothing.

use std::{
    fs::{File, Metadata},
    io,
    path::Path,
    process::Command,
};

pub const SUSPEND: Option<i32> = None;
pub const HANG_UP: Option<i32> = None;

pub fn catch_signals() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

pub fn survive_file_size_limit() {}

pub fn when_stdout_closes(_: impl FnOnce() + Send + 'static) {}

pub fn may_be_running(_: u32) -> bool {
    true
}

pub fn hand_over_to(command: &mut Command) -> io::Result<()> {
    command.status().map(drop)
}

pub fn tty_of(_: u32) -> Option<String> {
    None
}

pub fn copy_owner(_: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

pub fn may_write(_: &Path) -> bool {
    true
}

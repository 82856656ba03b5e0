//! Starts the detached mirror of a store that has joined a fleet.

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

use presence_fleet::__private::is_wanted;

use crate::sys::detach;

/// It never waits for the mirror or the network. If the start fails, `status` shows no mirror.
pub fn ensure(folder: &Path) {
    if is_wanted(folder) {
        start(folder);
    }
}

#[cold]
fn start(folder: &Path) {
    let Ok(program) = env::current_exe() else { return };
    let mut command = Command::new(program);
    command.args(["fleet", "mirror", "--until-idle", "--store"]).arg(folder);
    // It must hold neither the caller's pipes nor its folder.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.current_dir(folder.ancestors().last().unwrap_or(folder));
    _ = detach(&mut command);
}

//! Asks the copies of a harness on this machine for their version.

use std::{
    collections::BTreeMap,
    io::Read,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use crate::hook::adapter::{Adapter, Version};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 16 << 10;

/// The oldest copy's version, as all copies read one settings file. None when in doubt.
pub fn oldest_version(adapter: &Adapter, home: Option<&Path>) -> Option<Version> {
    let strictness = adapter.settings.strictness.as_ref()?;
    let on_path = which::which_all_global(adapter.process.program).into_iter().flatten();
    let off_path = strictness.off_path.iter().filter_map(|path| Some(home?.join(path)));
    // Each is run under its own name, by which a version manager's shim knows what is meant.
    let copies: BTreeMap<PathBuf, PathBuf> = on_path
        .chain(off_path)
        .filter_map(|path| Some((path.canonicalize().ok()?, path)))
        .collect();
    let versions: Vec<_> = copies.values().map(|program| ask(program)).collect();
    let oldest = versions.iter().flatten().min().copied()?;
    // A copy that does not answer is a doubt, unless another is older than what doubt assumes.
    (!versions.contains(&None) || oldest < strictness.assumed).then_some(oldest)
}

fn ask(program: &Path) -> Option<Version> {
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let (stdout, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
    thread::spawn(move || {
        let mut output = String::new();
        stdout?.take(MAX_OUTPUT_BYTES).read_to_string(&mut output).ok()?;
        sender.send(output).ok()
    });
    let output = receiver.recv_timeout(TIMEOUT);
    let _ = child.kill();
    let _ = child.wait();
    Version::find(&output.ok()?)
}

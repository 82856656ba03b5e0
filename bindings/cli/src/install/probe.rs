//! Asks the copies of a harness on this machine for their version.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use presence_harness::__private::{Adapter, Version};
use presence_host::__private::{home, output_of};

const TIMEOUT: Duration = Duration::from_secs(10);

/// The oldest copy's version, as all copies read one settings file. None when in doubt.
pub fn oldest_version(adapter: &Adapter) -> Option<Version> {
    let strictness = adapter.settings.hooks()?.strictness.as_ref()?;
    let on_path = which::which_all_global(adapter.program.name).into_iter().flatten();
    let off_path = strictness.off_path.iter().filter_map(|path| Some(home()?.join(path)));
    // On Windows this adds the extension.
    let off_path = off_path.map(|path| which::which_global(&path).unwrap_or(path));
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
    let output = output_of(Command::new(program).arg("--version"), TIMEOUT)??;
    Version::find(&String::from_utf8_lossy(&output))
}

//! The two questions that only the `git` program can answer.

use std::{env, path::Path, process::Command, time::Duration};

use crate::sys::subprocess::output_of;

const HEAD_TIMEOUT: Duration = Duration::from_secs(5);
const STATUS_TIMEOUT: Duration = Duration::from_secs(20);

/// The full ref name (`HEAD` when detached) and commit id (empty when unborn) of a git directory.
pub(super) fn head(dir: &Path) -> Option<(Vec<u8>, Vec<u8>)> {
    let born =
        run(dir, &["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"], HEAD_TIMEOUT)?;
    if let Some(output) = born {
        let mut lines = output.split(|byte| *byte == b'\n').map(<[u8]>::to_vec);
        let commit = lines.next()?;
        return Some((lines.next()?, commit));
    }
    let name = run(dir, &["symbolic-ref", "--quiet", "HEAD"], HEAD_TIMEOUT)??;
    Some((name.trim_ascii_end().into(), Vec::new()))
}

/// Whether a working tree has no staged, changed or untracked file.
pub(super) fn is_clean(checkout: &Path) -> Option<bool> {
    let status = ["status", "--porcelain", "--untracked-files=normal", "--no-renames"];
    Some(run(checkout, &status, STATUS_TIMEOUT)??.is_empty())
}

/// Git finds the repository from `folder` itself, so that it applies its own `safe.directory`.
fn run(folder: &Path, arguments: &[&str], timeout: Duration) -> Option<Option<Vec<u8>>> {
    let mut command = Command::new("git");
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        command.env_remove(name);
    }
    command.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor="]);
    command.args(arguments).env("GIT_NO_LAZY_FETCH", "1");
    output_of(&mut command, timeout)
}

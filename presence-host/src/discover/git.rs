//! The two questions that only the `git` program can answer.

use std::{
    env,
    io::Read,
    path::Path,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

const HEAD_TIMEOUT: Duration = Duration::from_secs(5);
const STATUS_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_OUTPUT_BYTES: usize = 16 << 10;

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
pub(crate) fn is_clean(checkout: &Path) -> Option<bool> {
    let status = ["status", "--porcelain", "--untracked-files=normal", "--no-renames"];
    Some(run(checkout, &status, STATUS_TIMEOUT)??.is_empty())
}

/// The start of git's output: `Some(None)` if it failed, and `None` if it gave no answer in time.
///
/// Git finds the repository from `folder` itself, so that it applies its own `safe.directory`.
fn run(folder: &Path, arguments: &[&str], timeout: Duration) -> Option<Option<Vec<u8>>> {
    let mut command = Command::new("git");
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        command.env_remove(name);
    }
    command.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor="]);
    command.args(arguments).env("GIT_NO_LAZY_FETCH", "1");
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (sender, receiver) = mpsc::channel();
    let stdout = child.stdout.take();
    let reader = thread::Builder::new().name("presence-git".into()).spawn(move || {
        let mut output = Vec::new();
        stdout?.take(MAX_OUTPUT_BYTES as u64).read_to_end(&mut output).ok()?;
        sender.send(output).ok()
    });
    let output = reader.ok().and_then(|_| receiver.recv_timeout(timeout).ok());
    let cut_short = output.as_ref().is_none_or(|output| output.len() == MAX_OUTPUT_BYTES);
    if cut_short {
        _ = child.kill();
    }
    let succeeded = child.wait().is_ok_and(|status| status.success());
    output.map(|output| (succeeded || cut_short).then_some(output))
}

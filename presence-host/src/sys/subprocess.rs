//! Asks another program a question, in bounded time and memory.

use std::{
    io::Read,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use super::thread::spawn_thread;

const MAX_OUTPUT_BYTES: usize = 16 << 10;

/// The start of its output: `Some(None)` if it failed, and `None` if it gave no answer in time.
pub fn output_of(command: &mut Command, timeout: Duration) -> Option<Option<Vec<u8>>> {
    output_up_to(command, timeout, MAX_OUTPUT_BYTES)
}

/// The same with another limit in bytes.
pub fn output_up_to(
    command: &mut Command,
    timeout: Duration,
    most: usize,
) -> Option<Option<Vec<u8>>> {
    let deadline = Instant::now() + timeout;
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (sender, receiver) = mpsc::channel();
    let stdout = child.stdout.take();
    let reader = spawn_thread(thread::Builder::new().name("presence-read".into()), move || {
        let mut output = Vec::new();
        if let Some(stdout) = stdout
            && stdout.take(most as u64).read_to_end(&mut output).is_ok()
        {
            _ = sender.send(output);
        }
    });
    let output = reader.ok().and_then(|()| receiver.recv_timeout(timeout).ok());
    let cut_short = output.as_ref().is_none_or(|output| output.len() == most);
    // A program may close its output and still not exit.
    while matches!(child.try_wait(), Ok(None)) {
        if cut_short || Instant::now() >= deadline {
            _ = child.kill();
            break;
        }
        thread::sleep(Duration::from_micros(200));
    }
    let succeeded = child.wait().is_ok_and(|status| status.success());
    output.map(|output| (succeeded || cut_short).then_some(output))
}

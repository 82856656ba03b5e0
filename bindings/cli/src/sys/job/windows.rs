//! The console gives Ctrl-C to the job itself, so we need only outlive it.

use std::{
    io,
    process::{self, Command},
    sync::Arc,
    thread,
};

use signal_hook::{consts::SIGINT, flag};

use super::{Ending, Exit};

pub fn supervise(
    mut command: Command,
    on_start: impl FnOnce(u32) + Send + 'static,
) -> io::Result<Ending> {
    flag::register(SIGINT, Arc::default())?;
    let mut child = command.spawn()?;
    let pid = child.id();
    let _ = thread::Builder::new().spawn(move || on_start(pid));
    Ok(Ending { exit: Exit::Code(child.wait()?.code().unwrap_or(1)), received: Vec::new() })
}

/// Exits at once with a code that is too wide to return.
pub fn pass_on(exit: Exit) -> u8 {
    let (Exit::Code(code) | Exit::Signal(code)) = exit;
    u8::try_from(code).unwrap_or_else(|_| process::exit(code))
}

//! Whether the program that a hook names would run.

use std::{env, fs, io::ErrorKind, path::Path, process::Command, time::Duration};

use presence_harness::__private::Version;
use presence_host::{__private::output_of, VERSION};

const TIMEOUT: Duration = Duration::from_secs(10);

pub enum Fault {
    /// It does nothing, for this reason.
    Dead(String),
    /// It is an older release, which passes over newer events.
    Older(Version),
}

/// `program` is an absolute path, or a name to find on `PATH`.
pub fn fault(program: &Path) -> Option<Fault> {
    let dead = |why: &str| Some(Fault::Dead(why.into()));
    let Ok(found) = which::which_global(program) else {
        return match fs::metadata(program) {
            _ if program.is_relative() => dead("is not on PATH"),
            Ok(_) => dead("is not executable"),
            Err(error) if error.kind() == ErrorKind::NotFound => dead("does not exist"),
            Err(error) => dead(&format!("cannot be reached ({})", error.kind())),
        };
    };
    if found.canonicalize().ok() == env::current_exe().and_then(fs::canonicalize).ok() {
        return None;
    }
    // A version manager's shim outlives what it stands for, and a synced program may be another system's.
    let Some(Some(output)) = output_of(Command::new(found).arg("--version"), TIMEOUT) else {
        return dead("fails when it is run");
    };
    let theirs = Version::find(String::from_utf8_lossy(&output).strip_prefix("presence ")?)?;
    (theirs < Version::find(VERSION)?).then_some(Fault::Older(theirs))
}

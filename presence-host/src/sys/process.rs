//! Whether a process still runs. Nothing here sends a signal, not even the null one.

use presence_core::{
    __private::{invalid_argument, store::Tie},
    Code, Error, Liveness, Result,
};

use super::{is_gone, machine::boot, namespace, own_parent, running};

pub fn check_pid(pid: u32) -> Result<()> {
    if pid == 0 || i32::try_from(pid).is_err() {
        return Err(invalid_argument("pid", format_args!("must be from 1 to {}", i32::MAX)));
    }
    Ok(())
}

/// Ties to a running process.
pub fn tie(pid: u32) -> Result<Tie> {
    check_pid(pid)?;
    let start = started(pid);
    if start.is_none() && is_gone(pid) {
        let message = format!("process {pid} is not running");
        return Err(Error::new(Code::SessionGone, Some("pid"), message));
    }
    Ok(tie_at(pid, start.unwrap_or(0)))
}

/// The tie to a process whose start is known.
pub fn tie_at(pid: u32, start: i64) -> Tie {
    Tie { pid, start, boot: boot(), namespace: namespace(), elsewhere: false }
}

pub fn liveness(tie: Tie) -> Liveness {
    if tie.boot != boot() {
        let may_run = tie.elsewhere || tie.boot == 0 || boot() == 0;
        return if may_run { Liveness::Unknown } else { Liveness::Dead };
    }
    if tie.namespace != namespace() {
        return Liveness::Unknown;
    }
    match started(tie.pid) {
        Some(start) if start == tie.start => Liveness::Alive,
        // The pid has been given to another process.
        Some(_) if tie.start != 0 => Liveness::Dead,
        None if is_gone(tie.pid) => Liveness::Dead,
        _ => Liveness::Unknown,
    }
}

/// This process's ancestors, nearest first, as far as they can be seen. Each is looked up only
/// when it is asked for.
pub fn lineage() -> impl Iterator<Item = u32> {
    let mut last = None;
    let next = move || {
        last = last.map_or_else(own_parent, |pid| Some(running(pid)?.parent));
        last.filter(|&pid| pid != 0)
    };
    std::iter::from_fn(next).fuse().take(64)
}

fn started(pid: u32) -> Option<i64> {
    running(pid).map(|process| process.start)
}

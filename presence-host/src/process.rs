//! Whether a process still runs. Nothing here sends a signal, not even the null one.

use presence_core::{Code, Error, Liveness, Result, store::Tie};

pub(crate) use system::boot;

/// Ties to a running process.
pub(crate) fn tie(pid: u32) -> Result<Tie> {
    if pid == 0 || i32::try_from(pid).is_err() {
        return Err(Error::argument("pid", format_args!("must be from 1 to {}", i32::MAX)));
    }
    let start = match system::look(pid) {
        Seen::Running { start } => start,
        Seen::Hidden => 0,
        Seen::Gone => {
            let message = format!("process {pid} is not running");
            return Err(Error::new(Code::SessionGone, Some("pid"), message));
        }
    };
    Ok(Tie { pid, start, boot: boot(), namespace: system::namespace() })
}

pub(crate) fn liveness(tie: Tie) -> Liveness {
    if tie.boot != boot() {
        return if tie.boot == 0 || boot() == 0 { Liveness::Unknown } else { Liveness::Dead };
    }
    if tie.namespace != system::namespace() {
        return Liveness::Unknown;
    }
    match system::look(tie.pid) {
        Seen::Gone => Liveness::Dead,
        Seen::Running { start } if start == tie.start => Liveness::Alive,
        // The pid has been given to another process.
        Seen::Running { .. } if tie.start != 0 => Liveness::Dead,
        Seen::Running { .. } | Seen::Hidden => Liveness::Unknown,
    }
}

/// This process's ancestors, nearest first, as far as they can be seen.
pub fn lineage() -> impl Iterator<Item = u32> {
    #[cfg(unix)]
    let parent = Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    let parent = None;
    let line = std::iter::successors(parent, |&pid| system::parent(pid));
    line.take_while(|&pid| pid != 0).take(64)
}

enum Seen {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Running { start: i64 },
    /// It may exist, but we cannot tell which process it is.
    Hidden,
    #[cfg_attr(not(unix), expect(dead_code))]
    Gone,
}

/// What can be told without reading a process's details.
fn glance(pid: u32) -> Seen {
    #[cfg(unix)]
    if let Some(pid) = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw)
        && rustix::process::getpgid(Some(pid)) == Err(rustix::io::Errno::SRCH)
    {
        return Seen::Gone;
    }
    let _ = pid;
    Seen::Hidden
}

#[cfg(target_os = "linux")]
mod system {
    use std::{
        fs::{self, File},
        io::Read,
        os::unix::fs::MetadataExt,
        sync::atomic::{AtomicBool, AtomicI64, AtomicU32, Ordering::SeqCst},
    };

    use super::{Seen, glance};

    // Plain atomics, because a lock held while they are filled could be inherited by a fork.
    static BOOT: AtomicI64 = AtomicI64::new(0);
    static NAMESPACE: AtomicI64 = AtomicI64::new(0);
    static PROC_IS_OURS: AtomicBool = AtomicBool::new(false);
    static KNOWN_TO: AtomicU32 = AtomicU32::new(0);

    /// The first half of the kernel's boot id.
    pub(crate) fn boot() -> i64 {
        if BOOT.load(SeqCst) == 0 {
            let mut buffer = [0; 64];
            let id = read("/proc/sys/kernel/random/boot_id", &mut buffer).unwrap_or_default();
            let digits = id.iter().filter_map(|&byte| char::from(byte).to_digit(16)).take(16);
            BOOT.store(digits.fold(0, |id, digit| id << 4 | i64::from(digit)), SeqCst);
        }
        BOOT.load(SeqCst)
    }

    /// The pid namespace, and the time namespace, which shifts start times.
    pub(super) fn namespace() -> i64 {
        learn_own_place();
        NAMESPACE.load(SeqCst)
    }

    /// Once per process: a child may have been forked into other namespaces.
    fn learn_own_place() {
        let me = std::process::id();
        if KNOWN_TO.load(SeqCst) != me {
            let inode = |path| fs::metadata(path).map_or(0, |found| found.ino() as i64);
            NAMESPACE.store(inode("/proc/self/ns/pid") | inode("/proc/self/ns/time") << 32, SeqCst);
            let link = fs::read_link("/proc/self").unwrap_or_default();
            PROC_IS_OURS.store(link.as_os_str() == me.to_string().as_str(), SeqCst);
            KNOWN_TO.store(me, SeqCst);
        }
    }

    pub(super) fn look(pid: u32) -> Seen {
        match stat(pid) {
            // A leader that has exited shows as a zombie while its other threads run.
            Some(Stat { zombie: true, threads: ..=1, .. }) => Seen::Gone,
            Some(Stat { start, .. }) => Seen::Running { start },
            None => glance(pid),
        }
    }

    pub(super) fn parent(pid: u32) -> Option<u32> {
        stat(pid).map(|stat| stat.parent)
    }

    struct Stat {
        zombie: bool,
        parent: u32,
        threads: u32,
        start: i64,
    }

    fn stat(pid: u32) -> Option<Stat> {
        learn_own_place();
        if !PROC_IS_OURS.load(SeqCst) {
            return None;
        }
        let mut buffer = [0; 1024];
        let line = read(&format!("/proc/{pid}/stat"), &mut buffer)?;
        // The command's name comes first, in brackets, and may hold anything.
        let rest = line.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(rest).ok()?.split_ascii_whitespace();
        Some(Stat {
            zombie: matches!(fields.next()?, "Z" | "X"),
            parent: fields.next()?.parse().ok()?,
            threads: fields.nth(15)?.parse().ok()?,
            start: fields.nth(1)?.parse().ok()?,
        })
    }

    fn read<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        let length = File::open(path).ok()?.read(buffer).ok()?;
        Some(&buffer[..length])
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub(crate) fn boot() -> i64 {
        0
    }

    pub(super) fn namespace() -> i64 {
        0
    }

    pub(super) fn look(pid: u32) -> super::Seen {
        super::glance(pid)
    }

    pub(super) fn parent(_: u32) -> Option<u32> {
        None
    }
}

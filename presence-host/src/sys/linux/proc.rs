//! The boot and its processes, as `/proc` shows them.

use std::{
    fs::{self, File},
    io::Read,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::atomic::{AtomicBool, AtomicI64, AtomicU32, Ordering::SeqCst},
};

use rustix::fs::{major, minor};

use crate::sys::{
    facts::{FileId, Running},
    unix::is_absent,
};

// Plain atomics, because a lock held while they are filled could be inherited by a fork.
static NAMESPACE: AtomicI64 = AtomicI64::new(0);
static PROC_IS_OURS: AtomicBool = AtomicBool::new(false);
static KNOWN_TO: AtomicU32 = AtomicU32::new(0);

pub fn boot_id() -> Vec<u8> {
    read("/proc/sys/kernel/random/boot_id", &mut [0; 64]).unwrap_or_default().to_vec()
}

/// The machine's id and its host name, either of which a container may share.
pub fn machine_id() -> Vec<u8> {
    let read = |path| read(path, &mut [0; 128]).unwrap_or_default().to_vec();
    ["/etc/machine-id", "/proc/sys/kernel/hostname"].map(read).concat()
}

/// The processes that hold a lock on one of these files.
pub fn lock_holders(files: &[FileId]) -> Vec<u32> {
    let holder = |line: &str| {
        let [_, _, _, _, pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let inode: u64 = file.rsplit(':').next()?.parse().ok()?;
        let &wanted = files.iter().find(|file| file.1 == inode)?;
        // The device in this list is not the one that `stat` gives on every file system.
        let open = fs::read_dir(format!("/proc/{pid}/fd")).ok()?.flatten();
        let mut open = open.flat_map(|entry| fs::metadata(entry.path()));
        open.any(|file| (file.dev(), file.ino()) == wanted).then(|| pid.parse().ok())?
    };
    // Each read finds its place by counting lines, so small ones skip some as locks come and go.
    // The kernel gives at most a page at once, and a longer list can still lose a line.
    let mut list = String::with_capacity(64 << 10);
    let read = File::open("/proc/locks").and_then(|mut file| file.read_to_string(&mut list));
    read.map(|_| list.lines().filter_map(holder).collect()).unwrap_or_default()
}

/// The pid namespace, and the time namespace, which shifts start times.
pub fn namespace() -> i64 {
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

/// In this order, so that a zombie that is reaped between the two looks is still found gone.
pub fn is_gone(pid: u32) -> bool {
    stat(pid, &mut [0; 1024]).is_some_and(|(stat, _)| stat.has_exited()) || is_absent(pid)
}

/// Its name and its command line.
pub fn command_of(pid: u32) -> Option<(String, Vec<String>)> {
    let read = |file| {
        let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    let words = read("cmdline")?.split('\0').map(str::to_owned).collect();
    Some((read("comm")?.trim_end().to_owned(), words))
}

/// Its current folder.
pub fn folder_of(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// The settings that it was started with, each ended by a zero.
pub fn environment_of(pid: u32) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()
}

/// Every process that can be seen.
pub fn pids() -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// What a process that started `ago` milliseconds before now has as its start.
pub fn ticks(ago: i64) -> Option<i64> {
    // Not through rustix, whose own search for the kernel's clock crashes under valgrind.
    // SAFETY: a time is plain numbers, and the call writes only to that one.
    let (now, per_second) = unsafe {
        let mut now: libc::timespec = std::mem::zeroed();
        let is_read = libc::clock_gettime(libc::CLOCK_BOOTTIME, &raw mut now) == 0;
        (is_read.then_some(now)?, libc::sysconf(libc::_SC_CLK_TCK) as i64)
    };
    #[allow(clippy::unnecessary_cast, reason = "they are narrower on 32-bit systems")]
    let millis = (now.tv_sec as i64 * 1_000 + now.tv_nsec as i64 / 1_000_000).checked_sub(ago)?;
    Some(millis.checked_mul(per_second)? / 1_000)
}

/// Its start is in clock ticks since the boot.
pub fn running(pid: u32) -> Option<Running> {
    let mut buffer = [0; 1024];
    let (stat, name) = stat(pid, &mut buffer).filter(|(stat, _)| !stat.has_exited())?;
    Some(Running {
        start: stat.start,
        parent: stat.parent,
        name: String::from_utf8_lossy(name).into_owned(),
        tty: (stat.terminal != 0).then(|| device_of(stat.terminal as u64)),
        is_stopped: matches!(stat.state, b'T' | b't'),
    })
}

fn device_of(terminal: u64) -> String {
    match (major(terminal), minor(terminal)) {
        (136, number) => format!("/dev/pts/{number}"),
        (4, number @ ..64) => format!("/dev/tty{number}"),
        (major, minor) => format!("/dev/char/{major}:{minor}"),
    }
}

struct Stat {
    state: u8,
    parent: u32,
    terminal: i64,
    threads: u32,
    start: i64,
}

impl Stat {
    /// A leader that has exited shows as a zombie while its other threads run.
    fn has_exited(&self) -> bool {
        matches!(self.state, b'Z' | b'X') && self.threads <= 1
    }
}

fn stat(pid: u32, buffer: &mut [u8]) -> Option<(Stat, &[u8])> {
    learn_own_place();
    if !PROC_IS_OURS.load(SeqCst) {
        return None;
    }
    // qemu makes up a process's own `/proc/PID/stat`, with another start for each thread that asks.
    let line = read(&format!("/proc/{pid}/task/{pid}/stat"), buffer)?;
    // The command's name comes first, in brackets, and may hold anything.
    let (open, close) =
        (line.iter().position(|&it| it == b'(')?, line.iter().rposition(|&it| it == b')')?);
    let mut fields = str::from_utf8(&line[close + 1..]).ok()?.split_ascii_whitespace();
    let stat = Stat {
        state: fields.next()?.bytes().next()?,
        parent: fields.next()?.parse().ok()?,
        terminal: fields.nth(2)?.parse().ok()?,
        threads: fields.nth(12)?.parse().ok()?,
        start: fields.nth(1)?.parse().ok()?,
    };
    Some((stat, line.get(open + 1..close)?))
}

fn read<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let length = File::open(path).ok()?.read(buffer).ok()?;
    Some(&buffer[..length])
}

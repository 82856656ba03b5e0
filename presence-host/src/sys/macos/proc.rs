//! The boot and its processes, as libproc and sysctl show them.

use std::{
    ffi::{c_char, c_int},
    fs, mem,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    ptr,
    time::{SystemTime, UNIX_EPOCH},
};

use crate::sys::{
    facts::{FileId, Running},
    unix::{is_absent, path_from},
};

/// Not the boot's time, which moves with the clock.
pub fn boot_id() -> Vec<u8> {
    let mut id = vec![0u8; 64];
    let (name, mut length) = (c"kern.bootsessionuuid".as_ptr(), id.len());
    // SAFETY: the buffer has the length that is given, and nothing is set.
    let code = unsafe {
        libc::sysctlbyname(name, id.as_mut_ptr().cast(), &raw mut length, ptr::null_mut(), 0)
    };
    id.truncate(if code == 0 { length } else { 0 });
    id
}

/// The hardware's id. A Mac's host name changes with its network.
pub fn machine_id() -> Vec<u8> {
    let (mut id, patience) = (vec![0; 16], libc::timespec { tv_sec: 1, tv_nsec: 0 });
    // SAFETY: it writes 16 bytes, or none.
    unsafe { libc::gethostuuid(id.as_mut_ptr(), &raw const patience) };
    id
}

/// macOS does not tell who holds an `flock`.
pub fn lock_holders(_: &[FileId]) -> Vec<u32> {
    Vec::new()
}

pub fn namespace() -> i64 {
    0
}

/// None for another user's process too.
pub fn running(pid: u32) -> Option<Running> {
    let info = bsd_info(pid).filter(|info| info.pbi_status != libc::SZOMB)?;
    let name = if info.pbi_name[0] == 0 { &info.pbi_comm[..] } else { &info.pbi_name };
    Some(Running {
        start: i64::try_from(info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec).ok()?,
        parent: info.pbi_ppid,
        name: String::from_utf8_lossy(&until_zero(name)).into_owned(),
        tty: device_of(info.e_tdev),
        is_stopped: info.pbi_status == libc::SSTOP,
    })
}

/// In this order, so that a zombie that is reaped between the two looks is still found gone.
pub fn is_gone(pid: u32) -> bool {
    bsd_info(pid).is_some_and(|info| info.pbi_status == libc::SZOMB) || is_absent(pid)
}

/// Its name and its command line.
pub fn command_of(pid: u32) -> Option<(String, Vec<String>)> {
    let (name, (count, strings)) = (running(pid)?.name, arguments(pid)?);
    let words = strings.split(|&byte| byte == 0).take(count);
    Some((name, words.map(|word| String::from_utf8_lossy(word).into_owned()).collect()))
}

/// Its current folder.
pub fn folder_of(pid: u32) -> Option<PathBuf> {
    // SAFETY: this is the flavour's type.
    let info: libc::proc_vnodepathinfo = unsafe { ask(pid, libc::PROC_PIDVNODEPATHINFO, 0) }?;
    Some(path_from(&until_zero(info.pvi_cdir.vip_path.as_flattened())))
}

/// The settings that it was started with, each ended by a zero. Apple's own programs hide theirs.
pub fn environment_of(pid: u32) -> Vec<u8> {
    let (count, strings) = arguments(pid).unwrap_or_default();
    strings.splitn(count + 1, |&byte| byte == 0).nth(count).unwrap_or_default().to_vec()
}

/// Every process that can be seen.
pub fn pids() -> Vec<u32> {
    // SAFETY: with no buffer it only counts.
    let count = unsafe { libc::proc_listallpids(ptr::null_mut(), 0) };
    let mut pids = vec![0u32; count.max(0) as usize + 64];
    let bytes = size_of_val(&pids[..]) as c_int;
    // SAFETY: the buffer has that many bytes.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), bytes) };
    pids.truncate(count.max(0) as usize);
    pids
}

/// What a process that started `ago` milliseconds before now has as its start.
pub fn ticks(ago: i64) -> Option<i64> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_micros();
    i64::try_from(now).ok()?.checked_sub(ago.checked_mul(1_000)?)
}

fn bsd_info(pid: u32) -> Option<libc::proc_bsdinfo> {
    const ZOMBIES_TOO: u64 = 1;
    // SAFETY: this is the flavour's type.
    unsafe { ask(pid, libc::PROC_PIDTBSDINFO, ZOMBIES_TOO) }
}

/// # Safety
/// `T` must be the plain C struct that the flavour fills.
unsafe fn ask<T>(pid: u32, flavour: c_int, argument: u64) -> Option<T> {
    let (pid, size) = (pid.try_into().ok()?, size_of::<T>() as c_int);
    // SAFETY: zeros are a value of `T`, and no more than its size is written.
    unsafe {
        let mut info: T = mem::zeroed();
        let written = libc::proc_pidinfo(pid, flavour, argument, (&raw mut info).cast(), size);
        (written == size).then_some(info)
    }
}

/// How many words its command line has; those words and then its settings, each ended by a zero.
fn arguments(pid: u32) -> Option<(usize, Vec<u8>)> {
    // The kernel's own limit. From a smaller buffer it would cut the start.
    let mut block = vec![0u8; 1 << 20];
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.try_into().ok()?];
    let (buffer, mut length) = (block.as_mut_ptr().cast(), block.len());
    // SAFETY: the name and the buffer have the lengths that are given, and nothing is set.
    if unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer, &raw mut length, ptr::null_mut(), 0) }
        != 0
    {
        return None;
    }
    // The count comes first, then the program's path, padded with zeros.
    let (count, rest) = block.get(..length)?.split_first_chunk()?;
    let strings = rest.iter().skip_while(|&&byte| byte != 0).skip_while(|&&byte| byte == 0);
    Some((c_int::from_ne_bytes(*count).try_into().ok()?, strings.copied().collect()))
}

/// Only a pseudo-terminal is named, which is what every terminal window is.
fn device_of(terminal: u32) -> Option<String> {
    let path = format!("/dev/ttys{:03}", libc::minor(terminal as libc::dev_t));
    fs::metadata(&path).is_ok_and(|device| device.rdev() == u64::from(terminal)).then_some(path)
}

fn until_zero(text: &[c_char]) -> Vec<u8> {
    text.iter().map(|&it| it as u8).take_while(|&byte| byte != 0).collect()
}

//! The machine and its processes.

use std::{
    io,
    os::windows::io::{AsRawHandle, OwnedHandle},
    ptr,
};

use windows_sys::{
    Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation},
    Win32::{
        Foundation::{ERROR_INVALID_PARAMETER, FILETIME, WAIT_TIMEOUT},
        System::{
            ProcessStatus::K32EnumProcesses,
            SystemInformation::{
                ComputerNamePhysicalDnsHostname, GetComputerNameExW, GetSystemTimeAsFileTime,
            },
            Threading::{
                GetProcessTimes, OpenProcess, PROCESS_BASIC_INFORMATION,
                PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, QueryFullProcessImageNameW,
                WaitForSingleObject,
            },
        },
    },
};

use super::calls::{check, own};
use crate::sys::facts::{FileId, Running};

/// None is needed to tell processes apart, because their starts are dates.
pub fn boot_id() -> Vec<u8> {
    Vec::new()
}

pub fn machine_id() -> Vec<u8> {
    let (mut name, mut length) = ([0; 256], 256);
    // SAFETY: the buffer has the length that is given. A failure leaves it empty.
    unsafe {
        GetComputerNameExW(ComputerNamePhysicalDnsHostname, name.as_mut_ptr(), &raw mut length)
    };
    name.into_iter().flat_map(u16::to_le_bytes).collect()
}

/// With no boot id, this keeps another machine's pids from being taken for ours.
pub fn namespace() -> i64 {
    machine_id()
        .into_iter()
        .fold(0, |hash: i64, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

/// Windows does not tell who holds a lock.
pub fn lock_holders(_: &[FileId]) -> Vec<u32> {
    Vec::new()
}

/// Its start is in units of 100 ns since 1601, and its name has no `.exe`.
pub fn running(pid: u32) -> Option<Running> {
    let process = Process::open(pid, 0).ok().filter(Process::runs)?;
    let start = process.start()?;
    // An orphan keeps its parent's pid, which a younger process may have by now.
    let is_older = |&pid: &u32| {
        Process::open(pid, 0).ok().and_then(|it| it.start()).is_some_and(|theirs| theirs <= start)
    };
    let parent = process.basics().map(|basics| basics.InheritedFromUniqueProcessId as u32);
    Some(Running {
        start,
        parent: parent.filter(is_older).unwrap_or(0),
        name: process.name().unwrap_or_default(),
        tty: None,
        is_stopped: false,
    })
}

/// A process that has exited still opens, for as long as anybody has a handle to it.
pub fn is_gone(pid: u32) -> bool {
    match Process::open(pid, 0) {
        Ok(process) => !process.runs(),
        Err(error) => error.raw_os_error() == Some(ERROR_INVALID_PARAMETER as i32),
    }
}

pub fn own_parent() -> Option<u32> {
    running(std::process::id()).map(|own| own.parent)
}

/// Every process that can be seen.
pub fn pids() -> Vec<u32> {
    let (mut pids, mut filled) = (vec![0; 1 << 15], 0);
    // SAFETY: the buffer has that many bytes. A failure fills none.
    unsafe { K32EnumProcesses(pids.as_mut_ptr(), size_of_val(&pids[..]) as u32, &raw mut filled) };
    pids.truncate(filled as usize / size_of::<u32>());
    pids
}

/// What a process that started `ago` milliseconds before now has as its start.
pub fn ticks(ago: i64) -> Option<i64> {
    let mut now = FILETIME::default();
    // SAFETY: it fills the struct. This is the coarse clock, from which starts are taken too.
    unsafe { GetSystemTimeAsFileTime(&raw mut now) };
    number(now).checked_sub(ago.checked_mul(10_000)?)
}

fn number(time: FILETIME) -> i64 {
    i64::from(time.dwHighDateTime) << 32 | i64::from(time.dwLowDateTime)
}

pub(super) struct Process(pub OwnedHandle);

impl Process {
    /// For the questions below, and with these further rights.
    pub fn open(pid: u32, rights: u32) -> io::Result<Self> {
        let rights = rights | PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
        // SAFETY: the handle is new.
        unsafe { own(OpenProcess(rights, 0, pid)) }.map(Self)
    }

    fn runs(&self) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), 0) == WAIT_TIMEOUT }
    }

    fn start(&self) -> Option<i64> {
        let mut times = [FILETIME::default(); 4];
        let [start, end, kernel, user] = times.each_mut().map(ptr::from_mut);
        // SAFETY: the handle is open, and it fills those four.
        check(unsafe { GetProcessTimes(self.0.as_raw_handle(), start, end, kernel, user) }).ok()?;
        Some(number(times[0]))
    }

    pub fn basics(&self) -> Option<PROCESS_BASIC_INFORMATION> {
        let mut basics = PROCESS_BASIC_INFORMATION::default();
        let (handle, size) = (self.0.as_raw_handle(), size_of_val(&basics) as u32);
        let answer = (&raw mut basics).cast();
        // SAFETY: the handle is open, and the struct is the one for this question.
        let status = unsafe {
            NtQueryInformationProcess(
                handle,
                ProcessBasicInformation,
                answer,
                size,
                ptr::null_mut(),
            )
        };
        (status >= 0).then_some(basics)
    }

    pub fn name(&self) -> Option<String> {
        let (handle, mut path, mut length) = (self.0.as_raw_handle(), [0; 2_048], 2_048);
        // SAFETY: the handle is open, and the buffer has the length that is given.
        check(unsafe { QueryFullProcessImageNameW(handle, 0, path.as_mut_ptr(), &raw mut length) })
            .ok()?;
        let path = String::from_utf16_lossy(path.get(..length as usize)?).to_lowercase();
        let file = path.rsplit('\\').next()?;
        Some(file.strip_suffix(".exe").unwrap_or(file).to_owned())
    }
}

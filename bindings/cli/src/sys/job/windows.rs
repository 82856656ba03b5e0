//! The console gives Ctrl-C to the job itself, so we need only outlive it. Windows has no signal
//! that asks a process to end, so whoever kills us kills the job.

use std::{
    io,
    os::windows::{
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
        process::CommandExt,
    },
    process::{self, Child, Command},
    ptr::null,
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

use signal_hook::consts::SIGINT;
use windows_sys::{
    Win32::{
        Foundation::{HANDLE, INVALID_HANDLE_VALUE, STATUS_CONTROL_C_EXIT},
        System::{
            Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler},
            Diagnostics::ToolHelp::{
                CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First,
                Thread32Next,
            },
            JobObjects::{
                AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
                JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
                JobObjectExtendedLimitInformation, SetInformationJobObject,
            },
            Threading::{CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME},
        },
    },
    core::BOOL,
};

use super::{Ending, Exit, LONGEST_HOLD};

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Runs a job to its end. `on_start` gets its pid, on another thread, before the program begins.
pub fn supervise(
    mut command: Command,
    on_start: impl FnOnce(u32) + Send + 'static,
) -> io::Result<Ending> {
    // SAFETY: the handler may run on any thread at any time.
    unsafe { SetConsoleCtrlHandler(Some(outlive), 1) };
    let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
    let (pid, _tether) = (child.id(), Tether::to(&child));
    let (listed, held) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        on_start(pid);
        listed.send(())
    });
    let _ = held.recv_timeout(LONGEST_HOLD);
    resume(pid).inspect_err(|_| _ = child.kill())?;
    let exit = match child.wait()?.code().unwrap_or(1) {
        STATUS_CONTROL_C_EXIT => Exit::Signal(SIGINT),
        code => Exit::Code(code),
    };
    Ok(Ending { exit, received: Vec::from_iter(WAS_INTERRUPTED.load(Relaxed).then_some(SIGINT)) })
}

extern "system" fn outlive(event: u32) -> BOOL {
    WAS_INTERRUPTED.store(true, Relaxed);
    // When the console closes, we are ended as soon as this returns, or after some seconds.
    if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        thread::sleep(Duration::MAX);
    }
    1
}

/// The standard library keeps the handle of a child's thread to itself.
fn resume(pid: u32) -> io::Result<()> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut resumed = Err(io::Error::other("its process has no thread"));
    // SAFETY: the entry knows its size, and each handle is new and stays open while it is used.
    unsafe {
        let threads = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        let mut has_more = Thread32First(threads.as_raw_handle(), &mut entry);
        while has_more != 0 {
            // A virus scanner may have added one of its own, which may have ended since.
            if entry.th32OwnerProcessID == pid {
                let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID));
                resumed = resumed.or(thread.map(|it| _ = ResumeThread(it.as_raw_handle())));
            }
            has_more = Thread32Next(threads.as_raw_handle(), &mut entry);
        }
    }
    resumed
}

/// Kills a process and its descendants if we die before dropping it.
struct Tether(OwnedHandle);

impl Tether {
    /// None where we may not; the job is worth running all the same.
    fn to(child: &Child) -> Option<Self> {
        // SAFETY: both arguments are optional, and the handle is new.
        let tether = Self(unsafe { owned(CreateJobObjectW(null(), null())) }.ok()?);
        tether.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
        // SAFETY: both handles are open.
        let is_tied =
            unsafe { AssignProcessToJobObject(tether.0.as_raw_handle(), child.as_raw_handle()) };
        (is_tied != 0).then_some(tether)
    }

    fn limit(&self, flags: u32) {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the buffer is of that class and size.
        unsafe {
            SetInformationJobObject(self.0.as_raw_handle(), class, (&raw const limits).cast(), size)
        };
    }
}

impl Drop for Tether {
    /// What a job has left running on purpose lives on.
    fn drop(&mut self) {
        self.limit(0);
    }
}

/// # Safety
/// `handle` is what a call that makes one has just returned.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is valid, and nobody else has it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Exits at once with a code that is too wide to return.
pub fn pass_on(exit: Exit) -> u8 {
    let code = match exit {
        Exit::Code(code) => code,
        Exit::Signal(_) => STATUS_CONTROL_C_EXIT,
    };
    u8::try_from(code).unwrap_or_else(|_| process::exit(code))
}

//! Learns that nobody reads stdout any more, without writing to it.

use std::{io, thread};

/// Calls `then`, on a thread of its own, once nobody reads stdout.
pub fn when_stdout_closes(then: impl FnOnce() + Send + 'static) {
    thread::spawn(move || wait_until_closed(&io::stdout()).then(then));
}

/// False if that cannot be told.
#[cfg(all(unix, not(target_vendor = "apple")))]
fn wait_until_closed(stdout: &io::Stdout) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};

    // Errors and hang-ups are reported without being asked for.
    let mut watched = [PollFd::new(stdout, PollFlags::empty())];
    rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
}

/// Here `poll` reports only what it is asked for, and fails on a terminal.
#[cfg(target_vendor = "apple")]
fn wait_until_closed(stdout: &io::Stdout) -> bool {
    use std::{os::fd::AsRawFd, ptr};

    use rustix::event::kqueue::kqueue;

    let Ok(queue) = kqueue() else { return false };
    let wanted = libc::kevent {
        ident: stdout.as_raw_fd() as usize,
        filter: libc::EVFILT_WRITE,
        flags: libc::EV_ADD | libc::EV_CLEAR,
        fflags: 0,
        data: 0,
        udata: ptr::null_mut(),
    };
    // SAFETY: it reads one event, and is given no room to write any.
    if unsafe { libc::kevent(queue.as_raw_fd(), &wanted, 1, ptr::null_mut(), 0, ptr::null()) } < 0 {
        return false;
    }
    let mut event = wanted;
    while event.flags & libc::EV_EOF == 0 {
        // SAFETY: it reads no event, and has room for one.
        let count =
            unsafe { libc::kevent(queue.as_raw_fd(), ptr::null(), 0, &mut event, 1, ptr::null()) };
        if count < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return false;
        }
    }
    true
}

/// There is nothing to wait on, and an empty write would look like the end to the reader.
#[cfg(windows)]
fn wait_until_closed(stdout: &io::Stdout) -> bool {
    use std::{os::windows::io::AsRawHandle, time::Duration};

    use windows_sys::{
        Wdk::Storage::FileSystem::{
            FILE_PIPE_CONNECTED_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation,
            NtQueryInformationFile,
        },
        Win32::System::IO::IO_STATUS_BLOCK,
    };

    loop {
        let (mut block, mut pipe) =
            (IO_STATUS_BLOCK::default(), FILE_PIPE_LOCAL_INFORMATION::default());
        let (size, class) = (size_of_val(&pipe) as u32, FilePipeLocalInformation);
        // SAFETY: the buffer is of that class and size, and such a query is never left pending.
        let status = unsafe {
            NtQueryInformationFile(
                stdout.as_raw_handle(),
                &mut block,
                (&raw mut pipe).cast(),
                size,
                class,
            )
        };
        if status != 0 || pipe.NamedPipeState != FILE_PIPE_CONNECTED_STATE {
            return status == 0;
        }
        thread::sleep(Duration::from_millis(500));
    }
}

//! One wait over three causes: a nudge, a timer and a write in the doorbell's folder.

use std::{
    os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle},
    path::Path,
    ptr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use windows_sys::Win32::{
    Foundation::{HANDLE, INVALID_HANDLE_VALUE, WAIT_TIMEOUT},
    Storage::FileSystem::{
        FILE_NOTIFY_CHANGE_LAST_WRITE, FindCloseChangeNotification, FindFirstChangeNotificationW,
        FindNextChangeNotification,
    },
    System::Threading::{
        CreateEventW, CreateWaitableTimerW, INFINITE, ResetEvent, SetEvent, SetWaitableTimer,
        WaitForMultipleObjects, WaitForSingleObject,
    },
};

use super::{
    calls::{own, wide},
    files::identify,
};
use crate::sys::facts::FileId;

/// What an event loop can wait on.
pub type Pollable<'a> = BorrowedHandle<'a>;

/// A timer cannot be unset once it has fired, only set again.
const NEVER: Duration = Duration::from_secs(i32::MAX as u64);

pub struct Descriptor {
    nudge: OwnedHandle,
    timer: OwnedHandle,
    /// Shared with those who wait on it, so that it is not closed under them.
    writes: Mutex<Option<Arc<Writes>>>,
}

/// A change notification, and the folder that it is of.
struct Writes(HANDLE, FileId);

// SAFETY: a handle may be used from any thread.
unsafe impl Send for Writes {}
// SAFETY: as above.
unsafe impl Sync for Writes {}

impl Writes {
    fn of(folder: &Path, id: FileId) -> Option<Self> {
        let folder = wide(folder.canonicalize().ok()?);
        // SAFETY: the path ends with a zero.
        let handle = unsafe {
            FindFirstChangeNotificationW(folder.as_ptr(), 0, FILE_NOTIFY_CHANGE_LAST_WRITE)
        };
        (handle != INVALID_HANDLE_VALUE).then(|| Self(handle, id))
    }

    /// False if it will tell of no more, as when its folder has been deleted.
    fn clear(&self) -> bool {
        // SAFETY: the handle is open. To ask for the next before this one has come would leak.
        unsafe {
            WaitForSingleObject(self.0, 0) == WAIT_TIMEOUT
                || FindNextChangeNotification(self.0) != 0
        }
    }
}

impl Drop for Writes {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        unsafe { FindCloseChangeNotification(self.0) };
    }
}

impl Descriptor {
    pub fn new(_with_doorbell: bool) -> Option<Self> {
        // SAFETY: both handles are new. Each stays set until it is reset.
        let (nudge, timer) = unsafe {
            let nudge = own(CreateEventW(ptr::null(), 1, 1, ptr::null())).ok()?;
            (nudge, own(CreateWaitableTimerW(ptr::null(), 1, ptr::null())).ok()?)
        };
        Some(Self { nudge, timer, writes: Mutex::new(None) })
    }

    /// No one handle stands for the three.
    pub fn raw(&self) -> Option<i32> {
        None
    }

    pub fn lend(&self) -> Option<Pollable<'_>> {
        None
    }

    pub fn wait(&self, give_up: Option<Instant>) -> bool {
        let left = give_up.map(|it| it.saturating_duration_since(Instant::now()).as_nanos());
        let millis = left.and_then(|left| left.div_ceil(1_000_000).try_into().ok());
        let writes = self.writes().clone();
        let own = [&self.nudge, &self.timer].map(AsRawHandle::as_raw_handle);
        let all: Vec<_> = own.into_iter().chain(writes.as_ref().map(|it| it.0)).collect();
        // SAFETY: there are that many handles, and all stay open.
        let first = unsafe {
            WaitForMultipleObjects(all.len() as u32, all.as_ptr(), 0, millis.unwrap_or(INFINITE))
        };
        first != WAIT_TIMEOUT
    }

    pub fn notify(&self) {
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.nudge.as_raw_handle()) };
    }

    /// The timer is cleared by being set again, which follows every read.
    pub fn clear(&self) {
        // SAFETY: the handle is open.
        unsafe { ResetEvent(self.nudge.as_raw_handle()) };
        self.writes().take_if(|writes| !writes.clear());
    }

    pub fn arm(&self, delay: Option<Duration>) {
        // A time from now is negative, in units of 100 ns.
        let due = -(delay.unwrap_or(NEVER).min(NEVER).as_nanos().div_ceil(100).max(1) as i64);
        let timer = self.timer.as_raw_handle();
        // SAFETY: the handle is open, and there is no callback.
        unsafe { SetWaitableTimer(timer, &raw const due, 0, None, ptr::null(), 0) };
    }

    /// Follows whichever folder the doorbell is in now, and says whether that worked.
    pub fn follow(&self, doorbell: &Path) -> bool {
        let folder = doorbell.parent().unwrap_or(doorbell);
        let (mut writes, at_path) = (self.writes(), identify(folder).ok().map(|(id, _)| id));
        if writes.as_ref().map(|writes| writes.1) != at_path {
            *writes = at_path.and_then(|id| Writes::of(folder, id)).map(Arc::new);
            if writes.is_some() {
                // It may have rung before we followed it, and others may wait on the old one.
                self.notify();
            }
        }
        writes.is_some()
    }

    fn writes(&self) -> MutexGuard<'_, Option<Arc<Writes>>> {
        self.writes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

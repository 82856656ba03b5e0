//! One kqueue over three causes: a nudge, a timer and the doorbell file.

use std::{
    fs::File,
    mem::MaybeUninit,
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
        unix::fs::OpenOptionsExt,
    },
    path::Path,
    ptr,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use rustix::{
    event::kqueue::{
        Event, EventFilter, EventFlags, UserDefinedFlags, UserFlags, VnodeEvents, kevent, kqueue,
    },
    io,
};

use crate::sys::{
    facts::FileId,
    unix::{identify, identify_open, wait_readable},
};

pub struct Descriptor {
    queue: OwnedFd,
    /// Closing it takes it off the queue.
    doorbell: Mutex<Option<(FileId, File)>>,
}

fn nudge(flags: UserFlags) -> EventFilter {
    EventFilter::User { ident: 0, flags, user_flags: UserDefinedFlags::new(0) }
}

impl Descriptor {
    pub fn new(_with_doorbell: bool) -> Option<Self> {
        let made = Self { queue: kqueue().ok()?, doorbell: Mutex::new(None) };
        made.change(nudge(UserFlags::NOINPUT), EventFlags::ADD | EventFlags::CLEAR).ok()?;
        made.notify();
        Some(made)
    }

    pub fn raw(&self) -> Option<i32> {
        Some(self.queue.as_raw_fd())
    }

    pub fn lend(&self) -> Option<BorrowedFd<'_>> {
        Some(self.queue.as_fd())
    }

    /// Not `kevent`, which would take the event, and so leave other threads asleep.
    pub fn wait(&self, give_up: Option<Instant>) -> bool {
        wait_readable(self.queue.as_fd(), give_up)
    }

    pub fn notify(&self) {
        // Older kernels take a change's flags for the event's own, so they are given again.
        let _ = self.change(nudge(UserFlags::TRIGGER), EventFlags::ADD | EventFlags::CLEAR);
    }

    pub fn clear(&self) {
        let mut one_of_each = [const { MaybeUninit::<Event>::uninit() }; 3];
        // SAFETY: it registers no descriptor.
        let _ = unsafe { kevent(&self.queue, &[], &mut one_of_each, Some(Duration::ZERO)) };
    }

    pub fn arm(&self, delay: Option<Duration>) {
        // This also withdraws a timer that has fired. It fails if there is none.
        let _ = self.change(EventFilter::Timer { ident: 0, timer: None }, EventFlags::DELETE);
        if let Some(delay) = delay {
            // Whole milliseconds, as rustix drops what is less than one past a whole second.
            let millis = delay.as_nanos().div_ceil(1_000_000).clamp(1, i32::MAX as u128);
            let timer = Some(Duration::from_millis(millis as u64));
            let once = EventFlags::ADD | EventFlags::ONESHOT;
            let _ = self.change(EventFilter::Timer { ident: 0, timer }, once);
        }
    }

    /// Follows whichever file is at this path now, and says whether that worked.
    pub fn follow(&self, doorbell: &Path) -> bool {
        let mut followed = self.doorbell.lock().unwrap_or_else(PoisonError::into_inner);
        let at_path = identify(doorbell).ok().map(|(id, _)| id);
        if followed.as_ref().map(|(id, _)| *id) != at_path {
            *followed = self.listen(doorbell);
            if followed.is_some() {
                // This file may have rung before we followed it.
                self.notify();
            }
        }
        followed.is_some()
    }

    fn listen(&self, doorbell: &Path) -> Option<(FileId, File)> {
        let flags = libc::O_EVTONLY | libc::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags).open(doorbell).ok()?;
        let rung = VnodeEvents::WRITE | VnodeEvents::ATTRIBUTES;
        let flags = rung | VnodeEvents::DELETE | VnodeEvents::RENAME | VnodeEvents::REVOKE;
        let filter = EventFilter::Vnode { vnode: file.as_raw_fd(), flags };
        self.change(filter, EventFlags::ADD | EventFlags::CLEAR).ok()?;
        Some((identify_open(&file).ok()?.0, file))
    }

    fn change(&self, filter: EventFilter, flags: EventFlags) -> io::Result<usize> {
        let (change, mut none) = (Event::new(filter, flags, ptr::null_mut()), [] as [Event; 0]);
        // SAFETY: the only descriptor that is named is the doorbell's, which is open. No event's
        // descriptor is ever used, so closing it later is harmless.
        unsafe { kevent(&self.queue, &[change], &mut none, Some(Duration::ZERO)) }
    }
}

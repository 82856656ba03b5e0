//! One pollable descriptor over three causes: a nudge, a timer and the doorbell file.

use std::{
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
    path::Path,
    sync::atomic::{AtomicI32, Ordering::SeqCst},
    time::{Duration, Instant},
};

use rustix::{
    event::{EventfdFlags, epoll, eventfd},
    fs::inotify::{self, WatchFlags},
    io::{read, write},
    time::{
        Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, timerfd_create,
        timerfd_settime,
    },
};

use crate::sys::unix::{timespec, wait_readable};

pub struct Descriptor {
    all: OwnedFd,
    nudge: OwnedFd,
    timer: OwnedFd,
    /// None when the user has run out of inotify instances, which are few.
    files: Option<OwnedFd>,
    following: AtomicI32,
}

impl Descriptor {
    pub fn new(with_doorbell: bool) -> Option<Self> {
        let all = epoll::create(epoll::CreateFlags::CLOEXEC).ok()?;
        let nudge = eventfd(1, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK).ok()?;
        let timer = timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC).ok()?;
        let flags = inotify::CreateFlags::CLOEXEC | inotify::CreateFlags::NONBLOCK;
        let files = with_doorbell.then(|| inotify::init(flags).ok()).flatten();
        for source in [&nudge, &timer].into_iter().chain(&files) {
            epoll::add(&all, source, epoll::EventData::new_u64(0), epoll::EventFlags::IN).ok()?;
        }
        Some(Self { all, nudge, timer, files, following: AtomicI32::new(-1) })
    }

    pub fn raw(&self) -> Option<i32> {
        Some(self.all.as_raw_fd())
    }

    pub fn lend(&self) -> Option<BorrowedFd<'_>> {
        Some(self.all.as_fd())
    }

    pub fn wait(&self, give_up: Option<Instant>) -> bool {
        wait_readable(self.all.as_fd(), give_up)
    }

    pub fn notify(&self) {
        // It fails only when the counter is full, and so already readable.
        let _ = write(&self.nudge, &1u64.to_ne_bytes());
    }

    /// The timer is cleared by being set again, which follows every read.
    pub fn clear(&self) {
        let mut buffer = [0; 512];
        let _ = read(&self.nudge, &mut buffer);
        if let Some(files) = &self.files {
            while read(files, &mut buffer) == Ok(buffer.len()) {}
        }
    }

    pub fn arm(&self, delay: Option<Duration>) {
        // Zero would mean never.
        let delay = delay.map_or(Duration::ZERO, |delay| delay.max(Duration::from_nanos(1)));
        let once = Itimerspec { it_interval: timespec(Duration::ZERO), it_value: timespec(delay) };
        let _ = timerfd_settime(&self.timer, TimerfdTimerFlags::empty(), &once);
    }

    /// Follows whichever file is at this path now, and says whether that worked.
    pub fn follow(&self, doorbell: &Path) -> bool {
        let Some(files) = &self.files else { return false };
        let causes = WatchFlags::MODIFY | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF;
        let Ok(watch) = inotify::add_watch(files, doorbell, causes) else { return false };
        let before = self.following.swap(watch, SeqCst);
        if before != watch {
            let _ = inotify::remove_watch(files, before);
            // This file may have rung before we followed it.
            self.notify();
        }
        true
    }
}

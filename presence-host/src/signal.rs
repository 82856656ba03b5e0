//! Tells a watcher when another look is worthwhile, without a thread of its own.

use std::{
    mem,
    path::PathBuf,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use crate::sys::{
    Descriptor, Pollable,
    fork::{Gated, Generation},
};

/// How often a shared store is read when its doorbell cannot be followed.
const DEAF_POLL: Duration = Duration::from_millis(50);

/// Level-triggered: once ready, it stays so until the next read of the table clears it.
#[derive(Clone)]
pub struct Signal(Arc<SignalState>);

/// A signal that does not keep its watcher's descriptor open.
pub struct WeakSignal(Weak<SignalState>);

impl WeakSignal {
    /// Makes it ready, and says whether it still exists.
    pub fn notify(&self) -> bool {
        self.0.upgrade().map(|state| Signal(state).notify()).is_some()
    }

    fn exists(&self) -> bool {
        self.0.strong_count() > 0
    }
}

struct SignalState {
    ready: AtomicBool,
    doorbell: Option<PathBuf>,
    generation: Generation,
    /// Made when first needed, as a watcher that only polls needs none. It starts out readable.
    descriptor: OnceLock<Descriptor>,
    wants_descriptor: bool,
    /// Spares a watcher that only polls the cost of waking nobody.
    awaited: AtomicBool,
    /// Without a descriptor: when to turn ready, and the means to wait for that.
    alarm: Mutex<Option<Instant>>,
    changed: Condvar,
}

impl Drop for SignalState {
    fn drop(&mut self) {
        // A child may have closed what it inherited, and given the numbers to files of its own.
        if self.generation.is_inherited() {
            mem::forget(self.descriptor.take());
        }
    }
}

impl Signal {
    fn new(doorbell: Option<PathBuf>, wants_descriptor: bool) -> Self {
        Self(Arc::new(SignalState {
            ready: AtomicBool::new(false),
            doorbell,
            generation: Generation::current(),
            descriptor: OnceLock::new(),
            wants_descriptor,
            awaited: AtomicBool::new(false),
            alarm: Mutex::new(None),
            changed: Condvar::new(),
        }))
    }

    /// Blocks until it is ready, and says whether it is.
    pub fn wait(&self, timeout: Option<Duration>) -> bool {
        if self.is_inherited() {
            return true;
        }
        let give_up = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        if let Some(descriptor) = self.descriptor() {
            return descriptor.wait(give_up);
        }
        self.0.awaited.store(true, SeqCst);
        let mut alarm = self.alarm();
        loop {
            if let Some(descriptor) = self.0.descriptor.get() {
                drop(alarm);
                return descriptor.wait(give_up);
            }
            let now = Instant::now();
            if self.0.ready.load(SeqCst) || alarm.is_some_and(|alarm| alarm <= now) {
                return true;
            }
            if give_up.is_some_and(|give_up| give_up <= now) {
                return false;
            }
            let nap = alarm.iter().chain(&give_up).min().map_or(Duration::MAX, |&it| it - now);
            let woken = self.0.changed.wait_timeout(alarm, nap.min(Duration::from_secs(3600)));
            alarm = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Makes it ready.
    pub fn notify(&self) {
        // A child shares the descriptor with its parent, and must leave it alone.
        if self.is_inherited() || self.0.ready.swap(true, SeqCst) {
            return;
        }
        match self.0.descriptor.get() {
            Some(descriptor) => descriptor.notify(),
            None => self.wake_sleepers(),
        }
    }

    /// Adds it to a list that outlives it, and drops from there those that are gone.
    pub fn enlist(&self, list: &mut Vec<WeakSignal>) {
        if list.len() == list.capacity() {
            list.retain(WeakSignal::exists);
        }
        list.push(WeakSignal(Arc::downgrade(&self.0)));
    }

    /// A descriptor that is readable while this is ready, where the system has one to give.
    pub fn fd(&self) -> Option<i32> {
        if self.is_inherited() { None } else { self.descriptor()?.raw() }
    }

    pub(crate) fn lend(&self) -> Option<Pollable<'_>> {
        if self.is_inherited() { None } else { self.descriptor()?.lend() }
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.0.generation.is_inherited()
    }

    /// Call this before reading the table, so that whatever the read misses rings again.
    pub(crate) fn clear(&self) {
        match self.0.descriptor.get() {
            Some(descriptor) => descriptor.clear(),
            None => *self.alarm() = None,
        }
        self.0.ready.store(false, SeqCst);
    }

    /// Call this after reading, with the time after which to turn ready in any case.
    pub(crate) fn arm(&self, mut delay: Option<Duration>) {
        let descriptor = self.0.descriptor.get();
        if let Some(doorbell) = &self.0.doorbell
            && !descriptor.is_some_and(|descriptor| descriptor.follow(doorbell))
        {
            delay = Some(delay.map_or(DEAF_POLL, |delay| delay.min(DEAF_POLL)));
        }
        match descriptor {
            Some(descriptor) => descriptor.arm(delay),
            None => {
                *self.alarm() = delay.and_then(|delay| Instant::now().checked_add(delay));
                if self.0.awaited.load(SeqCst) {
                    self.0.changed.notify_all();
                }
            }
        }
    }

    /// A failure is not kept, since the process may have descriptors to spare again later.
    fn descriptor(&self) -> Option<&Descriptor> {
        if self.0.wants_descriptor && self.0.descriptor.get().is_none() {
            _ = self.0.descriptor.set(Descriptor::new(self.0.doorbell.is_some())?);
            // From now on only the descriptor is notified, so they must move over to it.
            self.wake_sleepers();
        }
        self.0.descriptor.get()
    }

    fn wake_sleepers(&self) {
        let _alarm = self.alarm();
        self.0.changed.notify_all();
    }

    fn alarm(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.alarm.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The signals of one handle, and whether it is closed.
#[derive(Default)]
pub(crate) struct Bell {
    closed: AtomicBool,
    /// Spares writers the lock while nobody watches.
    watched: AtomicBool,
    watchers: Gated<Vec<WeakSignal>>,
    sleepers: Gated<Vec<WeakSignal>>,
}

impl Bell {
    /// A signal for writes, here or behind `doorbell`, and for closing.
    pub fn watcher(&self, doorbell: Option<PathBuf>) -> Signal {
        let signal = Signal::new(doorbell, true);
        self.watchers.with(|list| {
            signal.enlist(list);
            self.watched.store(true, SeqCst);
        });
        signal
    }

    /// A signal for closing alone.
    pub fn sleeper(&self) -> Signal {
        let signal = Signal::new(None, false);
        self.sleepers.with(|list| signal.enlist(list));
        signal
    }

    pub fn ring(&self) {
        if self.watched.load(SeqCst) {
            self.watchers.with(|list| {
                list.retain(WeakSignal::notify);
                self.watched.store(!list.is_empty(), SeqCst);
            });
        }
    }

    pub fn close(&self) {
        self.closed.store(true, SeqCst);
        self.ring();
        self.sleepers.with(|list| list.retain(WeakSignal::notify));
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }
}

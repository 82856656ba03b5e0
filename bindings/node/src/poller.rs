//! A watcher, alerts or a wait: read on the JavaScript thread, woken by a thread that only signals.

use std::{cell::RefCell, rc::Rc, sync::mpsc, thread};

use napi::{bindgen_prelude::Function, threadsafe_function::ThreadsafeFunctionCallMode};
use napi_derive::napi;
use presence_host::{
    __private::{Signal, Waiter, alerts_signal, closed, poll_patiently, signal, spawn_thread},
    Alerts, Watcher,
};

use crate::{answer, attempt};

const STACK_BYTES: usize = 256 << 10;

pub enum Polled {
    Watcher(Watcher),
    Alerts(Box<Alerts>),
    Waiter(Box<Waiter>),
}

/// Calls a JavaScript function once for each request, when the signal is ready.
struct Waker {
    requests: mpsc::Sender<()>,
    signal: Signal,
}

impl Waker {
    fn start(signal: Signal, wake: &Function<'_, (), ()>) -> napi::Result<Self> {
        // Weak: JavaScript decides what keeps the process alive.
        let wake = wake.build_threadsafe_function::<()>().weak::<true>().build()?;
        let (requests, requested) = mpsc::channel();
        let watched = signal.clone();
        let ring = move || {
            for () in requested {
                while !watched.wait(None) {}
                wake.call((), ThreadsafeFunctionCallMode::NonBlocking);
            }
        };
        let builder = thread::Builder::new().name("presence-wake".into()).stack_size(STACK_BYTES);
        spawn_thread(builder, ring).map_err(|error| {
            napi::Error::from_reason(format!("cannot start a thread to wait on: {error}"))
        })?;
        Ok(Self { requests, signal })
    }
}

/// Node also drops a poller when its worker thread ends, so no thread outlives its environment long.
impl Drop for Waker {
    fn drop(&mut self) {
        self.signal.notify();
    }
}

/// Something to poll and to sleep on.
#[napi]
pub struct Poller {
    /// Shared with a running `poll`, during which a clock may close the poller.
    source: RefCell<Option<Rc<Polled>>>,
    waker: RefCell<Option<Waker>>,
}

impl Poller {
    pub(crate) fn new(source: Polled) -> Self {
        Self { source: RefCell::new(Some(Rc::new(source))), waker: RefCell::default() }
    }

    fn source(&self) -> napi::Result<Rc<Polled>> {
        attempt(|| self.source.borrow().clone().ok_or_else(|| closed("watcher")))
    }
}

#[napi]
impl Poller {
    /// The next change or alert or the awaited record, or `null`. A `patient` watcher waits for the
    /// store's lock as any call does, so its `null` is the journal's end.
    #[napi(catch_unwind)]
    pub fn poll(&self, patient: bool) -> napi::Result<String> {
        match &*self.source()? {
            Polled::Watcher(watcher) if patient => answer(|| poll_patiently(watcher)),
            Polled::Watcher(watcher) => answer(|| watcher.poll()),
            Polled::Alerts(alerts) => answer(|| alerts.poll()),
            Polled::Waiter(waiter) => answer(|| waiter.poll()),
        }
    }

    /// Calls `wake` once, when another poll is worthwhile. Every call passes the same function.
    #[napi(catch_unwind)]
    pub fn arm(&self, wake: Function<'_, (), ()>) -> napi::Result<()> {
        let mut slot = self.waker.borrow_mut();
        let waker = match slot.take() {
            Some(waker) => waker,
            None => match &*self.source()? {
                Polled::Watcher(watcher) => Waker::start(signal(watcher), &wake)?,
                Polled::Alerts(alerts) => Waker::start(alerts_signal(alerts), &wake)?,
                Polled::Waiter(waiter) => Waker::start(waiter.signal(), &wake)?,
            },
        };
        let sent = slot.insert(waker).requests.send(());
        sent.map_err(|_| napi::Error::from_reason("the waiting thread has stopped"))
    }

    /// Frees the thread and descriptors now, without waiting for garbage collection.
    #[napi(catch_unwind)]
    pub fn close(&self) {
        match self.source.take().as_deref() {
            Some(Polled::Watcher(watcher)) => watcher.close(),
            Some(Polled::Alerts(alerts)) => alerts.close(),
            Some(Polled::Waiter(_)) | None => {}
        }
        self.waker.take();
    }
}

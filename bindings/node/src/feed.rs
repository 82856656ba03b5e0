//! A watcher or a wait: read on the JavaScript thread, woken by a thread that only signals.

use std::{cell::RefCell, rc::Rc, sync::mpsc, thread};

use napi::{bindgen_prelude::Function, threadsafe_function::ThreadsafeFunctionCallMode};
use napi_derive::napi;
use presence_host::{Code, Error, Signal, Waiter, Watcher};

use crate::{answer, attempt};

const STACK_BYTES: usize = 256 << 10;

pub enum Source {
    Watcher(Watcher),
    Waiter(Box<Waiter>),
}

/// Calls a JavaScript function once for each request, when the signal is ready.
struct Bell {
    requests: mpsc::Sender<()>,
    signal: Signal,
}

impl Bell {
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
        builder.spawn(ring).map_err(|error| {
            napi::Error::from_reason(format!("cannot start a thread to wait on: {error}"))
        })?;
        Ok(Self { requests, signal })
    }
}

/// Node also drops a feed when its worker thread ends, so no thread outlives its environment long.
impl Drop for Bell {
    fn drop(&mut self) {
        self.signal.notify();
    }
}

/// Something to poll and to sleep on.
#[napi]
pub struct Feed {
    /// Shared with a running `poll`, during which a clock may close the feed.
    source: RefCell<Option<Rc<Source>>>,
    bell: RefCell<Option<Bell>>,
}

impl Feed {
    pub(crate) fn new(source: Source) -> Self {
        Self { source: RefCell::new(Some(Rc::new(source))), bell: RefCell::default() }
    }

    fn source(&self) -> napi::Result<Rc<Source>> {
        let closed = || Error::new(Code::Closed, None, "the watcher is closed");
        attempt(|| self.source.borrow().clone().ok_or_else(closed))
    }
}

#[napi]
impl Feed {
    /// The next change or the awaited record, or `null`.
    #[napi(catch_unwind)]
    pub fn poll(&self) -> napi::Result<String> {
        match &*self.source()? {
            Source::Watcher(watcher) => answer(|| watcher.poll()),
            Source::Waiter(waiter) => answer(|| waiter.poll()),
        }
    }

    /// Calls `wake` once, when another poll is worthwhile. Every call passes the same function.
    #[napi(catch_unwind)]
    pub fn arm(&self, wake: Function<'_, (), ()>) -> napi::Result<()> {
        let mut slot = self.bell.borrow_mut();
        let bell = match slot.take() {
            Some(bell) => bell,
            None => match &*self.source()? {
                Source::Watcher(watcher) => Bell::start(watcher.signal(), &wake)?,
                Source::Waiter(waiter) => Bell::start(waiter.signal(), &wake)?,
            },
        };
        let sent = slot.insert(bell).requests.send(());
        sent.map_err(|_| napi::Error::from_reason("the waiting thread has stopped"))
    }

    /// Frees the thread and descriptors now, without waiting for garbage collection.
    #[napi(catch_unwind)]
    pub fn close(&self) {
        if let Some(Source::Watcher(watcher)) = self.source.take().as_deref() {
            watcher.close();
        }
        self.bell.take();
    }
}

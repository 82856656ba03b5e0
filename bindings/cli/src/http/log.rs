//! The server's lines on stderr. They hold no report text and no token.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, SystemTime},
};

use presence_host::{
    __private::{Signal, signal},
    ChangeData, Result, Timestamp, Watcher,
};

use crate::{
    failure::{Failure, Outcome},
    term::output::safe,
};

/// Logs each event from a thread of its own, so that a stderr that nobody reads stalls no client.
pub struct Log {
    stopping: Arc<AtomicBool>,
    signal: Signal,
    stopped: mpsc::Receiver<()>,
}

impl Log {
    pub fn start(url: &str, events: Watcher) -> Outcome<Self> {
        let greeting = format!("listening on {url}");
        let (done, stopped) = mpsc::channel();
        let log = Self { stopping: Arc::default(), signal: signal(&events), stopped };
        let stopping = log.stopping.clone();
        let run = move || {
            line(&greeting);
            follow(&events, &stopping);
            let _ = done.send(());
        };
        thread::Builder::new().spawn(run).map_err(Failure::new)?;
        Ok(log)
    }

    /// Gives the last lines a moment to be written.
    pub fn finish(self) {
        self.stopping.store(true, Ordering::SeqCst);
        self.signal.notify();
        let _ = self.stopped.recv_timeout(Duration::from_millis(400));
    }
}

fn follow(events: &Watcher, stopping: &AtomicBool) {
    let mut failing = false;
    while !stopping.load(Ordering::SeqCst) {
        let drained = drain(events);
        match &drained {
            Err(error) if !failing => line(&format!("{}: see presence status", error.code())),
            Err(_) => thread::sleep(Duration::from_secs(1)),
            // Draining clears the signal, and may have swallowed the call to stop.
            Ok(()) if stopping.load(Ordering::SeqCst) => {}
            Ok(()) => _ = signal(events).wait(None),
        }
        failing = drained.is_err();
    }
    let _ = drain(events);
}

fn drain(events: &Watcher) -> Result<()> {
    while let Some(change) = events.poll()? {
        if let ChangeData::Record(record) = &change.data {
            line(&format!("{} {} {}", change.event, record.session, record.status));
        }
    }
    Ok(())
}

fn line(text: &str) {
    let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let now = Timestamp::from_millis(millis as i64).unwrap_or_default();
    let _ = io::stderr().write_all(format!("{now} presence {}\n", safe(text)).as_bytes());
}

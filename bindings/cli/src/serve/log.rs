//! The server's lines on stderr. They hold no report text and no token.

use std::{
    io::{self, Write},
    thread,
    time::{Duration, SystemTime},
};

use presence_host::{ChangeData, Timestamp, Watcher};

use crate::common::{Failure, Outcome, safe};

/// Logs each event from a thread of its own, so that a stderr that nobody reads stalls no client.
pub fn start(url: &str, events: Watcher) -> Outcome {
    let greeting = format!("listening on {url}");
    let follow = move || {
        line(&greeting);
        let mut failing = false;
        for change in events {
            match &change {
                Ok(change) => {
                    if let ChangeData::Record(record) = &change.data {
                        line(&format!("{} {} {}", change.event, record.session, record.status));
                    }
                }
                Err(error) if !failing => line(&format!("{}: see presence status", error.code())),
                Err(_) => thread::sleep(Duration::from_secs(1)),
            }
            failing = change.is_err();
        }
    };
    thread::Builder::new().spawn(follow).map(drop).map_err(Failure::new)
}

fn line(text: &str) {
    let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let now = Timestamp::from_millis(millis as i64).unwrap_or_default();
    let _ = io::stderr().write_all(format!("{now} presence {}\n", safe(text)).as_bytes());
}

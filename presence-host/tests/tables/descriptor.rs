//! A watcher's descriptor, which Windows does not give.
#![cfg(unix)]

use std::{os::fd::BorrowedFd, time::Duration};

use presence_host::{Code, Event, Options};
use rustix::event::{PollFd, PollFlags, poll};

use crate::support::*;

#[test]
fn the_descriptor_is_readable_while_changes_are_pending_and_not_after() {
    let table = presence_host::Presence::new(Options::new()).unwrap();
    let watcher = table.watch(None).unwrap();
    let fd = watcher.fd().unwrap();
    let ready = || is_readable(fd, Duration::ZERO);
    assert!(ready());
    drain(&watcher);
    assert!(!ready());
    for path in ["/a", "/b"] {
        table.report(body(path, "working")).unwrap();
    }
    assert!(ready() && ready());
    assert!(watcher.poll().unwrap().is_some() && ready());
    assert_eq!(drain(&watcher).len(), 1);
    assert!(!ready());
    watcher.close();
    assert!(watcher.poll().is_err() && ready());
    assert_eq!(code(watcher.fd()), Code::Closed);
}

fn is_readable(fd: BorrowedFd<'_>, within: Duration) -> bool {
    poll(&mut [PollFd::new(&fd, PollFlags::IN)], Some(&within.try_into().unwrap())).unwrap() == 1
}

#[test]
fn an_event_loop_gets_another_handles_write_through_the_descriptor() {
    let rig = Rig::shared();
    let watcher = rig.watch();
    let fd = watcher.fd().unwrap();
    assert!(drain(&watcher).is_empty());
    rig.reopen().report(body("/a", "working")).unwrap();
    assert!(is_readable(fd, LONG));
    assert_eq!(events(&watcher), [Event::Started]);
}

//! The changes that a subscriber gets: the table's, or those of the merged view.

use std::time::Duration;

use presence_fleet::__private::MergedWatcher;
use presence_host::{__private::poll_patiently, Change, Result, Watcher};

pub enum Feed {
    Local(Watcher),
    Merged(MergedWatcher),
}

impl Feed {
    pub fn next_timeout(&self, timeout: Duration) -> Result<Option<Change>> {
        match self {
            Self::Local(watcher) => watcher.next_timeout(timeout),
            Self::Merged(watcher) => Ok(watcher.next_timeout(timeout)?.map(|it| it.change)),
        }
    }

    pub fn poll_patiently(&self) -> Result<Option<Change>> {
        match self {
            Self::Local(watcher) => poll_patiently(watcher),
            Self::Merged(watcher) => Ok(watcher.poll_patiently()?.map(|it| it.change)),
        }
    }

    pub fn close(&self) {
        match self {
            Self::Local(watcher) => watcher.close(),
            Self::Merged(watcher) => watcher.close(),
        }
    }
}

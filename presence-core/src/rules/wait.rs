//! Decides, change by change, when a wait is over.

use std::{collections::HashSet, sync::Arc};

use super::{attention::has_open_need, report::check_key};
use crate::{
    Cause, Change, Code, Error, Event, Record, Result, Status, Until,
    contract::error::invalid_argument,
    store::traits::{Key, Lookup},
};

enum Subject {
    Any,
    Session(String),
    Key(String),
    Checkout(String),
}

/// What is awaited, and which sessions could still bring it.
pub struct Awaited {
    until: Vec<Until>,
    subject: Subject,
    following: HashSet<String>,
    /// Whether waiting for a session to appear is out of the question.
    committed: bool,
}

impl Awaited {
    /// A lookup by path here means every session in that checkout, keyed or not.
    pub fn new(until: &[Until], subject: Option<Lookup<'_>>) -> Result<Self> {
        if until.is_empty() {
            return Err(invalid_argument("until", "must list at least one state"));
        }
        let subject = match subject {
            None => Subject::Any,
            Some(Lookup::Session(session)) => Subject::Session(session.into()),
            Some(Lookup::Key(key)) => check_key(key).map(|()| Subject::Key(key.into()))?,
            Some(Lookup::Path(path)) => Subject::Checkout(path.into()),
        };
        let committed = matches!(subject, Subject::Session(_));
        Ok(Self { until: until.to_vec(), subject, following: HashSet::new(), committed })
    }

    /// Takes in a change, and gives the first record in it that ends the wait.
    pub fn see(&mut self, change: &Change) -> Option<Arc<Record>> {
        if change.event == Event::Hello {
            self.following.clear();
        }
        let leaves = matches!(change.event, Event::Ended | Event::Expired);
        let mut found = None;
        for (record, key) in change.records().iter().zip(&change.keys) {
            let ours = self.concerns(record, key);
            if ours && !leaves {
                self.following.insert(record.session.clone());
            } else {
                self.following.remove(&record.session);
            }
            self.committed |= ours;
            if ours && self.until.iter().any(|&until| reaches(change, record, until)) {
                found = found.or_else(|| Some(Arc::clone(record)));
            }
        }
        found
    }

    /// Fails if, with every change seen, no session is left to wait for.
    pub fn check_not_gone(&self) -> Result<()> {
        if !self.committed || !self.following.is_empty() {
            return Ok(());
        }
        let message = "the session is gone, or never was in this table";
        Err(Error::new(Code::SessionGone, None, message))
    }

    /// The error for running out of time, perhaps because a lock `held_up` the last look.
    pub fn timed_out(&self, held_up: Option<Error>) -> Error {
        let states: Vec<_> = self.until.iter().map(|until| until.as_str()).collect();
        let states = states.join(" or ");
        match held_up {
            Some(lock) => {
                Error::new(lock.code(), None, format!("could not look for {states}: {lock}"))
            }
            None => Error::new(Code::Timeout, None, format!("timed out waiting for {states}")),
        }
    }

    fn concerns(&self, record: &Record, key: &Key) -> bool {
        match &self.subject {
            Subject::Any => true,
            Subject::Session(session) => record.session == *session,
            Subject::Key(wanted) => key.as_deref() == Some(wanted),
            Subject::Checkout(path) => record.checkout.path == *path,
        }
    }
}

fn reaches(change: &Change, record: &Record, until: Until) -> bool {
    match (change.event, until) {
        (Event::Ended, Until::Done) => change.cause == Some(Cause::End),
        (Event::Ended | Event::Expired, _) | (_, Until::Done) => false,
        (_, Until::Stale) => record.stale,
        // Falling silent is no news of the status that was reported before.
        (Event::Stale, _) => false,
        (_, Until::Working) => record.status == Status::Working && !record.stale,
        // Nor is a beat, except that a stale session did not count as working.
        _ if change.beat => false,
        (_, Until::NeedsYou) => has_open_need(record),
        (_, Until::Waiting) => record.status == Status::Waiting,
        (_, Until::Blocked) => record.status == Status::Blocked,
        (_, Until::Idle) => record.status == Status::Idle,
    }
}

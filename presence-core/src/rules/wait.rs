//! Decides, change by change, when a wait is over.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

use super::{
    attention::has_open_need,
    history::{Basis, Ending},
    report::check_key,
};
use crate::{
    Cause, Change, Code, Error, Event, Outcome, Record, Result, Status, Timestamp, Until,
    contract::{error::invalid_argument, text::one_line},
    store::traits::{Ended, Key, Lookup, Past},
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
    /// Sessions whose process has died and whose parent may yet say how, oldest first.
    in_doubt: VecDeque<(Arc<Record>, Outcome)>,
    /// How the last of its sessions ended.
    last_outcome: Option<Outcome>,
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
        let (following, in_doubt, last_outcome) = Default::default();
        Ok(Self { until: until.to_vec(), subject, following, committed, in_doubt, last_outcome })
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
            // An outcome that is stated late may be that of a session which this wait never met.
            self.committed |= ours && (change.event != Event::Ended || change.cause.is_some());
            let concludes = ours && change.ending.is_some_and(|it| self.concludes(record, it));
            if concludes || ours && self.until.iter().any(|&until| reaches(change, record, until)) {
                found = found.or_else(|| Some(Arc::clone(record)));
            }
        }
        found
    }

    /// The part of history that may hold the answer, once every change has been seen. If only
    /// `later` changes count, that is only for a session which was followed.
    pub fn past(&self, later: bool) -> Option<Past<'_>> {
        match &self.subject {
            Subject::Any => (!later && self.until.contains(&Until::Failed)).then_some(Past::Unseen),
            _ if !self.wants_outcome() || !self.following.is_empty() => None,
            _ if later && !self.committed => None,
            Subject::Session(session) => Some(Past::Session(session)),
            Subject::Key(key) => Some(Past::Key(key)),
            Subject::Checkout(_) => Some(Past::All),
        }
    }

    /// Takes in that part, newest first. Only the subject's latest session counts.
    pub fn recall(&mut self, past: &[Ended]) -> Option<Arc<Record>> {
        let Ended { row, ending, .. } =
            past.iter().find(|it| self.concerns(&it.row.record, &it.row.key))?;
        self.recall_one(&row.record, *ending)
    }

    fn recall_one(&mut self, record: &Arc<Record>, ending: Ending) -> Option<Arc<Record>> {
        // A job that failed before the wait began is no different from one that fails during it.
        let is_outcome = |until: &Until| matches!(until, Until::Succeeded | Until::Failed);
        self.committed |=
            matches!(self.subject, Subject::Key(_)) && self.until.iter().all(is_outcome);
        self.concludes(record, ending).then(|| Arc::clone(record))
    }

    /// As `recall`, given the changes with which another machine's sessions ended.
    pub fn recall_ends(&mut self, ends: &[Change]) -> Option<Arc<Record>> {
        let (record, ending) = ends.iter().find_map(|end| {
            let record = end.records().first().filter(|it| self.concerns(it, &end.keys[0]))?;
            Some((record, end.ending?))
        })?;
        self.recall_one(record, ending)
    }

    /// Whether some session may still end the wait.
    pub fn is_following(&self) -> bool {
        !self.following.is_empty() || !self.in_doubt.is_empty()
    }

    /// When the first session whose outcome is in doubt ended.
    pub fn doubt(&self) -> Option<Timestamp> {
        self.in_doubt.front()?.0.ended_at
    }

    /// Goes by that session's death alone, and gives its record if that ends the wait.
    pub fn believe(&mut self) -> Option<Arc<Record>> {
        self.in_doubt.pop_front().filter(|it| self.accepts(it.1)).map(|(record, _)| record)
    }

    fn concludes(&mut self, record: &Arc<Record>, Ending { outcome, basis }: Ending) -> bool {
        self.in_doubt.retain(|(doubted, _)| doubted.session != record.session);
        self.last_outcome = Some(outcome);
        if basis != Basis::Provisional {
            return self.accepts(outcome);
        }
        if self.wants_outcome() {
            self.in_doubt.push_back((Arc::clone(record), outcome));
        }
        false
    }

    fn wants_outcome(&self) -> bool {
        self.accepts(Outcome::Ok) || self.accepts(Outcome::Failed)
    }

    fn accepts(&self, outcome: Outcome) -> bool {
        outcome == Outcome::Ok && self.until.contains(&Until::Succeeded)
            || outcome.is_failure() && self.until.contains(&Until::Failed)
    }

    /// Fails if, with every change seen, no session is left to wait for.
    pub fn check_not_gone(&self) -> Result<()> {
        if !self.committed || self.is_following() {
            return Ok(());
        }
        let gone = "the session is gone, or never was in this table";
        let message = match (self.last_outcome, &self.subject) {
            (Some(outcome), _) => format!("the session is gone: its outcome is {outcome}"),
            (None, Subject::Session(session)) => format!("{gone}: {:?}", one_line(session)),
            (None, _) => gone.into(),
        };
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
        (Event::Ended | Event::Expired, _) => false,
        (_, Until::Done | Until::Succeeded | Until::Failed) => false,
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

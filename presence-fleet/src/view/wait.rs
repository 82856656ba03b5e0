//! A wait that a session on any machine of the view can end.

use std::{
    cmp::Reverse,
    sync::Arc,
    time::{Duration, Instant},
};

use presence_core::{
    __private::{Awaited, GRACE, invalid_argument, store::Lookup},
    Attention, Change, Code, Record, Result, Timestamp, Until,
};
use presence_host::{
    __private::{Waiter, entry, full_ref, signal, waiter},
    Presence, Target,
};

use super::{
    hub::Listener,
    machine::{Machine, Step},
    remotes::Remotes,
};
use crate::news::wall_clock;

/// How long a first answer from each source is worth waiting for, even in a single check.
const FIRST_ANSWERS: Duration = Duration::from_secs(25);
const TICK: Duration = Duration::from_millis(50);

/// Whose state is awaited.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// Any session's.
    Any,
    /// That of the session with this ref or ID.
    Session(&'a str),
    /// That of any session with this key.
    Key(&'a str),
}

struct Watch {
    awaited: Awaited,
    found: Option<Arc<Record>>,
    /// The ends from before the view began that have yet to be weighed.
    past: Vec<Change>,
    /// With no subject, only a failure that nobody has seen counts among those.
    wants_any: bool,
    /// The end that is in doubt, and when its parent's time is up.
    doubt: Option<(Timestamp, Instant)>,
}

impl Listener for Watch {
    fn hear(&mut self, _: &Machine, steps: &[Step]) -> bool {
        for Step { after, change, is_past, .. } in steps {
            let Some(change) = change.as_ref().filter(|_| self.found.is_none()) else { continue };
            let is_unseen =
                after.as_ref().is_some_and(|it| it.attention == Some(Attention::Failed));
            match is_past {
                false => self.found = self.awaited.see(change),
                true if is_unseen || !self.wants_any => self.past.push(change.clone()),
                true => {}
            }
        }
        !steps.is_empty()
    }
}

impl Watch {
    /// The past is weighed only once every source has answered, since the latest session counts.
    fn look(&mut self, is_settled: bool) -> Option<Arc<Record>> {
        if is_settled && self.found.is_none() && !self.past.is_empty() {
            let mut past = std::mem::take(&mut self.past);
            past.sort_by_key(|end| Reverse(end.records().first().map(|it| it.ended_at)));
            self.found = self
                .awaited
                .past(false)
                .is_some()
                .then(|| self.awaited.recall_ends(&past))
                .flatten();
        }
        while let (None, Some(ended_at)) = (&self.found, self.awaited.doubt()) {
            let age = (wall_clock().as_millis() - ended_at.as_millis()).max(0) as u64;
            let due = Instant::now() + GRACE.saturating_sub(Duration::from_millis(age));
            let (_, due) = *self
                .doubt
                .insert(self.doubt.filter(|it| it.0 == ended_at).unwrap_or((ended_at, due)));
            if due > Instant::now() {
                break;
            }
            self.found = self.awaited.believe();
        }
        self.found.clone()
    }
}

/// As `Presence::wait`. A session on a silent machine is not gone, so it is still waited for.
pub fn wait(
    table: &Presence,
    remotes: &Remotes,
    until: &[Until],
    wanted: Wanted<'_>,
    timeout: Option<Duration>,
) -> Result<Arc<Record>> {
    let start = Instant::now();
    let left = || timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
    // A single check must see every machine.
    let first =
        timeout.filter(|it| !it.is_zero()).map_or(FIRST_ANSWERS, |it| it.min(FIRST_ANSWERS));
    let session;
    let (lookup, target) = match wanted {
        Wanted::Any => (None, Some(None)),
        Wanted::Key(key) => (Some(Lookup::Key(key)), Some(Some(Target::Key(key)))),
        Wanted::Session(given) => {
            let local = full_ref(table, given.to_owned())?;
            if entry(table, &local).is_ok() {
                return table.wait(until, Some(Target::Session(&local)), None, timeout);
            }
            remotes.settle(first);
            session = find(remotes, given, until, left)?;
            (Some(Lookup::Session(&session)), None)
        }
    };
    let mut local = target.map(|it| waiter(table, until, it, None, None));
    // Its signal is the one that we sleep on, even once the local wait is over.
    let clock = table.watch(Some(&table.cursor()?))?;
    let (awaited, wants_any) = (Awaited::new(until, lookup)?, lookup.is_none());
    let watch = Watch { awaited, found: None, past: Vec::new(), wants_any, doubt: None };
    let watch = remotes.subscribe(watch, signal(&clock), true);
    loop {
        while clock.poll()?.is_some() {}
        if let Some(record) = poll(&mut local)? {
            return Ok(record);
        }
        let is_settled = remotes.settle(Duration::ZERO) || start.elapsed() >= first;
        let mut watch = watch.lock();
        if let Some(record) = watch.look(is_settled) {
            return Ok(record);
        }
        let is_following = matches!(&local, Some(Ok(local)) if local.is_following());
        if is_settled && !is_following && !watch.awaited.is_following() {
            watch.awaited.check_not_gone()?;
            local.take_if(|local| local.is_err()).transpose()?;
        }
        if is_settled && left().is_some_and(|left| left.is_zero()) {
            return Err(watch.awaited.timed_out(None));
        }
        let is_timed = !is_settled || watch.awaited.doubt().is_some();
        drop(watch);
        let nap = if is_timed { Some(TICK) } else { left() };
        signal(&clock).wait(nap);
    }
}

/// Keeps a local session's being gone for later, since a remote one may still end the wait.
fn poll(local: &mut Option<Result<Waiter>>) -> Result<Option<Arc<Record>>> {
    let polled = match local {
        Some(Ok(waiter)) => waiter.poll(),
        Some(Err(error)) => Err(error.clone()),
        None => Ok(None),
    };
    match polled {
        Err(error) if error.code() == Code::SessionGone => {
            *local = Some(Err(error));
            Ok(None)
        }
        polled => polled,
    }
}

/// The remote ref that is meant. While a source is missing, the session may be there.
fn find(
    remotes: &Remotes,
    given: &str,
    until: &[Until],
    left: impl Fn() -> Option<Duration>,
) -> Result<String> {
    loop {
        let is_whole = remotes.settle(Duration::ZERO) && remotes.missing(false).is_empty();
        match &remotes.refs_like(given)[..] {
            [only] => return Ok(only.clone()),
            [] if is_whole => return Ok(given.to_owned()),
            [] if left().is_some_and(|left| left.is_zero()) => {
                return Err(Awaited::new(until, None)?.timed_out(None));
            }
            [] => std::thread::sleep(TICK),
            several => {
                return Err(invalid_argument(
                    "session",
                    format_args!("could be any of {}", several.join(", ")),
                ));
            }
        }
    }
}

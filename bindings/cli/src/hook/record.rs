//! Writes an event to the shared table.

use std::path::Path;

use presence_host::{
    Agent, Checkout, Code, Current, Discovery, Edit, Options, Presence, Report, Repository, Result,
    Target, checkout_path, discover_as,
};
use serde::Deserialize;

use super::{
    adapter::{Event, Memory, State, Step},
    args::Arguments,
    owner,
};

const LOCK_WAIT_MS: u64 = 500;
/// Our member of a row's `extra`.
const MEMORY_KEY: &str = "hook";

pub fn apply(event: &Event, args: &Arguments) -> Result<()> {
    let options = Options::new().binding("cli").busy_timeout_ms(LOCK_WAIT_MS);
    let table = Presence::open(match &args.store {
        Some(folder) => options.store(folder),
        None => options,
    })?;
    let target = Target::Key(&event.key);
    if let (Step::End, None) = (&event.step, &event.subagent) {
        return table.modify(target, None, |_| Ok(Edit::End)).map(drop);
    }
    let given = args.cwd.as_deref().or(event.folder.as_deref().map(Path::new));
    let folder = given.unwrap_or(Path::new("."));
    let found = discover_as(folder, Some(event.adapter.harness), None).ok();
    // A subagent may work in a worktree of its own, which does not move the session.
    let place = Place { folder, found, moves: given.is_some() && event.subagent.is_none() };
    let pid = owner::harness_pid(event.adapter);
    match table.modify(target, pid, |current| Ok(edit(event, &place, current))) {
        // The harness has just exited, and its session with it.
        Err(error) if error.code() == Code::SessionGone => Ok(()),
        result => result.map(drop),
    }
}

/// Where an event happened.
struct Place<'a> {
    folder: &'a Path,
    /// None when the folder cannot be read: a deleted worktree, say.
    found: Option<Discovery>,
    /// Whether a known session is now there.
    moves: bool,
}

impl Place<'_> {
    /// The checkout to report: the one found, else the stored one, else the bare path.
    fn resolve(&self, event: &Event, current: &Current, memory: &Memory) -> Discovery {
        let harness = event.adapter.harness;
        let mut place = match (&self.found, current.record) {
            (Some(found), record) if self.moves || record.is_none() => found.clone(),
            (_, Some(record)) => {
                let (repository, checkout) = (record.repository.clone(), record.checkout.clone());
                let mut stored = Discovery::new(harness, Agent::default(), repository, checkout);
                stored.commit.clone_from(&memory.commit);
                stored
            }
            (_, None) => {
                let path = checkout_path(self.folder);
                let name = path.rsplit('/').find(|name| !name.trim().is_empty()).unwrap_or("/");
                let repository = Repository { root: path.clone(), name: name.into(), remote: None };
                let checkout = Checkout { path, branch: None, linked_worktree: false };
                Discovery::new(harness, Agent::default(), repository, checkout)
            }
        };
        // An agent that has said who it is knows better than a hook.
        if let Some(record) = current.record.filter(|record| record.agent != Agent::default()) {
            place.agent = record.agent.clone();
        }
        place
    }
}

fn edit(event: &Event, place: &Place, current: &Current) -> Edit {
    let record = current.record.map(|record| &**record);
    let main = event.subagent.is_none();
    let (may_create, is_news) = match event.step {
        Step::Start => (main || !current.ended, false),
        Step::Prompt if main => (true, true),
        Step::Stop { .. } | Step::Fail(..) if main => (!current.ended, true),
        Step::SubagentStop { .. } | Step::Stop { .. } | Step::Fail(..) | Step::End => {
            (false, false)
        }
        _ => (!current.ended, false),
    };
    if record.is_none() && !may_create {
        return Edit::Skip;
    }
    let stored = current.extra.get(MEMORY_KEY).and_then(|it| Memory::deserialize(it).ok());
    let before = State::new(record, stored.unwrap_or_default());
    let place = place.resolve(event, current, &before.memory);
    let mut after = before.clone();
    after.apply(event, |bytes| current.hash(bytes));
    after.memory.commit.clone_from(&place.commit);

    // Most events are tool calls that change nothing: those wake no watcher.
    let stays = record.is_some_and(|record| record.checkout == place.checkout);
    if stays && after == before && !is_news {
        return if matches!(event.step, Step::SubagentStop { .. }) {
            Edit::Skip
        } else {
            Edit::Touch
        };
    }
    let mut extra = current.extra.clone();
    extra.insert(MEMORY_KEY.into(), serde_json::json!(after.memory));
    let (needs, message) = (Some(after.needs), Some(after.message));
    let report = Report { needs, message, ..place.report(after.status) };
    Edit::Report { report, commit: place.commit, extra: Some(extra) }
}

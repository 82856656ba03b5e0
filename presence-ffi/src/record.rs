//! A record as a C struct.

use presence_host::{Need, Record, Timestamp};

use crate::{
    names::{presence_harness, presence_session_status},
    text::{Strings, presence_str},
};

/// Something that only the operator can do.
#[repr(C)]
pub struct presence_need {
    /// What to do.
    pub action: presence_str,
    /// Why the agent cannot, or none.
    pub reason: presence_str,
}

impl presence_need {
    pub fn new(need: &Need, strings: &mut Strings) -> Self {
        Self { action: strings.keep(&need.action), reason: strings.maybe(need.reason.as_deref()) }
    }
}

/// What a list shows of a record; the JSON has the rest. Text is none where the JSON has null.
/// The library owns it and may add fields at the end, so use it only through the pointer given.
#[repr(C)]
pub struct presence_record {
    /// The session's ref.
    session: presence_str,
    agent_slug: presence_str,
    agent_name: presence_str,
    repository_root: presence_str,
    repository_name: presence_str,
    remote_url: presence_str,
    checkout_path: presence_str,
    branch: presence_str,
    spell: presence_str,
    task: presence_str,
    message: presence_str,
    needs: *const presence_need,
    need_count: usize,
    /// Epoch milliseconds.
    started_at: i64,
    /// Epoch milliseconds.
    reported_at: i64,
    /// Epoch milliseconds, or -1.
    ended_at: i64,
    status: presence_session_status,
    harness: presence_harness,
    linked_worktree: bool,
    /// It has been silent for too long to trust `status`.
    stale: bool,
}

pub fn millis(time: Option<Timestamp>) -> i64 {
    time.map_or(-1, Timestamp::as_millis)
}

/// Owns what records point to.
#[derive(Default)]
pub struct Arena {
    pub strings: Strings,
    needs: Vec<Vec<presence_need>>,
}

impl Arena {
    pub fn record(&mut self, record: &Record) -> presence_record {
        let strings = &mut self.strings;
        let needs: Vec<_> =
            record.needs.iter().map(|need| presence_need::new(need, strings)).collect();
        let Record { agent, repository, checkout, .. } = record;
        let view = presence_record {
            session: strings.keep(&record.session),
            agent_slug: strings.maybe(agent.slug.as_deref()),
            agent_name: strings.maybe(agent.name.as_deref()),
            repository_root: strings.keep(&repository.root),
            repository_name: strings.keep(&repository.name),
            remote_url: strings.maybe(repository.remote.as_ref().map(|remote| &*remote.url)),
            checkout_path: strings.keep(&checkout.path),
            branch: strings.maybe(checkout.branch.as_deref()),
            spell: strings.maybe(record.spell.as_deref()),
            task: strings.maybe(record.task.as_deref()),
            message: strings.maybe(record.message.as_deref()),
            needs: if needs.is_empty() { std::ptr::null() } else { needs.as_ptr() },
            need_count: needs.len(),
            started_at: record.started_at.as_millis(),
            reported_at: record.reported_at.as_millis(),
            ended_at: millis(record.ended_at),
            status: record.status.into(),
            harness: record.harness.into(),
            linked_worktree: checkout.linked_worktree,
            stale: record.stale,
        };
        self.needs.push(needs);
        view
    }
}

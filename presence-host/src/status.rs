//! The table's account of itself.

use std::time::Duration;

use presence_core::{
    __private::{
        attention::{Group, group},
        one_line,
    },
    CONTRACT, Dialect, Result, Timestamp, VERSION,
};
use presence_harness::__private::{Trouble, troubles};
use serde::Serialize;

use crate::{
    evidence::Look,
    handle::Handle,
    sqlite::{facts::Reporter, format::FORMAT, notes::Worker, store::SharedStore},
};

const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

/// The state of a table, and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TableStatus {
    /// This library's version.
    pub version: &'static str,
    /// The contract's version.
    pub contract: &'static str,
    /// This handle's dialect.
    pub dialect: Dialect,
    /// The journal's end.
    pub cursor: String,
    /// The shared store; none for a private table.
    pub store: Option<StoreStatus>,
    /// How many sessions there are.
    pub sessions: SessionCounts,
    /// The libraries that have written to the shared store.
    pub reporters: Vec<Reporter>,
    /// What a person should know.
    pub warnings: Vec<Warning>,
}

/// The shared store's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StoreStatus {
    /// Where they are.
    pub folder: String,
    /// Their format, as `major.minor`.
    pub format: String,
    /// The size of all that the folder holds.
    pub size_bytes: u64,
    /// When the table was created.
    pub created_at: Timestamp,
    /// How long ago that was.
    pub age_ms: u64,
    /// Whether this process can only read it.
    pub read_only: bool,
}

/// Every session is live or stale; either kind may be waiting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SessionCounts {
    /// Those that are not stale.
    pub live: usize,
    /// Those that have been silent for too long.
    pub stale: usize,
    /// Those that have a need or show as `waiting`.
    pub waiting: usize,
}

/// Something to put right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// `store_replaced`, `newer_format`, `version_skew`, `permissions`, `read_only`, `hook_failed`,
    /// `heartbeat_failed`, `doorbell_failed`, `row_set_aside`, `inbox_waiting`,
    /// `evidence_unread`, or one that a later release adds.
    pub code: &'static str,
    /// What happened, and the fix.
    pub message: String,
}

impl TableStatus {
    pub(crate) fn of(handle: &Handle) -> Result<Self> {
        let table = handle.table()?;
        let entries = table.entries()?;
        let stale = entries.iter().filter(|entry| entry.record.stale).count();
        let waiting = entries.iter().filter(|entry| group(entry) == Group::NeedsYou).count();
        let mut status = Self {
            version: VERSION,
            contract: CONTRACT,
            dialect: handle.dialect(),
            cursor: table.cursor()?,
            store: None,
            sessions: SessionCounts { live: entries.len() - stale, stale, waiting },
            reporters: Vec::new(),
            warnings: Vec::new(),
        };
        if let Some(store) = &handle.shared {
            status.describe(store, handle.now()?)?;
        }
        if handle.reads_evidence {
            status.warnings.extend(unread_evidence(handle)?);
        }
        Ok(status)
    }

    fn describe(&mut self, store: &SharedStore, now: Timestamp) -> Result<()> {
        let (facts, survey) = (store.facts(now)?, store.folder.survey());
        let folder = store.folder.path.display();
        let mut warn = |code, message| self.warnings.push(Warning { code, message });
        if let Some(last) = survey.set_aside.last() {
            let message = format!(
                "the store was damaged, so it was set aside as {} and replaced; new reports refill \
                 it; delete the damaged-* files to clear this warning",
                last.display()
            );
            warn("store_replaced", message);
        }
        if facts.format > FORMAT {
            let theirs = facts.format;
            let fix = "it works, but upgrade this library to use all of it";
            warn(
                "newer_format",
                format!("the store's format {theirs} is newer than {FORMAT}; {fix}"),
            );
        }
        for skewed in facts.reporters.iter().filter(|reporter| reporter.version_skew) {
            let Reporter { binding, version, format, .. } = skewed;
            let fix = "they work together, but upgrade the older";
            let problem = format!("{binding} {version} writes format {format}, not {FORMAT}");
            warn("version_skew", one_line(&format!("{problem}; {fix}")));
        }
        for path in &survey.exposed {
            let fix = "make it private with chmod go-rwx (on Windows, icacls)";
            warn("permissions", format!("other users can read {}; {fix}", path.display()));
        }
        if !facts.writable {
            let fix = "make it and its files writable to report";
            warn("read_only", format!("{folder} is read-only to this process; {fix}"));
        }
        self.warnings.extend(set_aside_rows(store).into_iter().chain(waiting_letters(store)));
        let workers = [Worker::Hook, Worker::Heartbeat, Worker::Doorbell];
        self.warnings.extend(workers.into_iter().filter_map(|it| recent_failure(store, it)));
        self.store = Some(StoreStatus {
            folder: folder.to_string(),
            format: facts.format.to_string(),
            size_bytes: survey.bytes,
            created_at: facts.created_at,
            age_ms: (now.as_millis() - facts.created_at.as_millis()).max(0) as u64,
            read_only: !facts.writable,
        });
        self.reporters = facts.reporters;
        Ok(())
    }
}

/// One warning for each harness and kind of trouble.
fn unread_evidence(handle: &Handle) -> Result<Vec<Warning>> {
    let mut found = troubles(&handle.engine()?.hooked_rows()?, &Look::new(&handle.seen));
    found.sort_by_key(|&(harness, _, trouble)| (harness, trouble));
    let warning = |alike: &[(&str, String, Trouble)]| {
        let (harness, file, trouble) = &alike[0];
        let more = if alike.len() > 1 {
            format!(", like {} more", alike.len() - 1)
        } else {
            String::new()
        };
        let message = format!(
            "{harness}'s file {} {trouble}{more}; only hooks speak for its session, so an Esc, an \
             approval or a long tool may show wrongly; upgrade presence and {harness}",
            one_line(file)
        );
        Warning { code: "evidence_unread", message }
    };
    Ok(found.chunk_by(|a, b| (a.0, a.2) == (b.0, b.2)).map(warning).collect())
}

fn set_aside_rows(store: &SharedStore) -> Option<Warning> {
    let refs = store.folder.set_aside_rows();
    let named = refs.rchunks(3).next()?.join(", ");
    let more = refs.len().checked_sub(4).map(|it| format!(" and {} more", it + 1));
    let message = format!(
        "the row of {named}{} could not be read, and was set aside; its next report brings a \
         session back; delete {} to clear this warning",
        more.unwrap_or_default(),
        store.folder.set_aside_rows_path().display()
    );
    Some(Warning { code: "row_set_aside", message })
}

fn waiting_letters(store: &SharedStore) -> Option<Warning> {
    let waiting = match store.folder.inbox.count() {
        0 => return None,
        1 => "1 hook waits".into(),
        count => format!("{count} hooks wait"),
    };
    let fix = match &store.holders()[..] {
        [] => "the next call that can write the store applies it".into(),
        some => format!("resume or end {}, which holds the lock", some.join(" and ")),
    };
    let message = format!("{waiting} in the inbox, unheard by watchers; {fix}");
    Some(Warning { code: "inbox_waiting", message })
}

fn recent_failure(store: &SharedStore, worker: Worker) -> Option<Warning> {
    let (text, age) = store.last_note(worker).filter(|&(_, age)| age < RECENT)?;
    let (code, what, effect) = match worker {
        Worker::Hook => (
            "hook_failed",
            "a hook",
            "if the hook's command is at fault, run `presence hooks install` again",
        ),
        Worker::Heartbeat => ("heartbeat_failed", "a heartbeat", "its session may have gone stale"),
        Worker::Doorbell => {
            ("doorbell_failed", "the doorbell", "watchers hear of changes up to a second late")
        }
    };
    let (minutes, path) = (age.as_secs() / 60, store.folder.note_path(worker));
    let clear = format!("delete {} to clear this warning", path.display());
    let message = format!("{what} failed {minutes} min ago: {text}; {effect}; {clear}");
    Some(Warning { code, message })
}

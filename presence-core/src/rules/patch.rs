//! What a write keeps of the stored session. Every kind of writer goes through [`merge`].

use std::sync::Arc;

use super::{edit::GUEST, label::Naming};
use crate::{
    Agent, Discovery, Harness, Record, Report, Status, Update,
    limits::MAX_NEEDS,
    store::traits::{Extra, Row},
};

/// A report, and the parts of the stored session that stay in spite of it.
#[derive(Clone, Debug)]
pub struct Patch {
    /// What is said. A new session takes all of it.
    pub report: Report,
    /// What an existing session keeps instead, besides the lines that the report leaves out.
    pub keep: Keep,
    /// The commit that is checked out.
    pub commit: Option<String>,
    /// Replaces what hooks remember.
    pub extra: Option<Extra>,
    /// What the writer knows of which agent it is.
    pub naming: Option<Arc<Naming>>,
    /// Whether a move to `idle` is no finished turn, as after Esc.
    pub is_cut_short: bool,
}

/// Parts of a session.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keep {
    /// Its status.
    pub status: bool,
    /// Its open needs.
    pub needs: bool,
    /// Its harness.
    pub harness: bool,
    /// Its agent.
    pub agent: bool,
    /// Its repository, checkout and commit.
    pub place: bool,
}

impl Patch {
    /// The contract's report: it replaces all but the lines that it leaves out.
    pub fn report(report: Report, commit: Option<String>) -> Self {
        Self {
            report,
            keep: Keep::default(),
            commit,
            extra: None,
            naming: None,
            is_cut_short: false,
        }
    }

    /// A report into another writer's session, which knows better who it is than "unknown".
    pub fn joining(report: Report, commit: Option<String>) -> Self {
        let (harness, agent) = (report.harness == Harness::Other, report.agent == Agent::default());
        Self { keep: Keep { harness, agent, ..Keep::default() }, ..Self::report(report, commit) }
    }

    /// A session's own update, made in `place`. Moving to `working` or `idle` closes its needs.
    pub fn update(update: &Update, place: &Discovery) -> Self {
        let Update { status, spell, task, message, needs } = update.clone();
        let unblocked = matches!(status, Some(Status::Working | Status::Idle));
        let keep = Keep {
            status: status.is_none(),
            needs: needs.is_none() && !unblocked,
            harness: true,
            agent: true,
            place: false,
        };
        let bare = place.report(status.unwrap_or(Status::Working));
        let report = Report { spell, task, message, needs, ..bare };
        Self { keep, ..Self::report(report, place.commit.clone()) }
    }

    /// This patch for a session that takes over from a hooked row, which knows better what the
    /// agent is doing.
    pub(crate) fn hosting(&self, Row { record, key, extra, label, .. }: &Row) -> Self {
        let mut extra = extra.as_deref().cloned().unwrap_or_default();
        extra.insert(GUEST.into(), key.as_deref().into());
        let Report { message, needs, .. } = self.report.clone();
        let needs = record.needs.iter().cloned().chain(needs.into_iter().flatten());
        let report = Report {
            harness: record.harness,
            status: record.status,
            needs: Some(needs.take(MAX_NEEDS).collect()),
            message: message.or_else(|| Some(record.message.clone())),
            ..self.report.clone()
        };
        let mut naming = self.naming.as_deref().cloned().unwrap_or_default();
        if let Some(label) = label {
            naming.default_name = label.name.clone().or(naming.default_name);
            naming.given.harness.clone_from(&label.harness);
        }
        let (extra, naming) = (Some(extra), Some(Arc::new(naming)));
        Self { extra, naming, ..Self::report(report, self.commit.clone()) }
    }
}

/// Puts the kept parts of `stored` into `record`. `left_out` is for spell, task and message.
pub(super) fn merge(record: &mut Record, stored: Option<&Record>, keep: Keep, left_out: [bool; 3]) {
    let stored_lines = stored.map(|stored| [&stored.spell, &stored.task, &stored.message]);
    let lines = [&mut record.spell, &mut record.task, &mut record.message];
    for (index, line) in lines.into_iter().enumerate() {
        if left_out[index] {
            *line = stored_lines.and_then(|stored| stored[index].clone());
        }
    }
    let Some(stored) = stored else { return };
    if keep.status {
        record.status = stored.status;
    }
    if keep.needs {
        record.needs.clone_from(&stored.needs);
    }
    if keep.harness {
        record.harness = stored.harness;
    }
    if keep.agent {
        record.agent.clone_from(&stored.agent);
    }
    if keep.place {
        record.repository.clone_from(&stored.repository);
        record.checkout.clone_from(&stored.checkout);
    }
}

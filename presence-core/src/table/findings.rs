//! Evidence: asking the machine about hooked rows outside the lock, and applying what it found.

use super::{
    call::Call,
    modify::apply,
    pass::{Pass, Stop},
};
use crate::{
    Config, Result,
    limits::HISTORY_MS,
    rules::{
        edit::{Edit, Finding, Secret},
        history::Exit,
        report::{self, Draft},
    },
    store::traits::{Lookup, Row},
};

/// The rows that hooks keep, with the stamp of the store that they were read from.
#[derive(Default)]
pub(super) struct Hooked {
    pub rows: Vec<Row>,
    stamp: Option<u64>,
    secret: Secret,
}

impl Call<'_> {
    /// Looks at the evidence for these rows. If it says anything new, the next read applies it.
    pub fn finds_amiss(&mut self, rows: &[Row]) -> bool {
        if !self.looks {
            return false;
        }
        self.findings = self.engine.environment.examine(rows, self.now, self.secret);
        // One look is enough, or an agent that never rests could keep a reader here.
        self.looks = false;
        !self.findings.is_empty()
    }

    /// The same for every hooked row. It takes no lock if `hooked` is still what the store holds.
    pub fn finds_any_amiss(&mut self, hooked: &mut Hooked) -> Result<bool> {
        if self.looks && (hooked.stamp.is_none() || hooked.stamp != self.engine.store.stamp()) {
            (hooked.stamp, hooked.rows) =
                self.peek(|pass| Ok((pass.txn.stamp(), pass.txn.hooked(usize::MAX)?)))?;
            hooked.secret = self.secret;
        }
        self.secret = hooked.secret;
        Ok(self.finds_amiss(&hooked.rows))
    }

    /// A row that evidence shows to be at work must not go stale first.
    pub(super) fn look_before_ageing(&mut self) -> Result<()> {
        if !self.looks {
            return Ok(());
        }
        let sweeping = self.swept.is_some();
        let rows = self.peek(|pass| match sweeping || pass.behind {
            true => Ok(pass.txn.hooked(usize::MAX)?),
            false => Ok(Vec::new()),
        })?;
        // The inbox may yet change these rows, so the caller's own look is still to come.
        self.findings = self.engine.environment.examine(&rows, self.now, self.secret);
        Ok(())
    }
}

impl Pass<'_> {
    /// The row that a finding is about, unless it has been written since.
    pub(super) fn subject_of(&mut self, finding: &Finding) -> Result<Option<Row>> {
        let row = self.txn.find(Lookup::Session(&finding.session))?;
        Ok(row.filter(|row| row.revision == finding.revision))
    }

    /// Applies at most `most` findings, and says how many.
    pub(super) fn amend(&mut self, most: usize) -> Result<usize, Stop> {
        let mut applied = 0;
        for finding in self.findings {
            if applied == most {
                break;
            }
            let Some(row) = self.subject_of(finding)? else { continue };
            let config = self.config_of(&row);
            let mut pass = Pass {
                config: &config,
                heard: self.heard.take(),
                ..Pass::new(self.engine, self.txn, self.now)
            };
            let result = match finding.edit.clone() {
                Edit::End => pass.end(&row, Exit::Died).map(drop).map_err(Stop::Failed),
                edit => apply(&mut pass, edit, row.address(), Some(&row), None).map(drop),
            };
            self.has_news |= pass.has_news;
            self.heard = pass.heard;
            match result {
                Ok(()) => applied += 1,
                // It is no fault of the reader's, and the row stays as the hooks left it.
                Err(Stop::Refused(_)) => {}
                Err(stop) => return Err(stop),
            }
        }
        Ok(applied)
    }

    /// A row as it would be had its finding been stored.
    pub(super) fn amended(&self, row: Row) -> Option<Row> {
        let is_about =
            |it: &&Finding| it.revision == row.revision && it.session == row.record.session;
        let Some(finding) = self.findings.iter().find(is_about) else { return Some(row) };
        let (now, config) = (self.now, self.config_of(&row));
        match &finding.edit {
            Edit::End => None,
            Edit::Skip | Edit::Refill(..) => Some(row),
            Edit::Touch | Edit::Note(_) => Some(report::beat(&row, now, &config)),
            Edit::Patch(patch) => {
                let mut draft = Draft::new((**patch).clone(), None, None);
                Some(draft.apply(Some(&row), &row.record.session, row.label.clone(), now, &config))
            }
        }
    }

    /// A row keeps the deadlines that its writer chose, whoever reads the evidence.
    fn config_of(&self, row: &Row) -> Config {
        let span = |end: i64| end.saturating_sub(row.record.reported_at.as_millis()).max(1) as u64;
        let (stale_after_ms, expire_after_ms) = (span(row.stale_at), span(row.expires_at));
        Config { stale_after_ms, expire_after_ms, history_ms: HISTORY_MS, ..*self.config }
    }
}

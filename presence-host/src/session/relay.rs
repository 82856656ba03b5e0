//! Reports that arrive for an agent whose process is unknown, as they do over HTTP.

use std::sync::Arc;

use presence_core::{
    __private::{Edit, Exit, Patch, store::Lookup},
    Body, Code, Record, Report, Reported, Result, validate_end, validate_report,
};
use presence_harness::__private::{beside_dialogs, is_hooked};

use super::join::end_if_there;
use crate::{discover::checkout::commit_of, handle::Handle};

/// The member of a row's `extra` which says that such a report has joined it. It is stored, since
/// the end may arrive at another process.
const JOINED: &str = "relayed";

/// Its reports go to their checkout's unkeyed session. But where the checkout's only session is
/// one that hooks keep for the same harness, that is the same agent's, and they join it.
pub struct Relay(Arc<Handle>);

impl Relay {
    pub(crate) fn new(handle: &Arc<Handle>) -> Self {
        Self(Arc::clone(handle))
    }

    /// As `Presence::report`.
    pub fn report(&self, body: impl Body) -> Result<Reported> {
        let engine = self.0.engine()?;
        let report = validate_report(body, engine.config().dialect)?;
        // Most reports find their own session, and are spared a look at the whole table.
        let plain = Patch::report(report.clone(), None);
        let own = Lookup::Path(&report.checkout.path);
        if let Some(reported) = engine.modify(own, None, |_| plain.clone().into())? {
            return Ok(reported);
        }
        if let Some(reported) = self.join(&report)? {
            return Ok(reported);
        }
        // The checkout's reports have left that session, so its ends mean it no longer.
        if let Some(session) = self.joined_in(&report.checkout.path)? {
            engine.modify(Lookup::Session(&session), None, |current| {
                let mut extra = current.extra.cloned().unwrap_or_default();
                extra.remove(JOINED).map_or(Edit::Skip, |_| Edit::Note(extra))
            })?;
        }
        engine.report(&report, None, None, |it| Patch::report(it, None))
    }

    /// As `Presence::end`, or else it ends the checkout's session that a report has joined.
    pub fn end(&self, body: impl Body) -> Result<Arc<Record>> {
        let engine = self.0.engine()?;
        let checkout = validate_end(body)?.path;
        let missing = match engine.end_row(Lookup::Path(&checkout), None, Exit::Plain) {
            Err(error) if error.code() == Code::NotFound => error,
            ended => return ended,
        };
        let Some(session) = self.joined_in(&checkout)? else { return Err(missing) };
        end_if_there(&self.0, Lookup::Session(&session), Exit::Plain)?.ok_or(missing)
    }

    fn joined_in(&self, checkout: &str) -> Result<Option<String>> {
        let mut rows = self.0.engine()?.hooked_rows()?.into_iter();
        let joined = rows.find(|row| {
            row.record.checkout.path == checkout
                && row.extra.as_deref().is_some_and(|extra| extra.contains_key(JOINED))
        });
        Ok(joined.map(|row| row.record.session.clone()))
    }

    fn join(&self, report: &Report) -> Result<Option<Reported>> {
        let sessions = self.0.table()?.snapshot()?.sessions;
        let mut here = sessions.iter().filter(|it| it.checkout.path == report.checkout.path);
        let (Some(only), None) = (here.next(), here.next()) else { return Ok(None) };
        if only.harness != report.harness {
            return Ok(None);
        }
        let patch = Patch::joining(report.clone(), commit_of(&report.checkout));
        self.0.engine()?.modify(Lookup::Session(&only.session), None, |current| {
            let Some(extra) = current.extra.filter(|&it| is_hooked(Some(it))) else {
                return Edit::Skip;
            };
            let mut patch = beside_dialogs(patch.clone(), current);
            patch.extra.get_or_insert_with(|| extra.clone()).insert(JOINED.into(), true.into());
            patch.into()
        })
    }
}

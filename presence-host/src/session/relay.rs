//! Reports that arrive for an agent whose process is unknown, as they do over HTTP.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use presence_core::{
    __private::{Edit, Exit, Patch, store::Lookup},
    Body, Code, Record, Report, Reported, Result, validate_end, validate_report,
};
use presence_harness::__private::{beside_dialogs, is_hooked};

use super::join::end_if_there;
use crate::{discover::checkout::commit_of, handle::Handle};

/// Its reports go to their checkout's unkeyed session. But where the checkout's only session is
/// one that hooks keep for the same harness, that is the same agent's, and they join it.
pub struct Relay {
    handle: Arc<Handle>,
    /// The session that each checkout's last report joined, which is the one that its end means.
    joined: Mutex<HashMap<String, String>>,
}

impl Relay {
    pub(crate) fn new(handle: &Arc<Handle>) -> Self {
        Self { handle: Arc::clone(handle), joined: Mutex::default() }
    }

    /// As `Presence::report`.
    pub fn report(&self, body: impl Body) -> Result<Reported> {
        let engine = self.handle.engine()?;
        let report = validate_report(body, engine.config().dialect)?;
        let checkout = &report.checkout.path;
        // Most reports find their own session, and are spared a look at the whole table.
        let plain = Patch::report(report.clone(), None);
        if let Some(reported) =
            engine.modify(Lookup::Path(checkout), None, |_| plain.clone().into())?
        {
            return Ok(reported);
        }
        if let Some(reported) = self.join(&report)? {
            self.joined().insert(checkout.clone(), reported.record.session.clone());
            return Ok(reported);
        }
        self.joined().remove(checkout);
        engine.report(&report, None, None, |it| Patch::report(it, None))
    }

    /// As `Presence::end`.
    pub fn end(&self, body: impl Body) -> Result<Arc<Record>> {
        let engine = self.handle.engine()?;
        let checkout = validate_end(body)?.path;
        let ended = engine.end_row(Lookup::Path(&checkout), None, Exit::Plain);
        let joined = self.joined().get(&checkout).cloned();
        match (ended, joined) {
            (Err(error), Some(session)) if error.code() == Code::NotFound => {
                let ended = end_if_there(&self.handle, Lookup::Session(&session), Exit::Plain)?;
                self.joined().remove(&checkout);
                ended.ok_or(error)
            }
            (ended, _) => ended,
        }
    }

    fn join(&self, report: &Report) -> Result<Option<Reported>> {
        let sessions = self.handle.table()?.snapshot()?.sessions;
        let mut here = sessions.iter().filter(|it| it.checkout.path == report.checkout.path);
        let (Some(only), None) = (here.next(), here.next()) else { return Ok(None) };
        if only.harness != report.harness {
            return Ok(None);
        }
        let patch = Patch::joining(report.clone(), commit_of(&report.checkout));
        self.handle.engine()?.modify(Lookup::Session(&only.session), None, |current| {
            if is_hooked(current.extra) {
                beside_dialogs(patch.clone(), current).into()
            } else {
                Edit::Skip
            }
        })
    }

    fn joined(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.joined.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

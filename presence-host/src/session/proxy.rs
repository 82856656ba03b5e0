//! A process that lives as long as an agent and reports for it, as an MCP server does.

use std::{path::Path, process, sync::Arc};

use presence_core::{
    __private::{Exit, store::Lookup},
    Record, Report, Result,
};

use super::{
    caller::{Meta, session_of},
    join::{Reporting, end_if_there, report_apart, report_to_caller},
};
use crate::{discover::checkout::checkout_path, handle::Handle, sys::random::random};

/// It uses the session of the agent's hooks if there is one, and else one that is tied to this
/// process. It never beats: an interrupted agent would look busy for ever.
pub struct Proxy {
    handle: Arc<Handle>,
    key: String,
    /// Our own session as we last reported it.
    own: Option<Arc<Record>>,
    /// The checkout of the last report.
    checkout: Option<String>,
}

impl Proxy {
    pub(crate) fn new(handle: &Arc<Handle>, kind: &str) -> Result<Self> {
        // Sandboxes that share a store may share pids too.
        let key = format!("{kind}:{}:{:08x}", process::id(), u32::from_le_bytes(random()?));
        Ok(Self { handle: Arc::clone(handle), key, own: None, checkout: None })
    }

    /// Reports into the hooks' session, else into our own.
    pub fn report(&mut self, report: &Report, meta: &Meta) -> Result<Arc<Record>> {
        self.checkout = Some(report.checkout.path.clone());
        if let Some(joined) =
            report_to_caller(&self.handle, report, &Reporting::default(), Some(meta))?
        {
            // Hooks that started late take over.
            self.leave(Exit::Replaced)?;
            return Ok(joined.record);
        }
        let own =
            Reporting { key: Some(&self.key), pid: Some(process::id()), ..Reporting::default() };
        let reported = report_apart(&self.handle, report, &own, true)?;
        Ok(Arc::clone(self.own.insert(reported.record)))
    }

    /// Ends the hooks' session, and our own unless `cwd` is in another checkout.
    pub fn end(&mut self, cwd: Option<&Path>, meta: &Meta) -> Result<Option<Arc<Record>>> {
        let checkout = cwd.map(checkout_path);
        let is_meant =
            |own: &Arc<Record>| checkout.as_ref().is_none_or(|path| *path == own.checkout.path);
        let own = if self.own.as_ref().is_some_and(is_meant) { self.end_own()? } else { None };
        let checkout = checkout.or_else(|| self.checkout.clone());
        let checkout = checkout.unwrap_or_else(|| checkout_path(Path::new(".")));
        match session_of(&self.handle, &checkout, Some(meta))? {
            Some(agent) => {
                end_if_there(&self.handle, Lookup::Session(&agent.record.session), Exit::Plain)
            }
            None => Ok(own),
        }
    }

    /// Ends our own session, if we have one.
    pub fn end_own(&mut self) -> Result<Option<Arc<Record>>> {
        self.leave(Exit::Plain)
    }

    fn leave(&mut self, exit: Exit<'_>) -> Result<Option<Arc<Record>>> {
        if self.own.is_none() {
            return Ok(None);
        }
        let ended = end_if_there(&self.handle, Lookup::Key(&self.key), exit)?;
        self.own = None;
        Ok(ended)
    }
}

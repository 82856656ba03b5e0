//! The shared table as this process uses it, and which of its sessions is ours.

use std::{path::Path, process, sync::Arc, time::Duration};

use presence_host::{Code, Dialect, Presence, Record, Report, Result, Target, Watcher};
use tokio::sync::Mutex;

use crate::{
    common::StoreArg,
    join::{self, Sender},
    runtime::blocking,
};

pub struct Table {
    store: StoreArg,
    dialect: Dialect,
    /// Opened on first use, so that a bad store is explained in answers and may be mended. The
    /// lock is fair, which keeps calls in the order of their requests.
    reporter: Arc<Mutex<Option<Reporter>>>,
}

impl Table {
    pub fn new(store: StoreArg, dialect: Dialect) -> Self {
        Self { store, dialect, reporter: Arc::default() }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Reporter) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut slot = self.reporter.clone().lock_owned().await;
        let (store, dialect) = (self.store.clone(), self.dialect);
        // The lock comes back with the result, so that answers keep their order too.
        let (result, _slot) = blocking(move || {
            let result = match &mut *slot {
                Some(reporter) => call(reporter),
                None => {
                    store.open(dialect).and_then(|table| call(slot.insert(Reporter::new(table))))
                }
            };
            Ok((result, slot))
        })
        .await?;
        result
    }

    /// The changes from now on.
    pub async fn changes(&self) -> Result<Changes> {
        let watcher = self.call(|Reporter { table, .. }| table.watch(Some(&table.cursor()?)));
        Ok(Changes(Arc::new(watcher.await?)))
    }

    /// Ends our own session. Should that fail, its tie to this process still ends it.
    pub async fn leave(&self) {
        let mut slot = self.reporter.clone().lock_owned().await;
        let _ = blocking(move || slot.as_mut().map_or(Ok(None), Reporter::end_own)).await;
    }
}

/// It never beats: an interrupted agent would look busy for ever.
pub struct Reporter {
    pub table: Presence,
    key: String,
    /// Our own session as we last reported it.
    own: Option<Arc<Record>>,
}

impl Reporter {
    fn new(table: Presence) -> Self {
        // Sandboxes that share a store may share pids too.
        let key = format!("mcp:{}:{:08x}", process::id(), getrandom::u32().unwrap_or_default());
        Self { table, key, own: None }
    }

    /// Reports into the hooks' session, else into our own.
    pub fn report(&mut self, report: &Report, commit: Option<&str>) -> Result<Arc<Record>> {
        if let Some(joined) = join::report_to_ancestor(&self.table, report, commit, None)? {
            // Hooks that started late take over: one agent is one row.
            self.end_own()?;
            return Ok(joined.record);
        }
        let sender = Sender { key: Some(&self.key), pid: Some(process::id()), ..Sender::default() };
        let reported = join::report(&self.table, report, commit, sender)?;
        Ok(self.own.insert(reported.record).clone())
    }

    /// Ends the hooks' session, and our own unless `cwd` is in another checkout.
    pub fn end(&mut self, cwd: Option<&Path>) -> Result<Option<Arc<Record>>> {
        let checkout = cwd.map(presence_host::checkout_path);
        let is_meant = |own: &Arc<Record>| checkout.is_none_or(|path| path == own.checkout.path);
        let own = if self.own.as_ref().is_some_and(is_meant) { self.end_own()? } else { None };
        match self.table.joined()? {
            Some(entry) => self.end_if_there(Target::Session(&entry.record.session)),
            None => Ok(own),
        }
    }

    fn end_own(&mut self) -> Result<Option<Arc<Record>>> {
        if self.own.is_none() {
            return Ok(None);
        }
        let ended = self.end_if_there(Target::Key(&self.key))?;
        self.own = None;
        Ok(ended)
    }

    fn end_if_there(&self, target: Target<'_>) -> Result<Option<Arc<Record>>> {
        match self.table.end_session(target, None) {
            Err(error) if error.code() == Code::NotFound => Ok(None),
            ended => ended.map(Some),
        }
    }
}

/// A watcher that async code can wait on. Dropping it frees the thread that waits.
pub struct Changes(Arc<Watcher>);

impl Changes {
    pub async fn next(&self) -> Result<()> {
        let watcher = self.0.clone();
        blocking(move || {
            while watcher.next_timeout(Duration::from_secs(3_600))?.is_none() {}
            Ok(())
        })
        .await
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        self.0.close();
    }
}

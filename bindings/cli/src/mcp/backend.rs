//! The shared table for async code: opened on first use, and called in the order of the requests.

use std::{path::PathBuf, sync::Arc, time::Duration};

use presence_host::{
    __private::{Proxy, outage::outlast, proxy},
    Dialect, Options, Presence, Result, Watcher,
};
use tokio::sync::Mutex;

use crate::{dialects::Dialects, mirroring, runtime::blocking, term::output::warn_of_outage};

pub struct Backend {
    options: Options,
    /// The table's folder, if it can be found.
    folder: Option<PathBuf>,
    pub dialects: Dialects,
    /// Empty until the store opens, so that a bad one is explained in answers and may be mended.
    /// The lock is fair.
    opened: Arc<Mutex<Option<(Presence, Proxy)>>>,
}

impl Backend {
    pub fn new(options: Options, folder: Option<PathBuf>, dialects: Dialects) -> Self {
        Self { options: options.dialect(dialects.usual), folder, dialects, opened: Arc::default() }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialects.usual
    }

    pub async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Presence, &mut Proxy) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (mut slot, options) = (self.opened.clone().lock_owned().await, self.options.clone());
        let open = || Presence::open(options).and_then(|it| Ok((it.clone(), proxy(&it, "mcp")?)));
        let folder = self.folder.clone();
        // The lock comes back with the result, so that answers keep their order too.
        let (result, _slot) = blocking(move || {
            let opened = slot.take().map_or_else(open, Ok).map(|opened| slot.insert(opened));
            let result = opened.and_then(|(table, proxy)| call(table, proxy));
            folder.as_deref().inspect(|folder| mirroring::ensure(folder));
            Ok((result, slot))
        })
        .await?;
        result
    }

    /// The changes from now on.
    pub async fn changes(&self) -> Result<Changes> {
        let watcher = self.call(|table, _| table.watch(Some(&table.cursor()?)));
        Ok(Changes(Arc::new(watcher.await?)))
    }

    /// Ends our own session. Should that fail, its tie to this process still ends it.
    pub async fn leave(&self) {
        let mut slot = self.opened.clone().lock_owned().await;
        let _ = blocking(move || slot.as_mut().map_or(Ok(None), |(_, own)| own.end_own())).await;
    }
}

/// A watcher that async code can wait on. Dropping it frees the thread that waits.
pub struct Changes(Arc<Watcher>);

impl Changes {
    pub async fn next(&self) -> Result<()> {
        let watcher = self.0.clone();
        blocking(move || {
            let next = || watcher.next_timeout(Duration::from_secs(3_600));
            while outlast(next, warn_of_outage)?.is_none() {}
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

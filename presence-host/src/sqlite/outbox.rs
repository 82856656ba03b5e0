//! Reports from a sandbox in which the store is read-only. They wait where the sandbox does let a
//! command write, for the session's next hook, which runs outside it.

use std::path::Path;

use presence_core::{__private::hex, Report, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::inbox::Inbox;
use crate::sys::{SHARED_TEMP, create_private_folder, privacy};

/// How many reports one hook takes.
const STRIDE: usize = 64;

/// One session's.
pub(crate) struct Outbox(Inbox);

impl Outbox {
    /// A sandbox and a hook need not agree on `TMPDIR`, so the place is fixed.
    pub fn of(store: &Path, key: &str) -> Option<Self> {
        let hash = Sha256::new().chain_update(store.as_os_str().as_encoded_bytes());
        let hash = hash.chain_update([0]).chain_update(key).finalize();
        let name = hex(&hash[..16]);
        Some(Self(Inbox(Path::new(SHARED_TEMP?).join(format!("presence-{name}")))))
    }

    /// False if this sandbox does not allow that either.
    pub fn post(&self, report: &Report) -> bool {
        create_private_folder(&self.0.0).is_ok() && self.is_private() && self.0.post(report).is_ok()
    }

    /// Gives each report to `apply`, oldest first. One that it fails for stays.
    pub fn empty(&self, mut apply: impl FnMut(&Value) -> Result<()>) -> Result<()> {
        if !self.is_private() {
            return Ok(());
        }
        for name in self.0.queue().unwrap_or_default().into_iter().take(STRIDE) {
            if let Ok(Ok(report)) = self.0.open(&name) {
                apply(&report)?;
            }
            self.0.discard(&[name]);
        }
        self.0.close();
        Ok(())
    }

    /// Anyone can make a name there.
    fn is_private(&self) -> bool {
        let found = self.0.0.symlink_metadata().ok().filter(|it| it.is_dir());
        found.is_some_and(|it| privacy(&self.0.0, &it).is_ok_and(|it| it.is_ours && !it.is_exposed))
    }
}

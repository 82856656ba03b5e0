//! The shared store as the rest of the crate sees it.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use presence_core::{
    __private::{
        Secret,
        store::{Access, Letter, Patience, Store, Txn},
    },
    Result, Timestamp,
};

pub(crate) use super::runner::POLL_WAIT;
use super::{
    codec::select_rows,
    facts::Facts,
    folder::Folder,
    inbox::Envelope,
    lock,
    notes::Worker,
    runner::{HOOK_WAIT, Runner},
    secret,
    trouble::Trouble,
};
use crate::{
    options::Options,
    signal::Bell,
    sys::fork::{Gate, Gated},
};

/// How many unreadable rows one transaction sets aside.
const SET_ASIDE_STRIDE: usize = 64;

pub(crate) struct SharedStore {
    pub folder: Arc<Folder>,
    runner: Runner,
    bell: Arc<Bell>,
    /// The notes that could not be written to the folder.
    unwritten: Gated<Vec<(Worker, String, Instant)>>,
}

impl SharedStore {
    pub fn new(folder: PathBuf, options: &Options, bell: Arc<Bell>) -> Self {
        let folder = Arc::new(Folder { may_create: options.may_create, ..Folder::new(folder) });
        let runner = Runner::new(Arc::clone(&folder), options, Arc::clone(&bell));
        Self { folder, runner, bell, unwritten: Gated::default() }
    }

    pub fn disconnect(&self) {
        self.runner.disconnect();
    }

    pub fn facts(&self, now: Timestamp) -> Result<Facts> {
        self.runner
            .run(now, Access::Read, Patience::Full, &mut |txn| Facts::read(txn))
            .map(|it| it.0)
    }

    /// The table's secret, with no wait for the lock.
    pub fn secret(&self) -> Result<Secret> {
        let _gate = Gate::enter();
        let secret = self.folder.prepare().and_then(|()| secret::without_lock(&self.folder));
        secret.map_err(|trouble| trouble.into_error(&self.folder.path))
    }

    /// Leaves a letter for the next holder of the lock, and wakes watchers to be that holder.
    pub fn post(&self, letter: Letter) -> Result<()> {
        let envelope = Envelope { reporter: self.runner.client.reporter.clone(), letter };
        let posted = self.folder.prepare().and_then(|()| self.folder.inbox.post(&envelope));
        posted.map_err(|trouble| trouble.into_error(&self.folder.path))?;
        self.rang(self.folder.tap());
        Ok(())
    }

    /// Keeps a failure that has no caller to go to, for `status`.
    pub fn note(&self, worker: Worker, message: &str) {
        if matches!(self.folder.require(), Err(Trouble::Missing)) {
            return;
        }
        let unwritten = self.folder.note(worker, message).is_err();
        self.unwritten.with(|notes| {
            notes.retain(|note| note.0 != worker);
            notes.extend(unwritten.then(|| (worker, message.to_owned(), Instant::now())));
        });
    }

    /// The last such failure, and its age.
    pub fn last_note(&self, worker: Worker) -> Option<(String, Duration)> {
        let unwritten =
            self.unwritten.with(|notes| notes.iter().find(|it| it.0 == worker).cloned());
        unwritten
            .map(|(_, text, at)| (text, at.elapsed()))
            .or_else(|| self.folder.read_note(worker))
    }

    /// Who holds the lock, as far as the system tells.
    pub fn holders(&self) -> Vec<String> {
        lock::holders(&self.folder)
    }

    fn rang(&self, result: std::io::Result<()>) {
        if let Err(error) = result {
            self.note(Worker::Doorbell, &error.to_string());
        }
        self.bell.ring();
    }

    /// The read that met these rows has left them out, so this may fail and be tried again later.
    fn set_aside(&self, now: Timestamp, ids: &[i64]) -> Result<()> {
        for ids in ids.chunks(SET_ASIDE_STRIDE) {
            self.runner.run(now, Access::Write, Patience::AtMost(HOOK_WAIT), &mut |txn| {
                ids.iter().try_for_each(|id| {
                    txn.select_rows(select_rows!("WHERE id = ?"), [id], 1).map(drop)
                })
            })?;
            self.ring();
        }
        Ok(())
    }
}

impl Store for SharedStore {
    fn transact(
        &self,
        now: Timestamp,
        access: Access,
        patience: Patience,
        work: &mut dyn FnMut(&mut dyn Txn) -> Result<()>,
    ) -> Result<()> {
        let ((), unreadable) = self.runner.run(now, access, patience, &mut |txn| {
            work(txn).map_err(|error| txn.trouble.take().unwrap_or(Trouble::Other(error)))
        })?;
        let _ = self.set_aside(now, &unreadable);
        Ok(())
    }

    fn ring(&self) {
        self.rang(self.folder.ring());
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn stamp(&self) -> Option<u64> {
        self.runner.stamp()
    }
}

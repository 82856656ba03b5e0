//! What a `Presence` shares with its watchers and sessions: a table over one of the two stores.

use std::{sync::Arc, time::Duration};

use presence_core::{
    __private::{
        self as core, Engine, MemoryStore, closed, invalid_argument,
        store::{Access, Patience, Store},
    },
    Code, Dialect, Environment, Result, Table, Timestamp,
};

use crate::{
    evidence::Seen,
    options::Options,
    private_store::PrivateStore,
    signal::Bell,
    sqlite::{folder::store_folder, library, store::SharedStore},
    sys::fork::guard_forks,
};

pub(crate) struct Handle {
    table: Table,
    pub shared: Option<Arc<SharedStore>>,
    pub bell: Arc<Bell>,
    pub clock_is_injected: bool,
    pub reads_evidence: bool,
    pub seen: Arc<Seen>,
}

impl Handle {
    pub fn private(options: Options) -> Result<Self> {
        if options.store.is_some() || !options.may_create {
            let name = if options.may_create { "store" } else { "create" };
            return Err(invalid_argument(name, "is for the shared table: use open"));
        }
        let bell = Arc::<Bell>::default();
        let memory = MemoryStore::new(&options.machine)?;
        Self::over(Arc::new(PrivateStore { memory, bell: Arc::clone(&bell) }), None, bell, options)
    }

    pub fn shared(options: Options) -> Result<Self> {
        let machine = &options.machine;
        if options.store.is_none() && (machine.clock.is_some() || machine.mint.is_some()) {
            let name = if machine.clock.is_some() { "clock" } else { "mint" };
            let problem = "needs an explicit store, so that it cannot disturb the user's own table";
            return Err(invalid_argument(name, problem));
        }
        library::check()?;
        let (folder, now) = (store_folder(options.store.as_deref())?, machine.now()?);
        let bell = Arc::<Bell>::default();
        let store = Arc::new(SharedStore::new(folder, &options, Arc::clone(&bell)));
        let is_lazy = options.is_lazy;
        let handle = Self::over(store.clone(), Some(store.clone()), bell, options)?;
        if is_lazy {
            return Ok(handle);
        }
        // If someone holds the lock, the first call makes these checks instead.
        match store.transact(now, Access::Read, Patience::AtMost(Duration::ZERO), &mut |_| Ok(())) {
            Err(error) if error.code() != Code::StoreBusy => Err(error),
            _ => Ok(handle),
        }
    }

    fn over(
        store: Arc<dyn Store>,
        shared: Option<Arc<SharedStore>>,
        bell: Arc<Bell>,
        options: Options,
    ) -> Result<Self> {
        guard_forks();
        let clock_is_injected = options.machine.clock.is_some();
        let (reads_evidence, seen) =
            (!options.machine.ignores_evidence, Arc::clone(&options.machine.seen));
        let table = core::table(Engine::new(options.config, options.machine, store)?);
        Ok(Self { table, shared, bell, clock_is_injected, reads_evidence, seen })
    }

    /// The table, unless it has been closed.
    pub fn table(&self) -> Result<&Table> {
        if self.bell.is_closed() { Err(closed("table")) } else { Ok(&self.table) }
    }

    pub fn engine(&self) -> Result<&Engine> {
        self.table().map(core::engine)
    }

    pub fn now(&self) -> Result<Timestamp> {
        self.engine()?.now()
    }

    pub fn dialect(&self) -> Dialect {
        core::engine(&self.table).config().dialect
    }

    pub fn close(&self) {
        self.bell.close();
        if let Some(store) = &self.shared {
            store.disconnect();
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.bell.close();
    }
}

//! The store of a private table: the core's, made safe to fork and to watch.

use std::sync::Arc;

use presence_core::{
    __private::{
        MemoryStore,
        store::{Access, Patience, Store, Txn},
    },
    Result, Timestamp,
};

use crate::{signal::Bell, sys::fork::Gate};

pub(crate) struct PrivateStore {
    pub memory: MemoryStore,
    pub bell: Arc<Bell>,
}

impl Store for PrivateStore {
    fn transact(
        &self,
        now: Timestamp,
        access: Access,
        patience: Patience,
        work: &mut dyn FnMut(&mut dyn Txn) -> Result<()>,
    ) -> Result<()> {
        let _gate = Gate::enter();
        self.memory.transact(now, access, patience, work)
    }

    fn ring(&self) {
        self.bell.ring();
    }
}

//! The table as it is, or redacted.

use std::sync::Arc;

use presence_host::{Dialect, Presence, Record, Result, Snapshot, Watcher};

use crate::{board::Board, common::StoreArg};

#[derive(clap::Args)]
pub struct ViewArgs {
    /// Hide local paths and remotes, for a screen share or a phone
    #[arg(long, display_order = 900)]
    redact: bool,
    #[command(flatten)]
    store: StoreArg,
}

impl ViewArgs {
    pub fn open(&self, dialect: Dialect) -> Result<View> {
        Ok(View { table: self.store.open(dialect)?, redact: self.redact })
    }
}

pub struct View {
    pub table: Presence,
    redact: bool,
}

impl View {
    pub fn snapshot(&self) -> Result<Snapshot> {
        if self.redact { self.table.redacted().snapshot() } else { self.table.snapshot() }
    }

    pub fn board(&self) -> Result<Board> {
        let entries =
            if self.redact { self.table.redacted().entries() } else { self.table.entries() };
        Ok(Board::new(entries?, self.table.now()?))
    }

    pub fn get(&self, session: &str) -> Result<Option<Arc<Record>>> {
        if self.redact { self.table.redacted().get(session) } else { self.table.get(session) }
    }

    pub fn watch(&self, cursor: Option<&str>) -> Result<Watcher> {
        if self.redact { self.table.redacted().watch(cursor) } else { self.table.watch(cursor) }
    }
}

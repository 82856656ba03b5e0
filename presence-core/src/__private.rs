//! What our other crates need of this one. It is no part of the API, and changes in any release.

use crate::{Agent, Checkout, Discovery, Harness, Repository, Table};
pub use crate::{
    body::{json, validate::validate_update},
    contract::{
        error::{closed, invalid_argument, not_found},
        names::Named,
        record_text::write_record,
        refs,
        text::{is_blank, one_line, one_of},
    },
    rules::{
        alerts::{Alert, Settling},
        attention,
        edit::{Current, Edit, Finding, GUEST, Secret, Sender, guest_of},
        own_row,
        patch::{Keep, Patch},
        prune,
        redact::Redactor,
        retention,
        wait::Awaited,
    },
    store::{memory::MemoryStore, traits as store},
    table::{
        config::Surroundings,
        engine::Engine,
        journal::{Batch, Fetch, Recall},
    },
};

/// The table that runs on `engine`.
pub fn table(engine: Engine) -> Table {
    Table(engine)
}

/// The engine behind a table.
pub fn engine(table: &Table) -> &Engine {
    &table.0
}

/// What a folder has told.
pub fn discovery(
    harness: Harness,
    agent: Agent,
    repository: Repository,
    checkout: Checkout,
    commit: Option<String>,
) -> Discovery {
    Discovery { harness, agent, repository, checkout, commit }
}

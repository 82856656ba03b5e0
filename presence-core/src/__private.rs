//! What our other crates need of this one. It is no part of the API, and changes in any release.

use crate::{Agent, Checkout, Discovery, Harness, Repository, Table, Terminal, TerminalProgram};
pub use crate::{
    body::{json, validate::validate_update},
    contract::{
        error::{closed, invalid_argument, not_found},
        names::Named,
        record_text::write_record,
        refs,
        text::{hex, is_blank, one_line, one_of},
    },
    rules::{
        alerts::Settling,
        attention,
        edit::{Current, Edit, Finding, GUEST, Secret, Sender, guest_of},
        history::{Basis, Ending, Exit, GRACE},
        label::{Description, Label, Naming},
        own_row,
        patch::{Keep, Patch},
        prune,
        redact::{Redactor, Sight},
        remote,
        report::check_key,
        retention,
        timing::Timing,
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

/// A terminal, and perhaps the program, socket and pane by which to reach it.
pub fn terminal(
    tty: Option<String>,
    pane: Option<(TerminalProgram, Option<String>, String)>,
) -> Terminal {
    let (program, socket, pane) =
        pane.map_or((None, None, None), |it| (Some(it.0), it.1, Some(it.2)));
    Terminal { tty, program, socket, pane }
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

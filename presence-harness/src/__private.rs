//! What our other crates need of this one. It changes in any release.

pub use crate::{
    adapter::{Adapter, Program, Settings},
    decide::{Whereabouts, beside_dialogs, decide},
    evidence::{
        clues::Clues,
        examine::{examine, troubles},
        tail::{TAIL_BYTES, Tail},
        verdict::{Question, Reading, Trouble, Verdict},
        world::{Process, World},
    },
    harnesses::{ADAPTERS, find, names, real_name},
    hook::{Hook, sender},
    naming::{Names, is_sandboxed, may_be_sandbox, sandbox_advice},
    owner::{Command, only_row_of},
    payload::{Collector, Payload},
    sealed::{decide_sealed, seal},
    state::is_hooked,
    switches::{Cost, Handler, Machine, Problem, Setup},
    version::{Strictness, Version},
};

//! What our other crates need of this one. It changes in any release.

pub use crate::{
    adapter::{Adapter, Program, Settings},
    decide::{Whereabouts, decide},
    evidence::{
        clues::Clues,
        examine::{examine, troubles},
        tail::{TAIL_BYTES, Tail},
        verdict::{Question, Reading, Trouble, Verdict},
        world::{Process, World},
    },
    harnesses::{ADAPTERS, find, names, real_name},
    hook::{Hook, sender},
    owner::{Command, only_row_of},
    payload::{Collector, Payload},
    sealed::{decide_sealed, seal},
    version::{Strictness, Version},
};

//! What our other crates need of this one. It changes in any release.

pub use crate::{
    adapter::{Adapter, Program},
    clues::Clues,
    decide::{Whereabouts, beside_dialogs, decide},
    describe::describe,
    examine::{examine, troubles},
    harnesses::{ADAPTERS, find, names},
    hook::{Hook, sender},
    introduce::{NAME_VARIABLE, Subject, introduce, name_here},
    naming::{Names, is_sandboxed, may_be_sandbox, sandbox_advice},
    payload::{Collector, Payload},
    plugin::{Plugin, Wiring},
    reading::{
        tail::{Question, TAIL_BYTES, Tail},
        verdict::{Reading, Trouble, Verdict},
    },
    sealed::{decide_sealed, seal},
    settings::{Form, Hooks, Settings, WindowsShell},
    state::{is_hooked, only_row_of},
    switches::{Cost, Handler, Machine, Problem, Setup},
    version::{Strictness, Version},
    world::{Command, Process, World},
};

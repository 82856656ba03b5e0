//! What our other crates need of this one. It changes in any release.

pub use crate::{
    adapter::{Adapter, Program, Settings},
    decide::{Whereabouts, decide},
    harnesses::{ADAPTERS, find, names, real_name},
    hook::{Hook, sender},
    naming::{Names, sandbox_advice},
    owner::{Ancestor, harness_pid},
    payload::{Collector, Payload},
    sealed::{decide_sealed, seal},
    switches::{Cost, Handler, Machine, Problem, Setup},
    version::{Strictness, Version},
};

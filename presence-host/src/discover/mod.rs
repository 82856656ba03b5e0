//! Reading a checkout from its files: for a report (`checkout`), and to compare with one (`drift`).

pub mod checkout;
pub mod config_syntax;
mod config_values;
pub mod drift;
mod files;
mod git_program;
mod head;
pub mod layout;
mod other_systems;
pub mod reference;
pub mod remote;
pub mod roster;
pub mod wildcards;

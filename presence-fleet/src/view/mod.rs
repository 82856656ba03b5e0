//! The merged view. `remotes` starts the sources. They tell the `hub`, which keeps a `merge` of
//! each `machine`. `changes`, `alerts` and `wait` join what it hears with the local table's own.

pub mod alerts;
pub mod changes;
mod hub;
mod machine;
mod merge;
pub mod remotes;
#[cfg(test)]
mod tests;
pub mod wait;

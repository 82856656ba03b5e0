//! Discovery and drift on real git repositories.
#![cfg(unix)]

mod drift;
mod heads;
mod layouts;
mod odd;
mod remotes;
mod roster;
mod scratch;

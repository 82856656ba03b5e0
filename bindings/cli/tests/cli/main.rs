//! Tests of the built `presence` binary.
#![cfg(unix)]

mod support;

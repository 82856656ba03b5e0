//! The `presence` command.
fn main() {}

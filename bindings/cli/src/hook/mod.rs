//! `presence hook`.

/// Takes the arguments after `hook`. The process exits 0 when this returns.
pub fn main(_args: Vec<std::ffi::OsString>) {}

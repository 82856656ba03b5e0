//! The terms in which a harness's own file is read: a `tail` goes in, and a `verdict` comes out.

pub mod tail;
pub mod verdict;

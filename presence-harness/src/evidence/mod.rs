//! What a harness's own files and processes say that its hooks leave out.
//!
//! A hook leaves `clues` in its row's `trail`. Any reader follows them through the `world` that the
//! host provides. The harness's file turns the `tail` of a log into a `verdict`, and `examine` weighs
//! that against the row.

pub mod clues;
pub mod examine;
pub mod tail;
pub mod trail;
pub mod verdict;
pub mod world;

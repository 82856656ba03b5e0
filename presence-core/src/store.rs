//! x
/// x
pub type Key = String;

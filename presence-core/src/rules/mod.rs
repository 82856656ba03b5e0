//! Every decision about sessions, as pure functions. One that depends on the time is given `now`.

pub mod ageing;
pub mod alerts;
pub mod attention;
pub mod edit;
pub mod history;
pub mod label;
pub mod own_row;
pub mod patch;
mod path_text;
pub mod prune;
pub mod redact;
pub mod remote;
pub mod report;
pub mod retention;
pub mod timing;
pub mod wait;

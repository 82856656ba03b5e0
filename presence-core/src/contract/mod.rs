//! The documents, and the names, times, refs and errors that they are made of.

pub mod companions;
pub mod documents;
pub mod error;
pub mod limits;
pub mod names;
pub mod record_text;
pub mod refs;
pub mod text;
pub mod timestamp;
pub mod update;

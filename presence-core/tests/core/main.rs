//! Tests of the core, through its public calls.

mod bodies;
mod conformance;
mod diagnose;
mod generate;
mod json_text;
mod messages;
mod refs;
mod schema;
mod support;
mod timestamp;
mod validator;

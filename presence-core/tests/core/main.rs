//! Tests of the core, through its own calls.

mod ageing;
mod alerts;
mod attention;
mod bodies;
mod conformance;
mod diagnose;
mod edits;
mod generate;
mod journal;
mod json_text;
mod messages;
mod model;
mod processes;
mod pruning;
mod redaction;
mod refs;
mod schema;
mod support;
mod table;
mod timestamp;
mod validator;
mod waiting;
mod world;

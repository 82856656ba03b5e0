//! `presence hook`, fed as a harness feeds it.

mod harm;
mod mapping;
#[cfg(unix)]
mod processes;
#[cfg(windows)]
mod windows;

use std::path::Path;

use presence_host::{Entry, Status};
use serde_json::{Value, json};

use crate::support::{Scratch, run};

/// Runs `presence hook ARGS`, which must exit 0 with nothing on stderr; gives its stdout.
#[track_caller]
fn feed(scratch: &Scratch, args: &[&str], input: &[u8]) -> String {
    let ran = run(scratch.command(&["hook"]).args(args), input);
    assert_eq!(ran.stderr, "");
    ran.ok()
}

/// The last failure, as `presence status` would show it.
fn failure(scratch: &Scratch) -> String {
    let warnings = scratch.table().status().unwrap().warnings;
    warnings.into_iter().filter(|it| it.code == "hook_failed").map(|it| it.message).collect()
}

fn entries(scratch: &Scratch) -> Vec<Entry> {
    scratch.table().entries().unwrap()
}

fn entry(scratch: &Scratch, key: &str) -> Option<Entry> {
    entries(scratch).into_iter().find(|entry| entry.key.as_deref() == Some(key))
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

fn in_subagent(id: &str, fields: Value) -> Value {
    merged(fields, json!({"agent_id": id, "agent_type": "Explore"}))
}

/// One session of a harness with Claude Code's payloads.
#[derive(Clone, Copy)]
struct Agent<'a> {
    scratch: &'a Scratch,
    harness: &'a str,
    id: &'a str,
    cwd: &'a Path,
}

impl<'a> Agent<'a> {
    fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, harness: "claude-code", id: "a", cwd: &scratch.repo }
    }

    fn payload(&self, event: &str, fields: Value) -> String {
        let base = json!({"session_id": self.id, "cwd": self.cwd, "hook_event_name": event});
        merged(base, fields).to_string()
    }

    #[track_caller]
    fn send(&self, event: &str, fields: Value) -> &Self {
        assert_eq!(feed(self.scratch, &[self.harness], self.payload(event, fields).as_bytes()), "");
        self
    }

    #[track_caller]
    fn on(&self, event: &str) -> &Self {
        self.send(event, json!({}))
    }

    fn entry(&self) -> Option<Entry> {
        entry(self.scratch, &format!("{}:{}", self.harness, self.id))
    }

    #[track_caller]
    fn is(&self, status: Status, actions: &[&str]) -> &Self {
        let record = self.entry().expect("the session is in the table").record;
        let open: Vec<_> = record.needs.iter().map(|need| need.action.as_str()).collect();
        assert_eq!((record.status, &open[..]), (status, actions));
        self
    }
}

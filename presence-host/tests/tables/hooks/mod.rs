//! `Presence::hook`. The command's tests cover what only a hook's own process can show.

mod calls;
mod endings;
mod evidence;
mod guests;
mod inbox;
mod life;
mod needs;
mod plugins;
mod senders;

use std::{path::Path, sync::Arc};

use presence_host::{Entry, HookOptions, Presence, Record, Result, Status};
use serde_json::{Value, json};

use crate::support::Rig;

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
struct Hooked<'a> {
    table: &'a Presence,
    harness: &'a str,
    id: &'a str,
    cwd: &'a Path,
    pid: u32,
    transcript: Option<&'a Path>,
}

impl<'a> Hooked<'a> {
    fn new(rig: &'a Rig) -> Self {
        // Without a pid it would look for a harness above whatever runs these tests.
        let (cwd, pid) = (rig.scratch.path(), std::process::id());
        Self { table: &rig.table, harness: "claude-code", id: "a", cwd, pid, transcript: None }
    }

    fn payload(&self, event: &str, fields: Value) -> String {
        let base = json!({"session_id": self.id, "cwd": self.cwd, "hook_event_name": event,
            "transcript_path": self.transcript});
        merged(base, fields).to_string()
    }

    fn feed(&self, payload: &str) -> Result<Option<Arc<Record>>> {
        self.table.hook(self.harness, payload, HookOptions::new().pid(self.pid))
    }

    #[track_caller]
    fn send(&self, event: &str, fields: Value) -> &Self {
        self.feed(&self.payload(event, fields)).unwrap();
        self
    }

    #[track_caller]
    fn on(&self, event: &str) -> &Self {
        self.send(event, json!({}))
    }

    fn entry(&self) -> Option<Entry> {
        let key = Some(format!("{}:{}", self.harness, self.id));
        self.table.entries().unwrap().into_iter().find(|entry| entry.key == key)
    }

    #[track_caller]
    fn is(&self, status: Status, actions: &[&str]) -> &Self {
        let record = self.entry().expect("the session is in the table").record;
        let open: Vec<_> = record.needs.iter().map(|need| need.action.as_str()).collect();
        assert_eq!((record.status, &open[..]), (status, actions));
        self
    }
}

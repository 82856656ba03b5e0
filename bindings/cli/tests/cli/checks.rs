//! Sample bodies, old sessions and schema checks, for the tests of the main commands.

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use jsonschema::{Retrieve, Uri};
use presence_host::{Options, Presence};
use serde_json::{Value, json};

use crate::{
    support::{Running, Scratch, project},
    system::IDLE,
};

/// A valid report of a made-up checkout.
pub fn body(checkout: impl AsRef<Path>, status: &str) -> Value {
    let path = checkout.as_ref();
    json!({
        "status": status,
        "harness": "codex",
        "agent": {
            "ref": null, "slug": null, "name": null, "origin": null,
            "definition_revision": null, "aliases": [],
        },
        "repository": {"root": path, "name": path.file_name().unwrap().to_str(), "remote": null},
        "checkout": {"path": path, "branch": "main", "linked_worktree": false},
    })
}

/// The same, waiting with these needs.
pub fn needing(checkout: impl AsRef<Path>, actions: &[&str]) -> Value {
    let mut body = body(checkout, "waiting");
    body["needs_you"] = actions.iter().map(|a| json!({"action": a, "reason": null})).collect();
    body
}

impl Scratch {
    /// The table as a reporter saw it some minutes ago.
    pub fn table_ago(&self, minutes: i64) -> Presence {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64;
        let options = Options::new().store(&self.store).clock(move || now - minutes * 60_000);
        Presence::open(options).unwrap()
    }

    /// Runs `presence report ARGS`, which must succeed; gives the record.
    #[track_caller]
    pub fn reported(&self, args: &[&str]) -> Value {
        self.json(&[&["report", "--json"], args].concat())["record"].take()
    }

    /// The records that `ls --json` gives.
    #[track_caller]
    pub fn listed(&self) -> Vec<Value> {
        self.json(&["ls", "--json"])["sessions"].as_array().unwrap().clone()
    }

    /// A process that lives until it is dropped.
    pub fn idle_process(&self) -> Running {
        Running::start(self.program(IDLE[0]).args(&IDLE[1..]))
    }
}

struct Folder(PathBuf);

impl Retrieve for Folder {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        let name = uri.path().as_str().trim_start_matches('/');
        Ok(serde_json::from_slice(&fs::read(self.0.join(name))?)?)
    }
}

/// Checks a document against a schema such as `pruning`, `v1.23/alert` or `presence#/$defs/end`.
/// A top-level field that the schema does not describe is a fault too.
#[track_caller]
pub fn conforms(document: &Value, schema: &str) {
    let (path, fragment) = schema.split_once('#').unwrap_or((schema, ""));
    let (folder, name) = path.split_once('/').unwrap_or(("", path));
    let reference = format!("schemas:/{name}.schema.json#{fragment}");
    let validator = jsonschema::options()
        .with_retriever(Folder(project("schemas").join(folder)))
        .build(&json!({"$ref": reference, "unevaluatedProperties": false}))
        .unwrap();
    if let Err(error) = validator.validate(document) {
        panic!("{error} at {} in {document}", error.instance_path());
    }
}

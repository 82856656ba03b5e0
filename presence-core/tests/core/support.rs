//! What many tests share.

use std::fmt::Debug;

use presence_core::{Code, Dialect, Report, Result, Timestamp, validate_report};
use serde::Serialize;
use serde_json::{Value, json};

/// The smallest valid report.
pub fn body(path: &str) -> Value {
    json!({
        "status": "working",
        "harness": "codex",
        "agent": {
            "ref": null, "slug": null, "name": null, "origin": null,
            "definition_revision": null, "aliases": [],
        },
        "repository": { "root": "/srv/oak", "name": "oak", "remote": null },
        "checkout": { "path": path, "branch": null, "linked_worktree": false },
    })
}

/// `body` with some top-level keys replaced.
pub fn with(mut body: Value, changes: Value) -> Value {
    body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    body
}

/// The text of a valid report, followed by these raw members.
pub fn text_with(members: &str) -> String {
    format!("{},{members}}}", body("/srv/oak").to_string().strip_suffix('}').unwrap())
}

pub fn validate(body: impl presence_core::Body) -> Result<Report> {
    validate_report(body, Dialect::V1_18)
}

pub fn value(document: impl Serialize) -> Value {
    serde_json::to_value(document).unwrap()
}

pub fn at(millis: i64) -> Timestamp {
    Timestamp::from_millis(millis).unwrap()
}

#[track_caller]
pub fn assert_refused(result: Result<impl Debug>, code: Code, field: Option<&str>) {
    let error = result.unwrap_err();
    assert_eq!((error.code(), error.field()), (code, field), "{error}");
}

#[track_caller]
pub fn assert_says(result: Result<impl Debug>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.message().contains(words), "{error:?} should say {words:?}");
}

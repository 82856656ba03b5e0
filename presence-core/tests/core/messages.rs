//! What an error tells the person who reads it.

use presence_core::{
    __private::invalid_argument, Code, Dialect, Error, Harness, Status, validate_report,
};
use serde_json::json;

use crate::{
    schema::Schema,
    support::{assert_refused, assert_says, body, validate, value, with},
};

fn message(changes: serde_json::Value) -> String {
    validate(with(body("/a"), changes)).unwrap_err().to_string()
}

#[test]
fn a_message_names_the_field_and_what_was_expected() {
    assert_eq!(message(json!({ "task": 1 })), "task must be a string, not a number");
    assert_eq!(message(json!({ "agent": [] })), "agent must be an object, not an array");
    assert_eq!(message(json!({ "checkout": {} })), "checkout.path is required");
    assert_eq!(
        message(json!({ "needs_you": vec![0; 21] })),
        "needs_you has 21 entries; at most 20 are allowed"
    );
    assert_says(validate("null"), "the body must be an object, not null");
    assert!(message(json!({ "status": "done" })).contains("/v0/sessions/end"));
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    for (key, meant) in [
        ("needsYou", Some("needs_you")),
        ("required_actions", Some("needs_you")),
        ("needs", Some("needs_you")),
        ("Task", Some("task")),
        ("tsak", Some("task")),
        ("mesage", Some("message")),
        ("msage", None),
        (&format!("task{}", "_".repeat(60)), Some("task")),
        (&format!("task{}", "_".repeat(61)), None),
    ] {
        let hint = meant.map(|name| format!("; did you mean \"{name}\"?")).unwrap_or_default();
        assert_eq!(message(json!({ key: 0 })), format!("\"{key}\" is not a known field{hint}"));
    }
    let old = with(body("/a"), json!({ "needs_you": [] }));
    assert_says(validate_report(old, Dialect::V1_23), "did you mean \"required_actions\"?");
    assert_eq!(
        message(json!({ "status": "Working" })),
        "status must be one of working, waiting, blocked, idle; did you mean \"working\"?"
    );
}

#[test]
fn an_unknown_key_cannot_drive_or_flood_a_terminal() {
    let key = format!("\u{1b}[2J\u{202e}\n{}", "x".repeat(10_000));
    let error = validate(with(body("/a"), json!({ &key: 0 }))).unwrap_err();
    assert_eq!(error.field(), Some(&*key));
    assert!(error.message().len() < 320);
    assert!(error.message().bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{error}");
}

#[test]
fn names_parse_exactly() {
    for harness in Harness::ALL {
        assert_eq!(harness.to_string().parse(), Ok(*harness));
    }
    assert_refused("1.23".parse::<Dialect>(), Code::InvalidArgument, Some("dialect"));
    assert_says("claude_code".parse::<Harness>(), "did you mean \"claude-code\"?");
    assert!(serde_json::from_str::<Status>("\"Idle\"").is_err());
}

#[test]
fn an_error_is_the_contracts_error_document() {
    let error = invalid_argument("pid", "must be positive");
    assert_eq!(format!("{error:?}"), "invalid_argument: pid must be positive");
    let detail =
        json!({ "code": "invalid_argument", "field": "pid", "message": "pid must be positive" });
    assert_eq!(value(&error), json!({ "error": detail }));
    Schema::contract(Dialect::V1_18, "error").check(validate("").unwrap_err());
    assert_eq!(size_of::<Error>(), size_of::<usize>());
}

//! Our validator beside the schema.

use presence_core::{Code, Dialect, validate_end, validate_report};
use serde_json::{Value, json};

use crate::{
    generate::{damage, damaged_report, for_seeds, pointers},
    schema::Schema,
    support::value,
};

/// The body as the schema must see it to give our verdict. We differ in two ways: one-line text
/// is cleaned and cut instead of refused, and a name that is then blank counts as empty.
fn with_known_differences(mut body: Value) -> Value {
    for pointer in pointers(&body) {
        let Some(Value::String(text)) = body.pointer_mut(&pointer) else { continue };
        let key = pointer.rsplit('/').next().unwrap();
        let named = matches!(key, "value" | "action") || pointer == "/repository/name";
        if named
            || matches!(key, "spell" | "task" | "message" | "slug" | "name" | "branch" | "reason")
        {
            let breaks =
                |c| matches!(c, '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}' | '\u{2029}');
            *text = text.replace(breaks, " ").chars().take(256).collect();
        }
        if named && text.chars().all(|c| " \u{a0}\u{3000}\u{feff}".contains(c)) {
            text.clear();
        }
    }
    body
}

#[test]
fn reports_get_the_schemas_verdict_but_for_the_known_differences() {
    for &dialect in Dialect::ALL {
        let schema = Schema::contract(dialect, "report");
        let mut accepted = 0;
        for_seeds(400, |rng| {
            let body = damaged_report(rng, dialect, 2);
            let verdict = validate_report(&body, dialect);
            assert_eq!(verdict, validate_report(body.to_string(), dialect));
            let cleaned = with_known_differences(body);
            assert_eq!(verdict.is_ok(), schema.accepts(&cleaned), "{verdict:?} for {cleaned}");
            match verdict {
                Ok(report) => {
                    accepted += 1;
                    assert_eq!(value(&report), cleaned);
                    assert_eq!(validate_report(&report, dialect), Ok(report));
                }
                Err(error) => assert_ne!(error.code(), Code::Internal),
            }
        });
        assert!((100..300).contains(&accepted), "{accepted} is a lopsided sample");
    }
}

#[test]
fn end_requests_get_exactly_the_schemas_verdict() {
    let schema = Schema::contract(Dialect::V1_18, "end");
    for_seeds(200, |rng| {
        let mut body = json!({ "checkout": { "path": "/a" } });
        damage(rng, &mut body);
        let wanted = schema.accepts(&body).then_some(&body);
        assert_eq!(validate_end(&body).ok().map(value).as_ref(), wanted);
    });
}

//! arcane-cli's recorded answers, key order included.

use presence_core::{BodyKind, Code, Dialect, diagnose, validate_end, validate_report};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Case {
    id: String,
    dialect: Dialect,
    op: BodyKind,
    input: Box<RawValue>,
    expect: Verdict,
}

#[derive(Deserialize)]
struct Verdict {
    value: Option<Box<RawValue>>,
    code: Option<Code>,
    field: Option<String>,
}

fn text(document: impl Serialize) -> String {
    serde_json::to_string(&document).unwrap()
}

/// The recorded text as we would escape it, with its keys in their order.
fn recorded(raw: &RawValue) -> String {
    let (mut rest, mut out) = (raw.get(), String::new());
    while let Some(quote) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<String>();
        out += &rest[..quote];
        out += &text(strings.next().unwrap().unwrap());
        rest = &rest[quote + strings.byte_offset()..];
    }
    out + rest
}

#[test]
fn every_validation_case_gets_the_recorded_verdict() {
    let lines = include_str!("../../../tests/conformance/validation.jsonl").lines();
    assert_eq!(lines.clone().count(), 422);
    for line in lines {
        let Case { id, dialect, op, input, expect } = serde_json::from_str(line).unwrap();
        let verdict = match op {
            BodyKind::Report => validate_report(input.get(), dialect).map(text),
            _ => validate_end(input.get()).map(text),
        };
        let verdict = verdict.map_err(|error| (error.code(), error.field().map(str::to_owned)));
        let wanted = match expect.value {
            Some(value) => Ok(recorded(&value)),
            None => Err((expect.code.unwrap(), expect.field)),
        };
        assert_eq!(verdict, wanted, "{id}");
        let first = diagnose(input.get(), op, dialect).into_iter().next();
        assert_eq!(first.map(|fault| (fault.code, fault.field)), wanted.err(), "{id}");
    }
}

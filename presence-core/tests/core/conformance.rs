//! arcane-cli's recorded answers, key order included.

use presence_core::{
    BodyKind, Code, Dialect, SessionEvent, Timestamp, diagnose, validate_end, validate_report,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::world::Fixture;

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

#[derive(Deserialize)]
struct Scenario {
    id: String,
    dialect: Dialect,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    at: Timestamp,
    op: String,
    input: Option<Box<RawValue>>,
    session: Option<String>,
    expect: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    result: Box<RawValue>,
    events: Box<RawValue>,
    count: usize,
}

fn run(table: &Fixture, step: &Step) -> String {
    let input = || step.input.as_ref().unwrap().get();
    match &*step.op {
        "report" => text(table.report(input(), None).unwrap()),
        "end" => {
            text(table.end(input()).inspect_err(|e| assert_eq!(e.code(), Code::NotFound)).ok())
        }
        "sweep" => text(table.sweep().unwrap()),
        "snapshot" => text(table.snapshot().unwrap().sessions),
        "get" => text(table.get(step.session.as_ref().unwrap()).unwrap()),
        op => panic!("unknown op {op}"),
    }
}

#[test]
fn every_transcript_plays_as_recorded() {
    let mut played = 0;
    for line in include_str!("../../../tests/conformance/transcripts.jsonl").lines() {
        let Scenario { id, dialect, steps } = serde_json::from_str(line).unwrap();
        let table = Fixture::with(|config| (config.dialect, config.auto_sweep) = (dialect, false));
        let mint = |n| Ok(format!("arcane:session:00000000-0000-7000-8000-{n:012x}"));
        table.world.lock().mints = (1..=steps.len()).map(mint).collect();
        for (index, step) in steps.iter().enumerate() {
            table.world.lock().now = step.at.as_millis();
            let result = run(&table, step);
            let events = table.news().into_iter().map(|change| SessionEvent {
                event: change.event,
                data: change.records()[0].clone(),
            });
            assert_eq!(
                (result, text(events.collect::<Vec<_>>()), table.health().unwrap().sessions),
                (recorded(&step.expect.result), recorded(&step.expect.events), step.expect.count),
                "{id}, step {index}",
            );
            played += 1;
        }
    }
    assert_eq!(played, 981);
}

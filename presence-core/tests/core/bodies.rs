//! Every form of a body is held to the same rules and limits.

use presence_core::{
    __private::{
        discovery,
        json::{Builder, Kind},
    },
    Code, Dialect, End, Need, Status,
    limits::MAX_BODY_BYTES,
    validate_end, validate_report,
};
use serde_json::{Value, json};

use crate::{
    schema::Schema,
    support::{assert_refused, assert_says, body, validate, value, with},
};

/// A valid report whose compact text is `size` bytes, most of them from `filler`.
fn sized(size: usize, filler: &str) -> Value {
    let make = |path: &str| with(body(path), json!({ "needs_you": [] }));
    let room = size - make("").to_string().len();
    let each = json!(filler).to_string().len() - 2;
    make(&(filler.repeat(room / each) + &"a".repeat(room % each)))
}

#[test]
fn a_body_may_be_64_kib_in_any_form() {
    for filler in ["a", "😀", "\u{1}", "\"\\\n\r\t\u{8}\u{c}\u{1f} "] {
        for size in [MAX_BODY_BYTES - 1, MAX_BODY_BYTES, MAX_BODY_BYTES + 1] {
            let body = sized(size, filler);
            let mut typed = validate(sized(1_000, filler)).unwrap();
            typed.checkout.path = body["checkout"]["path"].as_str().unwrap().into();
            let wanted = if size > 65_536 { Err(Code::TooLarge) } else { Ok(typed.clone()) };
            for verdict in [validate(body.to_string()), validate(&body), validate(&typed)] {
                assert!(verdict.map_err(|error| error.code()) == wanted, "{size} of {filler:?}");
            }
        }
    }
}

#[test]
fn values_of_every_kind_count_as_their_text() {
    let make =
        |pad: usize| json!([true, false, null, -12.5, {}, [[]], { "k": 1 }, "a".repeat(pad)]);
    let room = MAX_BODY_BYTES - make(0).to_string().len();
    assert_refused(validate(make(room)), Code::InvalidField, None);
    assert_refused(validate(make(room + 1)), Code::TooLarge, None);
    assert_says(validate(make(room + 1)), "the limit is 65536 bytes");
}

#[test]
fn a_builder_stops_as_soon_as_the_limit_is_passed() {
    let mut builder = Builder::default();
    builder.open(Kind::Array, 0).unwrap();
    let taken = (0..MAX_BODY_BYTES).take_while(|_| builder.push(Kind::Null).is_ok()).count();
    assert_eq!(taken, (MAX_BODY_BYTES - 1) / "null,".len());
}

#[test]
fn values_nest_64_levels_at_most() {
    let nested = |depth| (0..depth).fold(json!(0), |inner, _| Value::Array(vec![inner]));
    assert_refused(validate(nested(64)), Code::InvalidField, None);
    assert_says(validate(nested(65)), "nested too deeply");
}

#[test]
fn a_cycle_is_refused_but_a_shared_value_is_not() {
    let mut builder = Builder::default();
    builder.open(Kind::Array, 1).unwrap();
    for _ in 0..2 {
        builder.open(Kind::Array, 2).unwrap();
        builder.close();
    }
    assert_says(builder.open(Kind::Array, 1), "circular");
}

#[test]
fn a_builder_needs_exactly_one_whole_value() {
    for (roots, whole) in [(0, false), (1, true), (2, false)] {
        let mut builder = Builder::default();
        (0..roots).for_each(|_| builder.push(Kind::Foreign).unwrap());
        let wanted = if whole { "not a value that JSON lacks" } else { "not built whole" };
        assert_says(builder.finish().and_then(validate), wanted);
    }
}

#[test]
fn typed_bodies_are_validated_too() {
    let mut report = validate(body("/a")).unwrap();
    report.needs = Some(vec!["Approve\nit".into()]);
    let other = value(validate_report(&report, Dialect::V1_23).unwrap());
    assert_eq!(other["required_actions"], json!([{ "action": "Approve it", "reason": null }]));
    report.status = Status::Done;
    assert_refused(validate(report), Code::InvalidField, Some("status"));

    assert_eq!(validate_end(End { path: "/a".into() }).unwrap().path, "/a");
    let empty = End { path: String::new() };
    assert_refused(validate_end(empty), Code::InvalidField, Some("checkout.path"));
}

#[test]
fn a_line_splits_into_a_need_at_its_first_dash() {
    for (line, action, reason) in
        [("a — b — c", "a", Some("b — c")), ("a—b - c", "a—b - c", None), ("a — ", "a", Some(""))]
    {
        let need = Need::from(line);
        assert_eq!((&*need.action, need.reason.as_deref()), (action, reason));
    }
}

#[test]
fn a_discovery_and_a_status_make_a_report() {
    let report = validate(body("/a")).unwrap();
    let parts = report.clone();
    let commit = Some("0".repeat(40));
    let found = discovery(parts.harness, parts.agent, parts.repository, parts.checkout, commit);
    Schema::own(Dialect::V1_18, "discovery").check(&found);
    assert_eq!(found.report(Status::Working), report);
    assert_eq!(with(value(found), json!({ "status": "working" })), body("/a"));
}

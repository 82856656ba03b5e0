//! Every fault, and where it stands.

use presence_core::{
    BodyKind, Code, Dialect, Fault, diagnose, limits::MAX_BODY_BYTES, validate_report,
};
use serde_json::Value;

use crate::{
    generate::{damaged_report, for_seeds, pick},
    schema::Schema,
    support::{body, text_with},
};

fn report_faults(text: impl AsRef<[u8]>) -> Vec<Fault> {
    diagnose(text, BodyKind::Report, Dialect::V1_18)
}

fn place(fault: &Fault) -> (Code, &str, usize, usize, usize) {
    (fault.code, &fault.pointer, fault.line, fault.column, fault.offset)
}

#[test]
fn faults_are_placed_in_code_points_whatever_ends_a_line() {
    for (start, newline) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        let lines = [r#"{"😀/~": 0,"#, r#""é": 1, "checkout":"#, r#"  {"é": 2}}"#];
        let text = format!("{start}{}", lines.join(newline));
        let faults = diagnose(text, BodyKind::End, Dialect::V1_18);
        let (second, third) = (10 + newline.len(), 29 + 2 * newline.len());
        let wanted = [
            (Code::UnknownField, "/😀~1~0", 1, 2, 1),
            (Code::UnknownField, "/é", 2, 1, second),
            (Code::UnknownField, "/checkout/é", 3, 4, third + 3),
            (Code::MissingField, "/checkout/path", 3, 3, third + 2),
        ];
        assert_eq!(faults.iter().map(place).collect::<Vec<_>>(), wanted);
    }
}

#[test]
fn every_fault_is_listed_once_in_the_order_of_validation() {
    let needs = r#"[{"action":" ","reason":1},{"action":"a","reason":null},7]"#;
    let text = text_with(&format!(r#""needs_you":{needs},"task":1,"x":0,"x":0,"status":"done""#));
    let fields: Vec<_> = report_faults(text).into_iter().map(|f| f.field.unwrap()).collect();
    let wanted = ["x", "status", "task", "needs_you.0.action", "needs_you.0.reason", "needs_you.2"];
    assert_eq!(fields, wanted);
    assert_eq!(report_faults(body("/a").to_string()), []);
}

#[test]
fn text_that_cannot_be_read_has_one_fault() {
    for (text, wanted) in [
        (b"{\n\"\xff\": 1,\n}".to_vec(), (Code::InvalidJson, "", 2, 7, 8)),
        (b"[\r".to_vec(), (Code::InvalidJson, "", 2, 1, 2)),
        (b"\xff\xfe{\0".to_vec(), (Code::InvalidJson, "", 1, 1, 0)),
        (vec![b' '; MAX_BODY_BYTES + 1], (Code::TooLarge, "", 1, 1, 0)),
    ] {
        let faults = report_faults(text);
        assert_eq!(faults.iter().map(place).collect::<Vec<_>>(), [wanted]);
        assert_eq!(faults[0].field, None);
    }
}

/// Reads the text at the fault's place, and finds there what its pointer names.
fn assert_points_at_its_subject(fault: &Fault, text: &str, body: &Value) {
    let (at, _) = text.char_indices().nth(fault.offset).unwrap();
    let lines = text[..at].split('\n');
    let column = lines.clone().next_back().unwrap().chars().count() + 1;
    assert_eq!((fault.line, fault.column), (lines.count(), column));

    let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>();
    let found = values.next().unwrap().unwrap();
    let (parent, token) = fault.pointer.rsplit_once('/').unwrap_or_default();
    match fault.code {
        Code::UnknownField => assert_eq!(found, token.replace("~1", "/").replace("~0", "~")),
        Code::MissingField => assert_eq!(Some(&found), body.pointer(parent)),
        _ => assert_eq!(Some(&found), body.pointer(&fault.pointer)),
    }
}

#[test]
fn the_first_fault_is_validations_and_each_points_at_its_subject() {
    let schema = Schema::own(Dialect::V1_18, "diagnosis");
    for_seeds(300, |rng| {
        let dialect = pick(rng, Dialect::ALL);
        let body = damaged_report(rng, dialect, 5);
        let text = if rng.bool() { format!("{body:#}") } else { body.to_string() };
        let faults = diagnose(&text, BodyKind::Report, dialect);
        let error = validate_report(&text, dialect).err();
        assert_eq!(
            faults.first().map(|fault| (fault.code, fault.field.as_deref(), &*fault.message)),
            error.as_ref().map(|error| (error.code(), error.field(), error.message())),
        );
        schema.check(&faults);
        faults.iter().for_each(|fault| assert_points_at_its_subject(fault, &text, &body));
    });
}

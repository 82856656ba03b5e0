//! The JSON reader, on the edges of the text.

use presence_core::{
    __private::json::{self, Json, Kind},
    Code,
    limits::MAX_BODY_BYTES,
    validate_end,
};
use serde_json::Value;

use crate::{
    generate::{for_seeds, pick},
    support::{assert_refused, assert_says, body, text_with, validate},
};

fn task_of(literal: &str) -> String {
    validate(text_with(&format!(r#""task":"{literal}""#))).unwrap().task.unwrap().unwrap()
}

#[test]
fn escapes_are_decoded() {
    let end = validate_end(r#"{"checkout":{"p\u0061th":"\"\\\/\b\f\n\r\t\u00E9\ud83d\uDE00 z"}}"#);
    assert_eq!(end.unwrap().path, "\"\\/\u{8}\u{c}\n\r\té😀 z");
}

#[test]
fn half_an_emoji_becomes_the_replacement_character() {
    for (literal, wanted) in [
        (r"Done \ud83d", "Done \u{fffd}"),
        (r"\ude00 done", "\u{fffd} done"),
        (r"\ude00\ud83d", "\u{fffd}\u{fffd}"),
        (r"\ud83d\ud83d\ude00", "\u{fffd}😀"),
        (r"\ud83d\u0041", "\u{fffd}A"),
        (r"\ud83d\\", "\u{fffd}\\"),
        (r"\ud83d😀😀", "\u{fffd}😀😀"),
    ] {
        assert_eq!(task_of(literal), wanted);
    }
    let need = text_with(r#""needs_you":[{"action":"\ud83d","reason":null}]"#);
    assert_eq!(validate(need).unwrap().needs.unwrap()[0].action, "\u{fffd}");
}

#[test]
fn invalid_utf8_becomes_the_replacement_character() {
    let mut bytes = text_with(r#""task":"a@b""#).into_bytes();
    let at = bytes.iter().position(|&byte| byte == b'@').unwrap();
    bytes.splice(at..=at, [0xf0, 0x9f, 0x98]);
    let mut wanted = validate(body("/srv/oak")).unwrap();
    wanted.task = Some(Some("a\u{fffd}b".into()));
    assert_eq!(validate(bytes).unwrap(), wanted);
    assert_says(validate(&b"{\"\xff\":\n x}"[..]), "(line 2, column 2)");
}

#[test]
fn text_is_cut_between_characters() {
    for (before, emoji_stays) in [(254, true), (255, true), (256, false)] {
        let start = "a".repeat(before);
        let wanted = if emoji_stays { format!("{start}😀") } else { start.clone() };
        assert_eq!(task_of(&format!("{start}😀")), wanted);
        assert_eq!(task_of(&format!(r"{start}\ud83d\ude00")), wanted);
    }
    assert_eq!(task_of(&"a".repeat(257)), "a".repeat(256));
}

#[test]
fn one_byte_order_mark_is_skipped() {
    let text = body("/a").to_string();
    assert_eq!(validate(format!("\u{feff}{text}")).unwrap(), validate(&text).unwrap());
    assert_says(validate(format!("\u{feff}\u{feff}{text}")), "byte order mark");
}

#[test]
fn wide_encodings_are_named() {
    for start in ["", "\u{feff}", "\r\n"] {
        let text = format!("{start}{}", body("/a"));
        let forms: [Vec<u8>; 4] = [
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        ];
        forms.into_iter().for_each(|bytes| assert_says(validate(bytes), "UTF-16 or UTF-32"));
    }
}

#[test]
fn the_last_of_duplicate_keys_wins() {
    let report = validate(text_with(r#""task":7,"task":"last""#)).unwrap();
    assert_eq!(report.task, Some(Some("last".into())));
    assert_refused(validate(text_with(r#""task":"a","task":7"#)), Code::InvalidField, Some("task"));
    let json = Json::parse(br#"{"a":"first","a":"last","b":["a","b"]}"#, 100).unwrap();
    assert_eq!(json.root().get("a").unwrap().as_str(), Some("last"));
    assert!(json.root().get("b").unwrap().get("a").is_none());
    assert_eq!(json.root().items().count(), 0);
}

#[test]
fn unknown_keys_that_look_like_indexes_are_named_first() {
    for (keys, named) in [
        (["b", "10", "9"], "9"),
        (["b", "a", "4294967294"], "4294967294"),
        (["b", "a", "4294967295"], "b"),
        (["b", "01", "+1"], "b"),
    ] {
        let members = keys.map(|key| format!(r#""{key}":0"#)).join(",");
        assert_refused(validate(text_with(&members)), Code::UnknownField, Some(named));
    }
}

#[test]
fn a_huge_number_or_deep_nesting_is_only_a_wrong_type() {
    let deep = format!("{}{}", "[".repeat(20_000), "]".repeat(20_000));
    for value in ["1e999", "-0.0E+999", &deep] {
        let text = text_with(&format!(r#""task":{value}"#));
        assert_refused(validate(text), Code::InvalidField, Some("task"));
    }
}

#[test]
fn a_hundred_thousand_levels_need_no_stack() {
    let check = || {
        for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
            let text = format!("{}0{}", open.repeat(100_000), close.repeat(100_000));
            assert_refused(validate(&text), Code::TooLarge, None);
            assert_refused(validate(&text[..MAX_BODY_BYTES]), Code::InvalidJson, None);
            assert!(Json::parse(text.as_bytes(), usize::MAX).is_ok());
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_syntax_error_names_its_cause_and_place() {
    for (text, cause, column) in [
        ("", "it is empty", 1),
        ("  ", "it is empty", 3),
        ("[1", "it ends too early", 3),
        ("[\"ab", "it ends inside this string", 2),
        ("{// note\n}", "comments are not allowed", 2),
        ("[1] # note", "comments are not allowed", 5),
        ("[1 , ]", "trailing commas are not allowed", 4),
        (r#"{"a":1,}"#, "trailing commas are not allowed", 7),
        ("```json\n{}", "backticks, as in a Markdown code fence, are not allowed", 1),
        ("{'a':1}", "strings take double quotes, not single quotes", 2),
        ("{“a”:1}", "strings take straight double quotes, not curly ones", 2),
        ("[\u{a0}1]", "a no-break or other special space stands between values", 2),
        ("[1]\u{1a}", "a control character stands between values", 4),
        ("{a:1}", "expected a key in double quotes", 2),
        (r#"{"a" 1}"#, "expected a colon after the key", 6),
        (r#"{"é":1 "b":2}"#, "expected a comma or }", 8),
        ("[1}", "expected a comma or ]", 3),
        ("[True]", "expected a string, number, object, array, true, false or null", 2),
        ("[1.e3]", "expected a digit", 4),
        ("{} {}", "more text follows the end of the value", 4),
        ("\"a\nb\"", "a line break stands in a string; close it or write \\n", 3),
        ("\"a\tb\"", "a tab or other control character in a string must be escaped", 3),
        (r#""C:\Users""#, "unknown escape; a backslash itself is written \\\\", 4),
        (r#""\u12g4""#, "unknown escape; a backslash itself is written \\\\", 2),
    ] {
        let error = validate(text).unwrap_err();
        let wanted = format!("the body is not valid JSON: {cause} (line 1, column {column})");
        assert_eq!((error.code(), error.message()), (Code::InvalidJson, &*wanted));
    }
}

fn to_serde(value: json::Value<'_>) -> Value {
    match value.kind() {
        Kind::Null => Value::Null,
        Kind::Bool(value) => (*value).into(),
        Kind::Number(text) => text.parse().unwrap(),
        Kind::String(text) => text.as_ref().into(),
        Kind::Array => value.items().map(to_serde).collect(),
        Kind::Object => {
            value.members().map(|(key, value)| (key.as_str().unwrap(), to_serde(value))).collect()
        }
        Kind::Foreign => panic!("text holds only JSON"),
    }
}

#[test]
fn the_reader_agrees_with_serde_json_on_edited_text() {
    let sample =
        r#"{"a": [0, -12.5, 1e+2, 3E-1, true, false, null, {}, [ ]], "b\n\u00e9": {"é": ""}}"#;
    let letters: Vec<char> = "{}[]\",:\\/ \t\r\n\u{1f}-+.01eu".chars().collect();
    let mut accepted = 0;
    for_seeds(3_000, |rng| {
        let mut text: Vec<char> = sample.chars().collect();
        for _ in 0..rng.u8(1..3) {
            let at = rng.usize(..text.len());
            let insert = rng.bool().then(|| pick(rng, &letters));
            text.splice(at..at + rng.usize(..2), insert);
        }
        let text: String = text.into_iter().collect();
        let ours = Json::parse(text.as_bytes(), MAX_BODY_BYTES).map(|json| to_serde(json.root()));
        accepted += usize::from(ours.is_ok());
        assert_eq!(ours.ok(), text.parse::<Value>().ok(), "{text}");
    });
    assert!((500..2_500).contains(&accepted), "{accepted} is a lopsided sample");
}

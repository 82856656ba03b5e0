//! `validate` and `report --file`: JSON as people save it.

use std::fs;

use serde_json::{Value, json};

use crate::{
    checks::{body, conforms},
    support::{Ran, Scratch, run},
};

const TASK: &str = "Migrer le café ☕ 😀";

fn sample() -> Value {
    let mut body = body("/work/orders", "working");
    body["task"] = TASK.into();
    body
}

fn validate(scratch: &Scratch, bytes: impl AsRef<[u8]>) -> Value {
    let ran = run(&mut scratch.command(&["validate", "--json", "-"]), bytes.as_ref());
    let mut document: Value = serde_json::from_str(&ran.stdout).unwrap();
    conforms(&document, "validation");
    assert_eq!(ran.code, Some(if document["valid"] == true { 0 } else { 1 }));
    document["files"][0].take()
}

fn report(scratch: &Scratch, bytes: impl AsRef<[u8]>) -> Ran {
    run(&mut scratch.command(&["report", "--json", "--file", "-"]), bytes.as_ref())
}

/// The text in each Unicode encoding, with and without a byte order mark.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let encode = |text: String| {
        let points = || text.chars().map(u32::from);
        [
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            points().flat_map(u32::to_le_bytes).collect(),
            points().flat_map(u32::to_be_bytes).collect(),
            text.into_bytes(),
        ]
    };
    [text.to_owned(), format!("\u{feff}{text}")].into_iter().flat_map(encode).collect()
}

#[test]
fn every_encoding_and_line_ending_reads_alike() {
    let scratch = Scratch::new();
    for ending in ["\n", "\r\n", "\r"] {
        let text = format!("\n{:#}\n\n", sample()).replace('\n', ending);
        for bytes in encodings(&text) {
            let ran = report(&scratch, bytes);
            assert_eq!(ran.stderr, "");
            assert_eq!(serde_json::from_str::<Value>(&ran.ok()).unwrap()["record"]["task"], TASK);
        }
    }
}

#[test]
fn places_count_code_points_from_the_start_of_the_file() {
    let scratch = Scratch::new();
    let text =
        format!("{}\r\n\r\n  {}\r\n", sample(), sample()).replace("\"working\"", "\"Working\"");
    let places = text.match_indices("\"Working\"").zip([1, 3]).map(|((at, _), line)| {
        let before = &text[..at];
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        json!(["/status", line, column, before.chars().count()])
    });
    let places: Vec<_> = places.collect();
    for bytes in encodings(&text) {
        let file = validate(&scratch, bytes);
        let place = |f: &Value| json!([f["pointer"], f["line"], f["column"], f["offset"]]);
        assert_eq!(
            file["faults"].as_array().unwrap().iter().map(place).collect::<Vec<_>>(),
            places
        );
    }
}

#[test]
fn several_bodies_are_all_reported_or_none() {
    let scratch = Scratch::new();
    let [a, b] = ["/work/a", "/work/b"].map(|path| body(path, "idle"));
    let broken = format!("{a}\n{{\"status\": \"idle\",\n{b}\n{{}},\n");
    report(&scratch, &broken).fails(1, "<stdin>:2:");
    assert_eq!(scratch.listed().len(), 0);
    let file = validate(&scratch, &broken);
    assert_eq!(
        [&file["bodies"], &file["faults"][0]["line"], &file["faults"][1]["line"]],
        [4, 2, 4]
    );

    for text in
        [format!("{a}\n\n{b}"), format!("{a:#}\n{b:#}\n"), format!("\u{feff}{a}\u{feff}{b}")]
    {
        assert_eq!(report(&scratch, text).ok().lines().count(), 2);
        assert_eq!(scratch.listed().len(), 2);
    }
}

#[test]
fn a_bodys_path_is_kept_as_it_is_written() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.repo.join("inner")).unwrap();
    for path in [scratch.repo.join("inner"), "/work/a/".into(), r"C:\work\a".into()] {
        let reported = report(&scratch, body(&path, "idle").to_string()).ok();
        let reported: Value = serde_json::from_str(&reported).unwrap();
        assert_eq!(reported["record"]["checkout"]["path"], json!(path));
    }
}

#[test]
fn habits_that_json_lacks_are_named_by_both_commands() {
    let scratch = Scratch::new();
    let pretty = format!("{:#}", sample());
    for (text, cause) in [
        (format!("// mine\n{pretty}"), "comments"),
        (format!("{pretty} // mine"), "comments"),
        (format!("{pretty}\n# mine\n"), "comments"),
        (pretty.replace("\"status\"", "/* now */ \"status\""), "comments"),
        (pretty.replace("\n}", ",\n}"), "trailing commas"),
        (pretty.replace('"', "'"), "single quotes"),
        (pretty[..40].to_owned(), "it ends"),
        (format!("```json\n{pretty}\n```"), "Markdown"),
        (format!("[{pretty}]"), "object"),
        (" \n".to_owned(), "empty"),
        ("[".repeat(100_000), "too large"),
    ] {
        let fault = validate(&scratch, &text)["faults"][0].take();
        let message = fault["message"].as_str().unwrap();
        assert!(message.contains(cause), "{cause}: {message}");
        report(&scratch, &text)
            .fails(1, &format!(":{}:{}: {message}", fault["line"], fault["column"]));
    }
    assert_eq!(scratch.listed().len(), 0);
}

#[test]
fn an_old_encoding_is_never_misread_in_silence() {
    let scratch = Scratch::new();
    let latin1: Vec<u8> = body("/work/café", "idle").to_string().chars().map(|c| c as u8).collect();
    report(&scratch, &latin1).fails(0, "save it as UTF-8");
    assert!(validate(&scratch, &latin1)["warnings"][0].as_str().unwrap().starts_with("<stdin>:1:"));
}

#[test]
fn each_fault_is_drawn_with_a_caret() {
    let scratch = Scratch::new();
    let faulty = "{\n\t\"checkout\": {\"名前\": 1, \"path\": 7}\n}\n";
    fs::write(scratch.repo.join("bad.json"), faulty).unwrap();
    fs::write(scratch.repo.join("good.json"), r#"{"checkout": {"path": "/a"}}"#).unwrap();
    let ran = scratch.run(&["validate", "--kind", "end", "missing.json", "bad.json", "good.json"]);
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert!(lines[0].starts_with("bad.json:2:15: error[unknown_field]: "), "{}", ran.stdout);
    assert!(lines[3].starts_with("bad.json:2:32: error[invalid_field]: "), "{}", ran.stdout);
    let rest = [
        r#"   2 |  "checkout": {"名前": 1, "path": 7}"#,
        r#"     |                                  ^"#,
        "bad.json: 2 faults",
        "good.json: 1 valid end",
    ];
    assert_eq!(lines[4..], rest);
    ran.fails(1, "missing.json: cannot read it");
}

#[cfg(target_os = "linux")] // Only there does `ulimit -d` cap memory.
#[test]
fn endless_input_is_refused_under_a_memory_cap() {
    let scratch = Scratch::new();
    for (source, cause) in [
        ("cat /dev/zero", "8 MiB"),
        ("yes '{}'", "8 MiB"),
        ("yes '{}' | head -n 20000", "10000 bodies"),
    ] {
        for command in ["validate -", "report --file -"] {
            let script = format!("ulimit -d 65536; {source} | presence {command}");
            run(scratch.program("bash").args(["-c", &script]), b"").fails(1, cause);
        }
    }
    let file = validate(&scratch, "{}\n".repeat(10_000));
    assert!(file["error"].as_str().unwrap().contains("too many faults"));
}

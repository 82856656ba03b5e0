//! What an edit keeps, and what an uninstall restores.

use serde_json::{Value, json};

use super::{CLAUDE, CURSOR, GEMINI, settings, text, tree, write};
use crate::support::Scratch;

const FOREIGN: &str = r#"{
    "model": "x\u00e9\ud83d\ude00",
    "hooks": {
        "Stop": [
            {"matcher": "", "hooks": [{"type": "command", "command": "say presence hook claude-code"}]}
        ],
        "CwdChanged": []
    },
    "big": 1.50e+3
}
"#;

/// Installs twice and uninstalls; gives the text as it was while installed.
#[track_caller]
fn round_trip(scratch: &Scratch, harness: &str, file: &str, original: &str) -> String {
    write(scratch, file, original);
    let before = tree(&scratch.home);
    scratch.ok(&["hooks", "install", harness]);
    let (installed, once) = (text(scratch, file), tree(&scratch.home));
    assert!(installed.contains(&format!(" hook {harness} ")));
    assert!(scratch.ok(&["hooks", "install", harness]).contains("already installed"));
    assert_eq!(tree(&scratch.home), once);
    scratch.ok(&["hooks", "uninstall", harness]);
    assert_eq!(text(scratch, file), original, "from {installed}");
    assert_eq!(tree(&scratch.home), before);
    installed
}

#[test]
fn other_tools_hooks_stay_and_ours_stand_once() {
    let installed = round_trip(&Scratch::new(), "claude-code", CLAUDE, FOREIGN);
    let mut rest = installed.chars();
    assert!(FOREIGN.chars().all(|kept| rest.any(|c| c == kept)), "{installed}");
    let hooks = serde_json::from_str::<Value>(&installed).unwrap()["hooks"].take();
    for (event, list) in hooks.as_object().unwrap() {
        let ours = list.to_string().matches(&format!(" hook claude-code {event} ")).count();
        assert_eq!(ours, usize::from(event != "CwdChanged"), "{event}");
    }
    assert_eq!(hooks["Stop"][0]["matcher"], "");
}

#[test]
fn every_way_of_writing_a_file_comes_back_byte_for_byte() {
    let scratch = Scratch::new();
    for original in [
        "",
        " \n",
        "\u{feff}",
        "{}",
        "{ }\n",
        "{\r\n\r\n}\r\n",
        "\n\n  {\"a\":1}  \n\n",
        r#"{ "a" : [ ] , "b" : "}\\" }"#,
        r#"{"hooks":{}}"#,
        r#"{"version":1,"hooks":{ "Stop":[ ], "stop":[] }}"#,
        r#"{"hooks":{"stop":[]},"version":1}"#,
        "{\n  \"hooks\": {\n    \"Stop\": [\n    ]\n  }\n}",
        "{ \"a\": 1\n, \"hooks\": {\"Stop\": [{\"hooks\": []}]}\n}",
        r#"{"hooks":7,"hooks":{"Stop":1,"Stop":[]},"half":"\ud83d"}"#,
    ] {
        round_trip(&scratch, "claude-code", CLAUDE, original);
        round_trip(&scratch, "cursor", CURSOR, original);
    }
    round_trip(&scratch, "cursor", CURSOR, r#"{"hooks":{"stop":[{"command":"say done"}]}}"#);
}

#[test]
fn new_text_follows_the_files_habits() {
    let scratch = Scratch::new();
    let install = |original| round_trip(&scratch, "cursor", CURSOR, original);
    let tabs = install("\u{feff}{\r\n\t\"version\": 1\r\n}");
    let start =
        "\u{feff}{\r\n\t\"version\": 1,\r\n\t\"hooks\": {\r\n\t\t\"sessionStart\": [\r\n\t\t\t{";
    assert!(tabs.starts_with(start) && tabs.ends_with("\t\t]\r\n\t}\r\n}"), "{tabs}");
    assert_eq!(tabs.matches('\n').count(), tabs.matches("\r\n").count());
    let compact = install(r#"{"version":1}"#);
    assert!(compact.starts_with(r#"{"version":1,"hooks":{"sessionStart":[{"command":""#));
    assert!(!compact.contains('\n'));
    let spaced = install(r#"{"version": 1}"#);
    assert!(spaced.ends_with(r#"", "timeout": 5}]}}"#), "{spaced}");
}

#[test]
fn comments_stay_where_the_harness_allows_them() {
    let scratch = Scratch::new();
    let commented = "// mine\n{\n  \"url\": \"http://é/*\" // why, \"}\"\n  /* \"b\": 2, */\n}\n";
    let installed = round_trip(&scratch, "gemini", GEMINI, commented);
    assert!(installed.contains("/*\", // why, \"}\"\n  /* \"b\": 2, */\n  \"hooks\": {\n"));
    for original in [
        "// nothing yet",
        "{ // nothing yet\n}",
        "{\"a\":1 // last\n}",
        "{\"a\":1 /* last */}",
        "{\"a\":1,\"hooks\":{/* none */}}",
        "{\r\n  \"hooks\": { \"enabled\": true, \"AfterTool\": [ // none \r\n  ] }\r\n}",
    ] {
        round_trip(&scratch, "gemini", GEMINI, original);
    }
}

#[test]
fn a_malformed_file_is_refused_untouched() {
    let scratch = Scratch::new();
    for (content, why) in [
        (&br#"{"hooks": {"#[..], "ends too early"),
        (b"{\n\"a\": 1,\n}", "trailing commas are not allowed (line 2, column 7)"),
        (b"{} // note", "comments are not allowed"),
        (b"{\"a\":\"\xff\"}", "not UTF-8"),
        (b"[]", "it is not an object"),
        (br#"{"hooks":[]}"#, "\"hooks\" is not an object"),
        (br#"{"hooks":{"Stop":{}}}"#, "\"Stop\" is not a list"),
    ] {
        let path = write(&scratch, CLAUDE, content);
        let before = tree(&scratch.home);
        let ran = scratch.run(&["hooks", "install", "claude-code"]);
        ran.fails(1, why);
        ran.fails(1, path.to_str().unwrap());
        scratch.run(&["hooks", "uninstall", "claude-code"]);
        assert_eq!(tree(&scratch.home), before);
    }
    write(&scratch, CLAUDE, "{");
    scratch.run(&["hooks", "uninstall", "claude-code"]).fails(1, "not valid JSON");
    scratch.run(&["hooks", "install", "claude-code", "cursor"]).fails(1, "not valid JSON");
    assert_eq!(settings(&scratch, CURSOR)["version"], 1);
}

#[test]
fn changes_made_since_the_install_survive_an_uninstall() {
    let scratch = Scratch::new();
    scratch.ok(&["hooks", "install", "claude-code", "cursor"]);
    let theirs = json!({"type": "command", "command": "say done"});
    let mut edited = settings(&scratch, CLAUDE);
    edited["theme"] = "dark".into();
    edited["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    write(&scratch, CLAUDE, edited.to_string());
    let mut edited = settings(&scratch, CURSOR);
    edited["hooks"]["stop"].as_array_mut().unwrap().push(theirs.clone());
    write(&scratch, CURSOR, format!("{edited:#}"));

    scratch.ok(&["hooks", "uninstall"]);
    let left = json!({"hooks": {"Stop": [{"hooks": [theirs]}]}, "theme": "dark"});
    assert_eq!(text(&scratch, CLAUDE), left.to_string());
    let left = json!({"hooks": {"stop": [theirs]}, "version": 1});
    assert_eq!(text(&scratch, CURSOR), format!("{left:#}"));
}

#[test]
fn an_older_install_is_brought_up_to_date() {
    let scratch = Scratch::new();
    let line = match cfg!(windows) {
        true => "& 'C:/old/presence.exe' hook cursor x 2>$null; trap { '{}'; continue }; exit 0",
        false => "/old/presence hook cursor x 2>/dev/null || printf '{}'",
    };
    let old = json!({"command": line, "timeout": 9});
    let hooks = json!({"stop": [old, old], "retired": [old]});
    write(&scratch, CURSOR, json!({"version": 1, "hooks": hooks}).to_string());
    scratch.ok(&["hooks", "install", "cursor"]);
    let hooks = settings(&scratch, CURSOR)["hooks"].take();
    assert!(!hooks.to_string().contains("/old/") && hooks.get("retired").is_none(), "{hooks}");
    assert_eq!(
        (hooks["stop"].as_array().unwrap().len(), &hooks["stop"][0]["timeout"]),
        (1, &json!(9))
    );
}

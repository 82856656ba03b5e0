//! `ls`, `seen` and `rename`.

use std::{collections::HashSet, fs};

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

#[cfg(unix)]
use crate::terminal::Terminal;
use crate::{
    checks::{body, conforms, needing},
    rows::short,
    support::{Scratch, run},
};

fn first_words(text: &str) -> Vec<&str> {
    text.lines().map(|line| line.split_whitespace().next().unwrap()).collect()
}

#[test]
fn those_who_need_you_come_first_and_the_stale_never_work() {
    let scratch = Scratch::new();
    let process = scratch.idle_process();
    let pid = Some(process.child.id());
    scratch.table_ago(70).report_as(body("/work/silent", "working"), None, pid).unwrap();
    scratch.table_ago(65).report_as(needing("/work/old", &["Log in", "Pay"]), None, pid).unwrap();
    let table = scratch.table();
    for status in ["idle", "working", "blocked"] {
        table.report(body(format!("/work/{status}-one"), status)).unwrap();
    }
    table.report(needing("/work/new", &["Approve"])).unwrap();

    let listing = scratch.ok(&["ls"]);
    let order = "STATUS waiting needs Pay waiting needs blocked working idle unknown";
    assert_eq!(first_words(&listing).join(" "), order, "{listing}");
    assert!(
        listing.contains("\n  needs you for 1h0") && listing.contains("m: Log in\n"),
        "{listing}"
    );
    let summary = scratch.ok(&["ls", "--summary"]);
    assert_eq!(summary, "2 need you, 1 blocked, 1 working, 1 idle, 1 unknown\n");
    conforms(&scratch.json(&["ls", "--json"]), "presence#/$defs/snapshot");
    conforms(
        &scratch.json(&["ls", "--json", "--dialect", "v1.23"]),
        "v1.23/presence#/$defs/snapshot",
    );
}

#[test]
fn the_list_fits_any_width_with_wide_characters() {
    let scratch = Scratch::new();
    let long = "注文テーブルを移行する 👩‍💻 ".repeat(8);
    let mut wide = needing("/work/在庫管理システム", &[&long]);
    wide["task"] = long.as_str().into();
    let wide = scratch.table().report(wide).unwrap().record.session.clone();
    let plain = scratch.start("Plain", &[]);
    let ids = [short(&wide), short(&plain)];
    for width in [1, 2, 9, 20, 33, 47, 60, 80, 121] {
        let listing = scratch.list_within(width);
        assert_eq!(listing.lines().count(), 4, "{listing}");
        assert!(listing.lines().all(|line| line.width() <= width), "{width}:\n{listing}");
        if width >= 60 {
            let start = |id| listing.lines().find_map(|line| Some(line.split_once(id)?.0.width()));
            assert!(start("ID").is_some() && ids.iter().all(|id| start(id) == start("ID")));
        }
    }
    assert_eq!(scratch.ok(&["ls"]).matches(long.trim()).count(), 2, "a pipe gets all of it");
}

#[cfg(unix)] // It needs a pseudo-terminal.
#[test]
fn colour_needs_a_terminal_and_obeys_no_color() {
    let scratch = Scratch::new();
    scratch.reported(&["--status", "working", "--task", &"long ".repeat(30)]);
    let colour = |no_color: &str| {
        let terminal = Terminal::start(scratch.command(&["ls"]).env("NO_COLOR", no_color), 60, 9);
        let screen = terminal.shows("…");
        assert_eq!(first_words(&screen.contents()), ["STATUS", "working"]);
        assert!(!screen.row_wrapped(1));
        screen.cell(1, 0).unwrap().fgcolor()
    };
    assert_eq!((colour(""), colour("1")), (vt100::Color::Idx(2), vt100::Color::Default));
    assert!(!scratch.ok(&["ls"]).contains('\x1b'));
}

#[test]
fn a_new_user_is_led_to_hooks_and_sees_their_harness() {
    let scratch = Scratch::new();
    #[cfg(unix)]
    Terminal::start(&scratch.command(&["ls"]), 80, 9).shows("presence hooks install");
    let payload = br#"{"session_id": "s", "hook_event_name": "BeforeAgent"}"#;
    run(&mut scratch.command(&["hook", "gemini"]), payload).ok();
    assert!(scratch.ok(&["ls"]).contains("working  gemini in shop "));
}

#[test]
fn redaction_hides_local_paths() {
    let scratch = Scratch::new();
    let home = scratch.home.to_str().unwrap();
    scratch.reported(&["--status", "waiting", "--needs-you", &format!("Read {home}/shop/plan.md")]);
    assert!(scratch.ok(&["ls"]).contains(home));
    let lists = [&[][..], &["--json"], &["--entries"]];
    let lists = lists.map(|flags| scratch.ok(&[&["ls", "--redact"], flags].concat()));
    let lists = lists.into_iter();
    #[cfg(unix)]
    let lists = {
        let top = Terminal::start(&scratch.command(&["top", "--redact"]), 200, 30);
        lists.chain([top.shows("plan.md").contents()])
    };
    for shown in lists {
        assert!(shown.contains("plan.md") && !shown.contains(home), "{shown}");
    }
}

#[test]
fn a_row_is_called_by_its_name_else_its_agent_else_its_task_else_its_place() {
    let scratch = Scratch::new();
    let table = scratch.table();
    let mut report = body("/work/shop", "working");
    report["checkout"]["path"] = "/work/shop-fix".into();
    let session = table.report(report.clone()).unwrap().record.session.clone();
    let called = |name: &str| {
        let listing = scratch.ok(&["ls"]);
        assert!(listing.contains(&format!("\nworking  {name}  ")), "{listing}");
        listing
    };
    called("codex in shop-fix");
    report["task"] = "Fix the cart".into();
    table.report(report.clone()).unwrap();
    assert_eq!(called("Fix the cart").matches("Fix the cart").count(), 1);
    report["agent"]["name"] = "Wren".into();
    table.report(report).unwrap();
    assert!(called("Wren").contains("Fix the cart"));
    assert_eq!(scratch.ok(&["rename", short(&session), "Cart"]), "");
    assert!(called("Cart").contains("Wren"));
    scratch.ok(&["rename", &session, ""]);
    called("Wren");
    scratch.run(&["rename", "nobody", "Cart"]).fails(1, "nobody");
}

#[test]
fn a_name_stays_text() {
    let scratch = Scratch::new();
    let session = scratch.start("first", &[]);
    scratch.ok(&["rename", &session, "a\x1b[2Jb\u{9b}c\u{202e}d\ne"]);
    scratch.ok(&["end", "--session", &session, "--outcome", "failed", "--message", "\x1b]0;x\x07"]);
    for (args, lines) in [("ls", 3), ("history", 3), ("ls --entries", 1), ("history --json", 1)] {
        let text = scratch.ok(&args.split(' ').collect::<Vec<_>>());
        assert!(!text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{text:?}");
        assert_eq!(text.lines().count(), lines, "{text:?}");
    }
}

#[test]
fn no_two_rows_look_alike_and_the_name_stays_longest() {
    let scratch = Scratch::new();
    let long = "Migrate the orders table to the new schema, part";
    for (key, name) in (0..).zip(["Twin", "Twin", &format!("{long} 1"), &format!("{long} 2")]) {
        scratch.reported(&["--status", "working", "--key", &key.to_string(), "--name", name]);
    }
    scratch.start("Fix the flaky cart test", &[]);
    for width in [8, 14, 20, 30, 40, 50, 60, 80, 140] {
        let listing = scratch.list_within(width);
        // Rows that differ only in their age are alike.
        let ageless = |line: &str| {
            let is_age = |word: &&str| word.trim_end_matches('s').parse::<u8>().is_ok();
            line.split("  ").map(str::trim).filter(|word| !is_age(word)).collect::<String>()
        };
        let rows: HashSet<_> = listing.lines().skip(1).map(ageless).collect();
        assert_eq!(rows.len(), 5, "{listing}");
        assert!(listing.lines().all(|line| line.width() <= width), "{listing}");
        assert!(width < 20 || listing.contains("Fix the flaky"), "{listing}");
        assert!(width < 40 || listing.contains("Fix the flaky cart test"), "{listing}");
    }
}

#[test]
fn the_time_is_that_in_the_present_status() {
    let scratch = Scratch::new();
    let process = scratch.idle_process();
    for (minutes, status) in [(50, "working"), (20, "blocked"), (0, "blocked")] {
        let pid = Some(process.child.id());
        scratch.table_ago(minutes).report_as(body("/work/shop", status), None, pid).unwrap();
    }
    let listing = scratch.ok(&["ls"]);
    assert!(listing.contains("blocked  ! codex in shop  20m "), "{listing}");
}

#[test]
fn a_family_stands_where_its_most_urgent_member_would() {
    let scratch = Scratch::new();
    scratch.start("Loner", &["--status", "blocked"]);
    let parent = scratch.start("Parent", &["--status", "idle"]);
    scratch.start("Sister", &["--parent", &parent]);
    let child = scratch.start("Child", &["--parent", &parent]);
    scratch.start("Grandchild", &["--parent", &child, "--status", "waiting"]);
    let names = |flags: &[&str]| {
        let listing = scratch.ok(&[&["ls"], flags].concat());
        let (from, to) = (listing.find("NAME").unwrap(), listing.find("FOR").unwrap());
        let name = |line: &str| line.chars().take(to).skip(from).collect::<String>();
        listing.lines().skip(1).map(|line| name(line).trim_end().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names(&[]), ["Parent", "└ Child", "  └ Grandchild", "└ Sister", "Loner"]);
    assert_eq!(names(&["--attention"]), ["Grandchild", "Loner"]);
    scratch.ok(&["end", "--session", &parent]);
    assert_eq!(names(&[]), ["Child", "└ Grandchild", "Loner", "Sister"]);
}

#[test]
fn what_finished_or_failed_is_marked_until_it_is_seen() {
    let scratch = Scratch::new();
    let finished = scratch.start("Tidy", &[]);
    scratch.start("Tidy", &["--status", "idle"]);
    let failed = scratch.start("Build", &[]);
    scratch.ok(&["end", "--session", &failed, "--outcome", "failed", "--message", "Disk full"]);
    let process = scratch.idle_process();
    let lost = scratch.start("Crash", &["--pid", &process.child.id().to_string()]);
    drop(process);

    let listing = scratch.ok(&["ls"]);
    let parts = [
        "\nfinished  ✓ Tidy ",
        "\nfailed    ✗ Build ",
        "\n  failed: Disk full\n",
        "\nfailed    ✗ Crash ",
        "\n  lost: its process died\n",
    ];
    assert!(parts.iter().all(|part| listing.contains(part)), "{listing}");
    assert_eq!(scratch.listed().len(), 1, "the snapshot has only live sessions");
    let entries = scratch.json(&["ls", "--entries"]);
    assert_eq!(entries.as_array().unwrap().len(), 3);
    entries.as_array().unwrap().iter().for_each(|entry| conforms(entry, "entry"));

    scratch.run(&["seen", &finished, "nobody"]).fails(1, "nobody");
    assert_eq!(scratch.ok(&["ls", "--summary"]), "2 failed, 1 finished\n");
    assert_eq!(scratch.ok(&["seen", short(&finished), short(&failed), &lost, &lost]), "");
    assert_eq!(scratch.ok(&["ls", "--summary"]), "1 idle\n");
}

#[test]
fn filters_narrow_every_form_of_the_list() {
    let scratch = Scratch::new();
    let other = scratch.worktree("other");
    fs::create_dir(other.join("src")).unwrap();
    let there = scratch.start("There", &["--cwd", other.to_str().unwrap()]);
    let asking = scratch.start("Asking", &["--status", "waiting", "--harness", "codex"]);
    let payload = br#"{"session_id": "s", "hook_event_name": "BeforeAgent"}"#;
    run(&mut scratch.command(&["hook", "gemini"]), payload).ok();
    let hooked = scratch.listed().pop().unwrap()["session"].as_str().unwrap().to_owned();

    let cases: [(&[&str], &[&String]); 5] = [
        (&["--checkout", "../other/src"], &[&there]),
        (&["--checkout", "."], &[&asking, &hooked]),
        (&["--harness", "gemini"], &[&hooked]),
        (&["--attention"], &[&asking]),
        (&["--attention", "--harness", "gemini"], &[]),
    ];
    for (filter, expected) in cases {
        for redact in [&[][..], &["--redact"]] {
            let ls = |form: &[&str]| scratch.ok(&[&["ls"], filter, redact, form].concat());
            for text in [ls(&[]), ls(&["--json"]), ls(&["--entries"])] {
                let all = [&there, &asking, &hooked];
                let shown: Vec<_> = all.into_iter().filter(|it| text.contains(short(it))).collect();
                assert_eq!(shown, expected, "{filter:?} {redact:?}\n{text}");
            }
            let snapshot: Value = serde_json::from_str(&ls(&["--json"])).unwrap();
            conforms(&snapshot, "presence#/$defs/snapshot");
        }
    }
    assert_eq!(scratch.ok(&["ls", "--summary", "--attention"]), "1 needs you\n");
    scratch.run(&["ls", "--harness", "gemeni"]).fails(2, "gemeni");
}

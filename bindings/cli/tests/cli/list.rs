//! `ls` and `top`.

use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};
use unicode_width::UnicodeWidthStr;

use crate::{
    checks::{body, conforms, needing},
    support::{Scratch, run, without_descriptors},
    terminal::Terminal,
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
    scratch.table().report(wide).unwrap();
    scratch.reported(&["--status", "working", "--task", "Plain"]);
    for width in [1, 2, 9, 20, 33, 47, 60, 80, 121] {
        let listing = run(scratch.command(&["ls"]).env("COLUMNS", width.to_string()), b"").ok();
        assert_eq!(listing.lines().count(), 4, "{listing}");
        assert!(listing.lines().all(|line| line.width() <= width), "{width}:\n{listing}");
        let starts = listing.lines().filter_map(|line| Some(line.split_once("main")?.0.width()));
        let starts: Vec<_> = starts.collect();
        assert!(width < 33 || (starts.len() == 2 && starts[0] == starts[1]), "{listing}");
    }
    assert_eq!(scratch.ok(&["ls"]).matches(long.trim()).count(), 2, "a pipe gets all of it");
}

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
    Terminal::start(&scratch.command(&["ls"]), 80, 9).shows("presence hooks install");
    let payload = br#"{"session_id": "s", "hook_event_name": "BeforeAgent"}"#;
    run(&mut scratch.command(&["hook", "gemini"]), payload).ok();
    assert!(scratch.ok(&["ls"]).contains("working  gemini "));
}

#[test]
fn redaction_hides_local_paths() {
    let scratch = Scratch::new();
    let home = scratch.home.to_str().unwrap();
    scratch.reported(&["--status", "waiting", "--needs-you", &format!("Read {home}/shop/plan.md")]);
    assert!(scratch.ok(&["ls"]).contains(home));
    let top =
        Terminal::start(&scratch.command(&["top", "--redact"]), 200, 9).shows("plan.md").contents();
    for shown in [scratch.ok(&["ls", "--redact"]), scratch.ok(&["ls", "--redact", "--json"]), top] {
        assert!(shown.contains("plan.md") && !shown.contains(home), "{shown}");
    }
}

#[test]
fn top_outlasts_a_lack_of_descriptors() {
    let scratch = Scratch::new();
    let top = Terminal::start(&scratch.command(&["top"]), 100, 12);
    top.shows("no sessions");
    // Time for it to have opened its input, which it does once.
    scratch.reported(&["--status", "working", "--task", "Before"]);
    top.shows("Before");
    without_descriptors(&top.child, || {
        scratch.reported(&["--status", "working", "--task", "Meanwhile"]);
        top.shows("out of date");
    });
    top.shows("Meanwhile");
}

#[test]
fn top_follows_reports_and_deaths() {
    let scratch = Scratch::new();
    let top = Terminal::start(&scratch.command(&["top"]), 100, 12);
    top.shows("no sessions");
    let process = scratch.idle_process();
    let pid = process.child.id().to_string();
    scratch.reported(&["--status", "waiting", "--needs-you", "Approve the plan", "--pid", &pid]);
    assert!(top.shows("Approve the plan").contents().starts_with("1 needs you"));
    drop(process);
    top.until("the row leaves", |screen| !screen.contents().contains("Approve"));
}

#[test]
fn top_scrolls_and_resizes() {
    let scratch = Scratch::new();
    let table = scratch.table();
    for number in 1..=30 {
        table.report(body(format!("/work/project-{number:02}"), "idle")).unwrap();
    }
    let top = Terminal::start(&scratch.command(&["top"]), 100, 10);
    assert!(top.shows("1-7 of 30").contents().contains("HARNESS"));
    top.press("j");
    top.shows("2-8 of 30");
    top.press("G");
    top.shows("24-30 of 30");
    top.resize(30, 40);
    let screen = top.until("all fit", |screen| screen.contents().matches("project-").count() == 30);
    assert!(!screen.contents().contains("HARNESS"));
}

#[test]
fn top_gives_the_terminal_back() {
    let scratch = Scratch::new();
    for key in [Some("q"), Some("\x03"), None] {
        let mut top = Terminal::start(&scratch.command(&["top"]), 80, 24);
        assert!(top.shows("quit").alternate_screen() && !top.echoes());
        match key {
            Some(key) => top.press(key),
            None => kill_process(Pid::from_child(&top.child), Signal::TERM).unwrap(),
        }
        let exit = top.exit();
        assert_eq!(
            (exit.code(), exit.signal()),
            if key.is_some() { (Some(0), None) } else { (None, Some(15)) }
        );
        top.until("it is restored", |screen| !screen.alternate_screen() && !screen.hide_cursor());
        assert!(top.echoes());
    }
    scratch.run(&["top"]).fails(2, "needs a terminal");
}

//! `top`.
#![cfg(unix)] // It needs a pseudo-terminal.

use std::{fs, os::unix::process::ExitStatusExt, process::Command};

use presence_host::HookOptions;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{
    checks::{body, needing},
    rows::{now, short},
    support::{Scratch, eventually, project, run},
    terminal::Terminal,
};

/// The screen, once the selected row holds some text.
#[track_caller]
fn selects(top: &Terminal, text: &str) -> String {
    let is_it = |line: &str| line.starts_with("> ") && line.contains(text);
    top.until(&format!("{text} is selected"), |screen| lines(screen).lines().any(is_it));
    lines(&top.shows(text))
}

#[track_caller]
fn loses(top: &Terminal, text: &str) {
    top.until(&format!("{text} has gone"), |screen| !screen.contents().contains(text));
}

/// Unlike `contents`, it never joins a full line to the next.
fn lines(screen: &vt100::Screen) -> String {
    screen.rows(0, screen.size().1.get()).map(|row| row + "\n").collect()
}

#[cfg(target_os = "linux")] // It changes another process's limits.
#[test]
fn top_outlasts_a_lack_of_descriptors() {
    let scratch = Scratch::new();
    let top = Terminal::start(&scratch.command(&["top"]), 100, 12);
    top.shows("no sessions");
    // Time for it to have opened its input, which it does once.
    scratch.reported(&["--status", "working", "--task", "Before"]);
    top.shows("Before");
    crate::system::without_descriptors(&top.child, || {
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
    top.shows("lost: its process died");
    loses(&top, "Approve");
    top.press("s");
    top.shows("no sessions");
}

#[test]
fn top_scrolls_and_resizes() {
    let scratch = Scratch::new();
    let start = now() - 1_000;
    for number in 1..=30 {
        let report = body(format!("/work/project-{number:02}"), "idle");
        scratch.table_at(start + number).report(report).unwrap();
    }
    let top = Terminal::start(&scratch.command(&["top"]), 100, 10);
    top.shows("HARNESS");
    let keys = [
        ("j", 2),
        ("\x1b[B", 3),
        ("\x1b[6~", 10),
        (" ", 17),
        ("\x1b[5~", 10),
        ("G", 30),
        ("k", 29),
        ("\x1b[A", 28),
        ("\x1b[H", 1),
        ("\x1b[F", 30),
        ("g", 1),
    ];
    for (key, place) in keys {
        top.press(key);
        top.shows(&format!(" {place} of 30"));
        selects(&top, &format!("project-{place:02}"));
    }
    for (columns, rows) in [(2, 2), (9, 3), (300, 4)] {
        top.resize(columns, rows);
        top.press("jd");
        top.shows(if columns == 2 { "3" } else { "30 idle" });
    }
    top.resize(40, 60);
    let screen = top.until("all fit", |screen| screen.contents().matches("idle ").count() >= 30);
    assert!(!screen.contents().contains("HARNESS"));
}

#[test]
fn top_gives_the_terminal_back() {
    let scratch = Scratch::new();
    let signals = [Signal::TERM, Signal::INT, Signal::QUIT, Signal::HUP].map(Err);
    for way in ["q", "Q", "\x1b", "\x03", "/q\x03"].map(Ok).into_iter().chain(signals) {
        let mut top = Terminal::start(&scratch.command(&["top"]), 80, 24);
        assert!(top.shows("quit").alternate_screen() && !top.echoes());
        match way {
            Ok(keys) => top.press(keys),
            Err(signal) => kill_process(Pid::from_child(&top.child), signal).unwrap(),
        }
        let exit = top.exit();
        let expected = (way.ok().map(|_| 0), way.err().map(Signal::as_raw));
        assert_eq!((exit.code(), exit.signal()), expected);
        top.until("it is restored", |screen| !screen.alternate_screen() && !screen.hide_cursor());
        assert!(top.echoes());
    }
}

#[test]
fn the_selection_follows_its_session_and_others_changes_show() {
    let scratch = Scratch::new();
    let first = scratch.start("First", &["--status", "blocked"]);
    let second = scratch.start("Second", &[]);
    let top = Terminal::start(scratch.command(&["top"]).env("NO_COLOR", "1"), 80, 12);
    selects(&top, "First");
    top.press("j");
    selects(&top, "Second");
    scratch.start("Third", &["--status", "waiting"]);
    top.shows("Third");
    scratch.start("Second", &["--status", "idle"]);
    selects(&top, "finished  ✓ Second");
    scratch.ok(&["rename", &second, "注文 👩‍💻"]);
    selects(&top, "注文");
    scratch.ok(&["seen", &second]);
    selects(&top, "idle");
    top.press("k");
    selects(&top, "First");
    scratch.ok(&["end", "--session", &first]);
    selects(&top, "注文");
}

#[test]
fn a_board_that_nobody_uses_keeps_the_most_urgent_in_sight() {
    let scratch = Scratch::new();
    scratch.start("Quiet", &[]);
    let top = Terminal::start(&scratch.command(&["top"]), 80, 8);
    selects(&top, "Quiet");
    for number in 1..=4 {
        scratch.table().report(needing(format!("/work/asks-{number}"), &["Approve"])).unwrap();
    }
    top.shows("4 need you");
    selects(&top, "asks-1");
}

#[test]
fn the_filter_narrows_the_list_and_takes_every_letter() {
    let scratch = Scratch::new();
    scratch.start("Orders", &["--status", "blocked"]);
    scratch.start("Quick SQL", &["--task", "Add an index"]);
    let mut top = Terminal::start(&scratch.command(&["top"]), 80, 12);
    selects(&top, "Orders");
    top.press("/sql INDEXx");
    top.shows("No session matches");
    top.press("\x7f\r");
    selects(&top, "Quick SQL");
    assert!(!top.shows("Enter jump").contents().contains("Orders"));
    top.press("\x1b");
    top.shows("Orders");
    selects(&top, "Quick SQL");
    top.press("\x1b");
    assert!(top.exit().success());

    let top = Terminal::start(&scratch.command(&["top", "--attention"]), 80, 12);
    assert!(!top.shows("quit").contents().contains("Quick"));
    selects(&top, "Orders");
}

#[test]
fn the_detail_pane_has_what_a_row_cuts() {
    let scratch = Scratch::new();
    let parent = scratch.start("Planner", &[]);
    let need = format!("Approve {}the end", "a very long plan ".repeat(6));
    scratch.start("Child", &["--status", "waiting", "--needs-you", &need, "--parent", &parent]);
    let top = Terminal::start(&scratch.command(&["top"]), 60, 30);
    selects(&top, "Child");
    for part in ["the end", &format!("Planner · {}", short(&parent)), "/shop · main"] {
        top.shows(part);
    }
    top.press("d");
    loses(&top, "the end");
}

#[test]
fn enter_says_where_an_agent_is_but_not_when_redacted() {
    let scratch = Scratch::new();
    scratch.start("Somewhere", &[]);
    let top = Terminal::start(&scratch.command(&["top"]), 200, 12);
    assert!(!selects(&top, "Somewhere").contains("/shop"));
    top.press("\r");
    top.shows("/shop");
    let top = Terminal::start(&scratch.command(&["top", "--redact"]), 200, 30);
    selects(&top, "Somewhere");
    top.press("\r");
    assert!(!top.shows("says where it is").contents().contains("/shop"));
}

#[test]
fn a_changed_title_shows_though_no_hook_has_run() {
    let scratch = Scratch::new();
    let transcript = scratch.home.join(".claude/projects/shop/s.jsonl");
    fs::create_dir_all(transcript.parent().unwrap()).unwrap();
    let entitle = |title: &str| {
        let line = json!({"type": "ai-title", "aiTitle": title, "sessionId": "s"});
        fs::write(&transcript, format!("{line}\n")).unwrap();
    };
    entitle("First thoughts");
    let payload = json!({
        "session_id": "s", "hook_event_name": "UserPromptSubmit", "transcript_path": transcript,
        "cwd": scratch.repo,
    });
    let agent = scratch.idle_process();
    let options = HookOptions::new().pid(agent.child.id());
    scratch.table().hook("claude-code", payload.to_string(), options).unwrap();
    let top = Terminal::start(&scratch.command(&["top"]), 80, 12);
    selects(&top, "First thoughts");
    entitle("On second thoughts");
    selects(&top, "On second thoughts");
    let redacted = scratch.ok(&["ls", "--redact"]);
    assert!(redacted.contains("claude-code in shop") && !redacted.contains("thoughts"));
}

/// Runs `tmux` on a server of the test's own, which ends with this.
struct Tmux<'a>(&'a Scratch);

impl Tmux<'_> {
    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.0.program("tmux");
        command.env("TERM", "xterm").env("LANG", "C.UTF-8").args(["-f", "/dev/null", "-S"]);
        command.arg(self.0.root.join("socket")).args(words);
        command
    }

    #[track_caller]
    fn ask(&self, words: &[&str]) -> String {
        run(&mut self.command(words), b"").ok()
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        run(&mut self.command(&["kill-server"]), b"");
    }
}

#[test]
fn in_tmux_enter_jumps_even_when_redacted_and_the_screen_makes_a_picture() {
    let scratch = Scratch::new();
    let tmux = Tmux(&scratch);
    tmux.ask(&[
        "new-session",
        "-d",
        "-s",
        "work",
        "presence run --key job --name 'A <job> ⚠️' cat",
    ]);
    tmux.ask(&["new-session", "-d", "-s", "board", "presence top --redact"]);
    let client = Terminal::start(&tmux.command(&["attach", "-t", "board"]), 100, 24);
    selects(&client, "A <job>");
    scratch.reported(&["--key", "job", "--status", "idle"]);
    client.shows("1 finished");

    let screen = tmux.ask(&["capture-pane", "-e", "-N", "-p", "-t", "board"]);
    let mut script = scratch.program("python3");
    script.arg(project("scripts/screen_to_svg.py")).arg("The board");
    let picture = run(&mut script, screen.as_bytes()).ok();
    let x_of = |text: &str| {
        let line = picture.lines().find(|line| line.contains(text)).expect(&picture);
        line.split('"').nth(1).unwrap()
    };
    assert_eq!(x_of(">other<"), x_of(">HARNESS<"), "the emoji has shifted its line");
    assert!(picture.contains("A &lt;job&gt;") && !picture.contains('\x1b'), "{picture}");

    client.press("\r");
    let shown = || tmux.ask(&["list-clients", "-F", "#{session_name}"]);
    eventually("the client has moved", || (shown() == "work\n").then_some(()));
    eventually("it is seen", || (scratch.ok(&["ls", "--summary"]) == "1 idle\n").then_some(()));
}

#[test]
fn ctrl_z_gives_the_shell_back_under_a_launcher_too() {
    for line in ["presence top\n", "sh -c 'presence top; exit'\n"] {
        let scratch = Scratch::new();
        let terminal = Terminal::start(scratch.program("bash").args(["--norc", "-i"]), 100, 24);
        terminal.press(line);
        terminal.shows("no sessions");
        terminal.press("\x1a");
        terminal.shows("Stopped");
        terminal.press("fg; echo status-$?\n");
        terminal.shows("no sessions");
        terminal.press("q");
        terminal.shows("status-0");
    }
}

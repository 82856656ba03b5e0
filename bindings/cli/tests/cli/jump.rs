//! `jump`, with a real tmux, and stand-ins that answer as the other programs do.
#![cfg(target_os = "linux")] // It needs tmux, `/proc` and util-linux.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};

use presence_host::{Attention, Entry};

use crate::{
    support::{Running, Scratch, eventually, run},
    terminal::Terminal,
};

/// A server of the test's own, with one session, `home`.
struct Tmux<'a> {
    scratch: &'a Scratch,
    socket: PathBuf,
}

impl<'a> Tmux<'a> {
    fn start(scratch: &'a Scratch, name: &str) -> Self {
        let tmux = Self { scratch, socket: scratch.root.join(name) };
        tmux.ask(&["new-session", "-d", "-s", "home", "sh"]);
        tmux
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.scratch.program("tmux");
        command.env("TERM", "xterm").args(["-f", "/dev/null", "-S"]).arg(&self.socket).args(words);
        command
    }

    #[track_caller]
    fn ask(&self, words: &[&str]) -> String {
        run(&mut self.command(words), b"").ok().trim().to_owned()
    }

    /// Opens a pane in which `wrapper` runs a job. Gives the pane and the job's entry.
    fn agent(&self, how: &[&str], name: &str, wrapper: &str) -> (String, Entry) {
        let job = wrapper.replace("JOB", &format!("presence run --name {name} head -n 1"));
        let shell = format!("{job}; exec sh");
        let pane = self.ask(&[how, &["-d", "-P", "-F", "#{pane_id}", &shell]].concat());
        (pane, listed(self.scratch, name))
    }

    fn attach(&self, session: &str) -> Terminal {
        let before = self.shown().len();
        let terminal = Terminal::start(&self.command(&["attach", "-t", session]), 200, 50);
        eventually("it attaches", || (self.shown().len() > before).then_some(()));
        terminal
    }

    /// The pane that each client shows, in the order in which they attached.
    fn shown(&self) -> Vec<String> {
        self.ask(&["list-clients", "-F", "#{pane_id}"]).lines().map(str::to_owned).collect()
    }

    #[track_caller]
    fn comes_to_show(&self, panes: &[&str]) {
        eventually(&format!("it shows {panes:?}"), || (self.shown() == panes).then_some(()));
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        run(&mut self.command(&["kill-server"]), b"");
    }
}

fn listed(scratch: &Scratch, name: &str) -> Entry {
    let is_it = |entry: &Entry| entry.name.as_deref() == Some(name);
    eventually("it is listed", || scratch.table().board().unwrap().into_iter().find(is_it))
}

fn jump(scratch: &Scratch, entry: &Entry) -> String {
    let reference = &entry.record.session;
    scratch.ok(&["jump", &reference[reference.len() - 6..]])
}

#[track_caller]
fn has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// Kills a job, and waits until that is on the board.
fn kill(scratch: &Scratch, entry: &Entry) {
    run(scratch.program("sh").args(["-c", &format!("kill -9 {}", entry.pid.unwrap())]), b"").ok();
    scratch.ok(&["wait", "--until", "failed", "--session", &entry.record.session]);
}

#[test]
fn from_inside_it_takes_this_client_to_the_most_urgent_past_a_zoomed_pane() {
    let scratch = Scratch::new();
    let tmux = Tmux::start(&scratch, "it's; a, socket");
    let (calm, _) = tmux.agent(&["new-session", "-s", "work"], "calm", "JOB");
    let cover = tmux.ask(&["new-window", "-d", "-t", "work:", "-P", "-F", "#{pane_id}", "sh"]);
    let (asking, entry) = tmux.agent(&["split-window", "-t", &cover], "asking", "JOB");
    tmux.ask(&["resize-pane", "-Z", "-t", &cover]);
    scratch.reported(&["--key", &entry.key.unwrap(), "--status", "waiting", "--needs-you", "Go"]);
    tmux.ask(&["new-session", "-d", "-s", "other", "sh"]);
    let idle = tmux.ask(&["display-message", "-p", "-t", "other:", "#{pane_id}"]);
    let (own, _other) = (tmux.attach("home"), tmux.attach("other"));

    own.press("presence jump > said\n");
    tmux.comes_to_show(&[&asking, &idle]);
    assert_ne!(asking, calm);
    assert_eq!(tmux.ask(&["display-message", "-p", "-t", &asking, "#{window_zoomed_flag}"]), "0");
    let said = || fs::read_to_string(scratch.repo.join("said")).ok().filter(|it| !it.is_empty());
    let expected = format!("went to asking in shop (main): tmux pane {asking} (work:1.1)\n");
    assert_eq!(eventually("it speaks", said), expected);
}

#[test]
fn from_outside_or_another_server_it_moves_the_client_that_is_nearest() {
    let scratch = Scratch::new();
    let (tmux, another) = (Tmux::start(&scratch, "a"), Tmux::start(&scratch, "b"));
    let (first, one) = tmux.agent(&["new-session", "-s", "work"], "one", "JOB");
    let (second, two) = tmux.agent(&["new-window", "-t", "work:"], "two", "JOB");
    let _moved = tmux.attach("home");
    has(&jump(&scratch, &two), "(work:1.0), on /dev/pts/");
    assert_eq!(tmux.shown(), [second]);

    let (_left, outer) = (tmux.attach("home"), another.attach("home"));
    outer.press(&format!("presence jump {}\n", one.record.session));
    outer.shows("went to one");
    assert_eq!((tmux.shown(), another.shown()), (vec![first, "%0".into()], vec!["%0".into()]));
}

#[test]
fn with_nobody_attached_it_attaches_a_terminal_and_tells_a_pipe_how_to() {
    let scratch = Scratch::new();
    let tmux = Tmux::start(&scratch, "it's a socket");
    let (first, one) = tmux.agent(&["new-session", "-s", "work"], "one", "JOB");
    let (second, two) = tmux.agent(&["new-window", "-t", "home:"], "two", "JOB");
    let said = jump(&scratch, &one);
    let mut shell = scratch.program("sh");
    shell.env("TERM", "xterm").args(["-c", said.split_once("attach with: ").unwrap().1]);
    let _told = Terminal::start(&shell, 80, 24);
    tmux.comes_to_show(&[&first]);
    tmux.ask(&["detach-client", "-s", "work"]);
    tmux.comes_to_show(&[]);

    let mut command = scratch.command(&["jump", &two.record.session]);
    let _attached = Terminal::start(command.env("TERM", "xterm"), 80, 24);
    tmux.comes_to_show(&[&second]);
}

#[test]
fn an_agent_on_another_tty_inside_its_pane_is_found_by_its_ancestry() {
    let scratch = Scratch::new();
    let tmux = Tmux::start(&scratch, "a");
    let wrapper = r#"python3 -c 'import pty; pty.spawn("JOB".split())'"#;
    let (pane, entry) = tmux.agent(&["new-window"], "wrapped", wrapper);
    let _client = tmux.attach("home");
    let tty = tmux.ask(&["display-message", "-p", "-t", &pane, "#{pane_tty}"]);
    assert_ne!(entry.terminal.as_ref().unwrap().tty, Some(tty));
    has(&jump(&scratch, &entry), "went to wrapped");
    assert_eq!(tmux.shown(), [pane]);
}

#[test]
fn a_failure_leads_to_its_pane_and_is_then_seen_but_never_to_a_pane_with_its_number() {
    let scratch = Scratch::new();
    let tmux = Tmux::start(&scratch, "a");
    let (pane, entry) = tmux.agent(&["new-window"], "job", "JOB");
    let client = tmux.attach("home");
    kill(&scratch, &entry);
    assert_eq!(listed(&scratch, "job").attention, Some(Attention::Failed));
    has(&scratch.ok(&["jump"]), "went to job");
    assert_eq!((tmux.shown(), scratch.table().board().unwrap().len()), (vec![pane.clone()], 0));

    tmux.ask(&["kill-pane", "-t", &pane]);
    has(&jump(&scratch, &entry), &format!("tmux pane {pane} has closed"));
    let server = format!("/proc/{}/fd/0", tmux.ask(&["display-message", "-p", "#{pid}"]));
    drop((client, tmux));
    eventually("the server exits", || fs::read_link(&server).is_err().then_some(()));
    has(&jump(&scratch, &entry), "its tmux server has gone");

    let tmux = Tmux::start(&scratch, "a");
    assert_eq!(tmux.agent(&["new-window"], "stranger", "JOB").0, pane);
    let _client = tmux.attach("home");
    let said = jump(&scratch, &entry);
    has(&said, "job in shop (main) was on /dev/pts/");
    has(&said, "may be another's");
    assert_eq!(tmux.shown(), ["%0"]);
}

#[test]
fn a_pane_that_an_agent_only_inherited_is_not_shown() {
    let scratch = Scratch::new();
    let tmux = Tmux::start(&scratch, "a");
    let pane = tmux.ask(&["new-window", "-d", "-P", "-F", "#{pane_id}", "sh"]);
    let server = tmux.ask(&["display-message", "-p", "#{socket_path},#{pid},0"]);
    let _client = tmux.attach("home");
    let mut job = scratch.command(&["run", "cat"]);
    let _job = Terminal::start(job.env("TMUX", server).env("TMUX_PANE", pane), 80, 24);
    has(&jump(&scratch, &listed(&scratch, "cat")), "cat in shop (main) is on /dev/pts/");
    assert_eq!(tmux.shown(), ["%0"]);
}

#[test]
fn without_a_pane_it_says_where_the_agent_is() {
    let scratch = Scratch::new();
    scratch.run(&["jump"]).fails(1, "no session");
    scratch.run(&["jump", "nobody"]).fails(1, "nobody");
    let _job = Running::start(scratch.program("setsid").args(["presence", "run", "cat"]));
    let entry = listed(&scratch, "cat");
    scratch.reported(&["--key", entry.key.as_ref().unwrap(), "--status", "idle"]);
    assert_eq!(listed(&scratch, "cat").attention, Some(Attention::Finished));
    let (pid, folder) = (entry.pid.unwrap(), scratch.repo.display());
    assert_eq!(
        scratch.ok(&["jump"]),
        format!("cat in shop (main) is process {pid}, in {folder}\n")
    );
    assert_eq!(listed(&scratch, "cat").attention, None);
}

/// Jumps to a job that has these variables, with a script in place of the terminal's `program`.
/// The script finds the job's pid in `$PID` and its tty in `$TTY`. Gives its calls too.
fn with_stand_in(program: &str, variables: &[(&str, &str)], script: &str) -> (String, Vec<String>) {
    let scratch = Scratch::new();
    let file = scratch.root.join(program);
    fs::write(&file, format!("#!/bin/sh\necho $WEZTERM_UNIX_SOCKET \"$@\" >> calls\n{script}\n"))
        .unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    let mut shell = scratch.program("sh");
    shell.args(["-c", "sleep 600 & echo $! > neighbour; exec presence run cat"]);
    let _job = Terminal::start(shell.envs(variables.to_vec()), 80, 24);
    let entry = listed(&scratch, "cat");
    let mut jump = scratch.command(&["jump"]);
    jump.env("PATH", format!("{}:/usr/bin:/bin", scratch.root.display()));
    jump.env("PID", entry.pid.unwrap().to_string());
    let ran = run(jump.env("TTY", entry.terminal.unwrap().tty.unwrap()), b"");
    let calls = fs::read_to_string(scratch.repo.join("calls")).unwrap_or_default();
    (ran.ok(), calls.lines().map(str::to_owned).collect())
}

#[test]
fn wezterm_is_asked_for_a_pane_that_has_the_agents_tty() {
    let variables = [("WEZTERM_PANE", "7"), ("WEZTERM_UNIX_SOCKET", "/none/gui")];
    let listing = |id, tty| {
        let script = format!(r#"echo "[{{\"pane_id\": {id}, \"tty_name\": \"{tty}\"}}]""#);
        with_stand_in("wezterm", &variables, &script)
    };
    let (said, calls) = listing(7, "$TTY");
    has(&said, "went to cat in shop (main): WezTerm pane 7");
    assert_eq!(calls[1], "/none/gui cli --no-auto-start activate-pane --pane-id 7");
    for ((said, calls), why) in
        [(listing(8, "$TTY"), "closed"), (listing(7, "/dev/x"), "another's")]
    {
        has(&said, why);
        assert_eq!(calls.len(), 1);
    }
    has(&with_stand_in("wezterm", &variables, "exec sleep 600").0, "wezterm did not answer");
}

#[test]
fn kitty_is_asked_for_a_window_that_holds_the_agent_and_only_on_this_machine() {
    let listing = |socket, pid| {
        let list = r#"[{"tabs": [{"windows": [{"env": "%99999s", "id": 7, "pid": %s}]}]}]"#;
        let variables = [("KITTY_WINDOW_ID", "7"), ("KITTY_LISTEN_ON", socket)];
        with_stand_in("kitty", &variables, &format!("printf '{list}' '' {pid}"))
    };
    let (said, calls) = listing("unix:@kitty", "$PID");
    has(&said, "went to cat in shop (main): kitty window 7");
    assert_eq!(calls[1], "@ --to unix:@kitty focus-window --match id:7");
    // No ancestor of the agent, but on its tty.
    has(&listing("unix:@kitty", "$(cat neighbour)").0, "went to");
    let (said, calls) = listing("unix:@kitty", "$$");
    assert!(said.contains("another's") && calls.len() == 1, "{said}");
    let (said, calls) = listing("tcp:example.test:1", "$PID");
    assert!(said.contains("listen_on") && calls.is_empty(), "{said}");
}

#[test]
fn zellij_is_asked_for_a_pane_unless_its_session_has_no_client() {
    let answering = |session, age: &str, client: &str| {
        let script = format!(
            "case $1 in list-sessions) echo 'work [Created {age} ago]';; \
             *) echo CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND; echo {client};; esac"
        );
        let variables =
            [("ZELLIJ_PANE_ID", "7"), ("ZELLIJ_SESSION_NAME", session), ("ZELLIJ", "0")];
        with_stand_in("zellij", &variables, &script)
    };
    let (said, calls) = answering("work", "1h 2m 3s", "1 terminal_0 vi");
    has(&said, "went to cat in shop (main): Zellij pane 7 of work");
    assert_eq!(calls[2], "--session work action focus-pane-id terminal_7");
    has(&answering("work", "1h", "").0, "attach with: zellij attach work");
    assert_eq!(answering("--help", "1h", "").1, [""; 0]);
}

#[test]
fn an_older_zellij_is_stepped_through_and_left_as_it_was_if_the_pane_is_gone() {
    // Three tabs of three panes, numbered in order.
    let script = r#"read at < at || at=0
        case $4 in
        focus-pane-id) exit 2;;
        query-tab-names) printf 'a\nb\nc\n';;
        list-clients) printf 'CLIENT_ID ZELLIJ_PANE_ID\n1 terminal_%s\n' $at; echo at $at >> calls;;
        focus-next-pane) echo $((at / 3 * 3 + (at + 1) % 3)) > at;;
        go-to-next-tab) at=$(((at + 3) % 9)); echo $at > at; echo at $at >> calls;;
        esac"#;
    for (pane, says, last) in [("7", "went to", "at 7"), ("9", "could not be found", "at 0")] {
        let variables = [("ZELLIJ_PANE_ID", pane), ("ZELLIJ_SESSION_NAME", "work")];
        let (said, calls) = with_stand_in("zellij", &variables, script);
        has(&said, says);
        assert_eq!(calls.last().unwrap(), last);
    }
}

#[test]
fn a_stored_pane_is_never_an_option_or_a_command() {
    for (program, variable) in [("wezterm", "WEZTERM_PANE"), ("tmux", "TMUX_PANE")] {
        for pane in ["--help", "%1;kill-server", "$(touch injected)"] {
            let mut variables = vec![(variable, pane)];
            variables.extend((program == "tmux").then_some(("TMUX", "/none/socket,1,0")));
            let (said, calls) = with_stand_in(program, &variables, "");
            assert!(said.contains(" is on /dev/pts/") && calls.is_empty(), "{said} {calls:?}");
        }
    }
}

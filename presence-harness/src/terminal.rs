//! Which terminal a process runs in. Variables outlive the pane that set them, and a wrong pane is
//! worse than none, so its ancestors have the last word.

use presence_core::{
    __private::terminal,
    Terminal,
    TerminalProgram::{self, Kitty, Tmux, Wezterm, Zellij},
};

use crate::{
    adapter::Variables,
    world::{Process, World},
};

const MAX_VALUE_BYTES: usize = 1_024;

/// Each program, innermost first, with its process's name and its variables for socket and pane.
const PROGRAMS: [(TerminalProgram, &str, &str, &str); 4] = [
    (Tmux, "tmux", "TMUX", "TMUX_PANE"),
    (Zellij, "zellij", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID"),
    (Wezterm, "wezterm", "WEZTERM_UNIX_SOCKET", "WEZTERM_PANE"),
    (Kitty, "kitty", "KITTY_LISTEN_ON", "KITTY_WINDOW_ID"),
];

/// Programs with windows of their own, which pass on the variables of the pane that started them.
const OTHERS: &[&str] = &[
    "alacritty",
    "code",
    "codium",
    "cursor",
    "foot",
    "footclient",
    "ghostty",
    "gnome-terminal-",
    "konsole",
    "sshd",
    "sshd-session",
    "st",
    "terminator",
    "tilix",
    "urxvt",
    "xfce4-terminal",
    "xterm",
    "zed",
    "zed-editor",
];

/// The terminal of the first of `lineage`, whose variables these are. The rest are its ancestors.
pub(crate) fn find(
    lineage: &[Process],
    variable: &Variables<'_>,
    world: &impl World,
) -> Option<Terminal> {
    let tty = lineage.iter().find_map(|process| process.tty.clone());
    let is_host = |it: &&Process| {
        OTHERS.contains(&it.name.as_str())
            || PROGRAMS.iter().any(|(_, name, ..)| it.name.starts_with(name))
    };
    let host = lineage.iter().skip(1).find(is_host);
    let value = |name| variable(name).filter(|it| (1..=MAX_VALUE_BYTES).contains(&it.len()));
    let mut programs = PROGRAMS
        .into_iter()
        .filter(|(_, name, ..)| host.is_none_or(|it| it.name.starts_with(name)));
    let pane = programs.find_map(|(program, _, socket, pane)| {
        let (socket, pane) = (value(socket), value(pane).filter(|it| is_pane(program, it))?);
        let socket =
            if program == Tmux { Some(tmux_socket(&socket?, host, world)?) } else { socket };
        Some((program, socket, pane))
    });
    (tty.is_some() || pane.is_some()).then(|| terminal(tty, pane))
}

fn is_pane(program: TerminalProgram, pane: &str) -> bool {
    let digits = if program == Tmux { pane.strip_prefix('%') } else { Some(pane) };
    digits.is_some_and(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit()))
}

/// `$TMUX` is the socket, the server's pid and a session. What has left that server's care, as a
/// daemon has, is in none of its panes.
fn tmux_socket(value: &str, host: Option<&Process>, world: &impl World) -> Option<String> {
    let [_, pid, socket] = value.rsplitn(3, ',').collect::<Vec<_>>()[..] else { return None };
    let pid = pid.parse().ok()?;
    let is_inside = match host {
        Some(host) => host.tie.pid == pid,
        None => !world.process(pid).is_some_and(|server| server.name.starts_with("tmux")),
    };
    is_inside.then(|| socket.to_owned())
}

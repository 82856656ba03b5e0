//! kitty, through its remote control. What others call a pane, it calls a window.

use std::process::Command;

use presence_host::{__private::tty_of, Entry};
use serde::Deserialize;

use super::{
    pane::{Attempt, Pane, Reached, closed, made, number},
    tool::ask,
};

#[derive(Deserialize)]
struct Frame {
    tabs: Vec<Tab>,
}

#[derive(Deserialize)]
struct Tab {
    windows: Vec<Window>,
}

#[derive(Deserialize)]
struct Window {
    id: u64,
    pid: Option<u32>,
}

pub fn reach(entry: &Entry, socket: Option<&str>, pane: &str) -> Attempt {
    let id = number(pane, "")?;
    let place = format!("kitty window {id}");
    // A stored address must not make us call another machine.
    let path = socket.and_then(|socket| socket.strip_prefix("unix:")).ok_or_else(|| {
        format!("to reach {place}, give kitty allow_remote_control and a unix: listen_on")
    })?;
    let kitty = |words: &[&str], refusal: &str| {
        ask(Command::new("kitty").args(["@", "--to", &format!("unix:{path}")]).args(words), refusal)
    };
    let list = kitty(&["ls"], "its kitty has gone, or does not allow remote control")?;
    // A list in a shape that we do not know tells nothing either way.
    let window = serde_json::from_str::<Vec<Frame>>(&list).ok().map(|frames| {
        let mut windows = frames.into_iter().flat_map(|it| it.tabs).flat_map(|tab| tab.windows);
        windows.find(|window| window.id == id).ok_or_else(|| closed(&place))
    });
    let pid = window.transpose()?.and_then(|window| window.pid);
    // Codex's session is tied to its server, so only the tty leads to its window.
    let tty = pid.and_then(tty_of);
    Pane { pid, tty: tty.as_deref(), numbered_since: made(path) }.check(entry, &place)?;
    let refusal = format!("kitty would not show window {id}");
    kitty(&["focus-window", "--match", &format!("id:{id}")], &refusal)?;
    Ok(Reached::Shown(place))
}

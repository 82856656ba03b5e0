//! WezTerm, through `wezterm cli`.

use std::process::Command;

use presence_host::Entry;
use serde::Deserialize;

use super::{
    pane::{Attempt, Pane, Reached, closed, made, number},
    tool::ask,
};

#[derive(Deserialize)]
struct Listed {
    pane_id: u64,
    tty_name: Option<String>,
}

pub fn reach(entry: &Entry, socket: Option<&str>, pane: &str) -> Attempt {
    let id = number(pane, "")?;
    let place = format!("WezTerm pane {id}");
    let wezterm = |words: &[&str], refusal: &str| {
        let mut command = Command::new("wezterm");
        command.envs(socket.map(|socket| ("WEZTERM_UNIX_SOCKET", socket)));
        ask(command.args(["cli", "--no-auto-start"]).args(words), refusal)
    };
    let list = wezterm(&["list", "--format", "json"], "its WezTerm has gone")?;
    // A list in a shape that we do not know tells nothing either way.
    let listed = serde_json::from_str::<Vec<Listed>>(&list).ok().map(|list| {
        list.into_iter().find(|listed| listed.pane_id == id).ok_or_else(|| closed(&place))
    });
    let tty = listed.transpose()?.and_then(|listed| listed.tty_name);
    Pane { pid: None, tty: tty.as_deref(), numbered_since: socket.and_then(made) }
        .check(entry, &place)?;
    let refusal = format!("WezTerm would not show pane {id}");
    wezterm(&["activate-pane", "--pane-id", &id.to_string()], &refusal)?;
    Ok(Reached::Shown(place))
}

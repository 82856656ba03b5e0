//! tmux, from inside the agent's server or from anywhere else.

use std::{env, fs, path::Path, process::Command};

use presence_host::Entry;

use super::{
    pane::{Attempt, Pane, Reached, closed, made, number},
    tool::ask,
};

/// A pane in one of the sessions that have its window.
struct Link<'a> {
    pid: &'a str,
    tty: &'a str,
    session: &'a str,
    window: &'a str,
    /// Such as `work:2.1`.
    shown: &'a str,
}

struct Client<'a> {
    active_at: u64,
    session: &'a str,
    name: &'a str,
}

pub fn reach(entry: &Entry, socket: Option<&str>, pane: &str) -> Attempt {
    let pane = format!("%{}", number(pane, "%")?);
    let place = format!("tmux pane {pane}");
    let socket = socket.filter(|socket| Path::new(socket).is_absolute());
    let socket = socket.ok_or("its tmux server is not known")?;
    let tmux = |words: &[&str], refusal: &str| {
        ask(Command::new("tmux").args(["-u", "-S", socket]).args(words), refusal)
    };
    let gone = "its tmux server has gone, or does not let us in";

    let format = "#{pane_id} #{pane_pid} #{pane_tty} #{session_id} #{window_id} \
                  #{session_name}:#{window_index}.#{pane_index}";
    let links = tmux(&["list-panes", "-a", "-F", format], gone)?;
    let links: Vec<_> = links.lines().filter_map(|line| Link::read(line, &pane)).collect();
    let first = links.first().ok_or_else(|| closed(&place))?;
    Pane { pid: first.pid.parse().ok(), tty: Some(first.tty), numbered_since: made(socket) }
        .check(entry, &place)?;

    let format = "#{client_activity} #{session_id} #{client_name}";
    let clients = tmux(&["list-clients", "-F", format], gone)?;
    let own = is_inside(socket).then(|| tmux(&["display-message", "-p", "#{client_name}"], gone));
    let own = own.and_then(Result::ok).unwrap_or_default();
    let link_for = |client: &Client| links.iter().find(|link| link.session == client.session);
    let is_own = |client: &Client| client.name == own.trim_end();
    let client = (clients.lines().filter_map(Client::read))
        .max_by_key(|client| (is_own(client), link_for(client).is_some(), client.active_at));
    let link = client.as_ref().and_then(link_for).unwrap_or(first);

    // Selecting a pane also ends the zoom of another that hides it.
    let window = format!("{}:{}", link.session, link.window);
    let mut words = vec!["select-window", "-t", &window, ";", "select-pane", "-t", &pane];
    if let Some(client) = client.as_ref().filter(|client| client.session != link.session) {
        words.extend([";", "switch-client", "-c", client.name, "-t", link.session]);
    }
    tmux(&words, &format!("tmux would not show pane {pane}"))?;

    let place = format!("{place} ({})", link.shown);
    Ok(match client {
        Some(client) if is_own(&client) => Reached::Shown(place),
        Some(client) => Reached::Shown(format!("{place}, on {}", client.name)),
        None => {
            let attach = ["tmux", "-S", socket, "attach", "-t", &pane];
            Reached::Detached(place, attach.map(str::to_owned).into())
        }
    })
}

/// Whether this process runs under that server. `$TMUX` is `SOCKET,PID,SESSION`.
fn is_inside(socket: &str) -> bool {
    let variable = env::var("TMUX").unwrap_or_default();
    let own = variable.rsplitn(3, ',').nth(2).and_then(|own| fs::canonicalize(own).ok());
    own.is_some() && own == fs::canonicalize(socket).ok()
}

impl<'a> Link<'a> {
    fn read(line: &'a str, pane: &str) -> Option<Self> {
        let [id, pid, tty, session, window, shown] = line.splitn(6, ' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        (id == pane).then_some(Self { pid, tty, session, window, shown })
    }
}

impl<'a> Client<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let [active_at, session, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self { active_at: active_at.parse().ok()?, session, name })
    }
}

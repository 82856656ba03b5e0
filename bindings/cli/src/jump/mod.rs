//! Takes a person to an agent's terminal, with one file for each terminal program.

mod kitty;
mod pane;
mod tmux;
mod tool;
mod wezterm;
mod zellij;

use std::process::Command;

use presence_host::{Entry, Presence, Terminal, TerminalProgram};

use self::pane::{Attempt, Reached};
use crate::{failure::Failure, term::describe};

/// How a jump went, with a sentence for the person. It holds users' text.
pub enum Landing {
    /// The agent's pane is in front.
    Arrived(String),
    /// It could only say where the agent is.
    Elsewhere(String),
}

/// Goes to the entry's pane or says where it is, and marks it seen. It prints nothing.
pub fn jump(table: &Presence, entry: &Entry) -> Result<Landing, Failure> {
    Ok(jump_or_attach(table, entry)?.0)
}

/// The same, with the command that would show a pane at which nobody is looking.
pub fn jump_or_attach(
    table: &Presence,
    entry: &Entry,
) -> Result<(Landing, Option<Command>), Failure> {
    let who = describe::named(entry);
    let is = if entry.outcome.is_some() { "was" } else { "is" };
    let mut attach = None;
    let mut landing = match entry.terminal.as_ref().and_then(|terminal| reach(entry, terminal)) {
        Some(Ok(Reached::Shown(place))) => Landing::Arrived(format!("went to {who}: {place}")),
        Some(Ok(Reached::Detached(place, words))) => {
            let line = shlex::try_join(words.iter().map(String::as_str)).map_err(Failure::new)?;
            attach.insert(Command::new(&words[0])).args(&words[1..]);
            Landing::Elsewhere(format!("{who} {is} in {place}; attach with: {line}"))
        }
        Some(Err(why)) => Landing::Elsewhere(format!("{who} {is} {}; {why}", whereabouts(entry))),
        None => Landing::Elsewhere(format!("{who} {is} {}", whereabouts(entry))),
    };
    // A store that cannot be written does not undo the jump.
    if let Err(error) = table.mark_seen(&entry.record.session) {
        let (Landing::Arrived(sentence) | Landing::Elsewhere(sentence)) = &mut landing;
        *sentence += &format!(" (not marked as seen: {error})");
    }
    Ok((landing, attach))
}

/// None when no pane is known.
fn reach(entry: &Entry, terminal: &Terminal) -> Option<Attempt> {
    let (socket, pane) = (terminal.socket.as_deref(), terminal.pane.as_deref()?);
    Some(match terminal.program? {
        TerminalProgram::Tmux => tmux::reach(entry, socket, pane),
        TerminalProgram::Wezterm => wezterm::reach(entry, socket, pane),
        TerminalProgram::Kitty => kitty::reach(entry, socket, pane),
        TerminalProgram::Zellij => zellij::reach(entry, socket, pane),
        _ => return None,
    })
}

/// Such as `on /dev/pts/4, process 812, in /work/shop`.
fn whereabouts(entry: &Entry) -> String {
    let tty = entry.terminal.as_ref().and_then(|terminal| terminal.tty.as_ref());
    let parts = [
        tty.map(|tty| format!("on {tty}")),
        entry.pid.map(|pid| format!("process {pid}")),
        Some(format!("in {}", entry.record.checkout.path)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

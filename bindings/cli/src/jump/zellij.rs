//! Zellij, through `zellij action`. It has a session's name where others have a socket.

use std::{
    collections::HashSet,
    process::Command,
    time::{Duration, Instant, SystemTime},
};

use presence_host::Entry;

use super::{
    pane::{Attempt, Pane, Reached, number},
    tool::ask,
};

const LONGEST_SEARCH: Duration = Duration::from_secs(10);

pub fn reach(entry: &Entry, session: Option<&str>, pane: &str) -> Attempt {
    let id = number(pane, "")?;
    let session = session.filter(|name| !name.starts_with('-') && !name.contains('/'));
    let session = session.ok_or("its Zellij session is not known")?;
    let place = format!("Zellij pane {id} of {session}");
    let gone = format!("the Zellij session {session} has gone");

    let sessions = ask(Command::new("zellij").args(["list-sessions", "--no-formatting"]), &gone)?;
    let about = sessions.lines().find_map(|line| line.strip_prefix(session)?.strip_prefix(" ["));
    if about.is_some_and(|about| about.contains("EXITED")) {
        return Err(gone);
    }
    Pane { numbered_since: about.and_then(created), ..Pane::default() }.check(entry, &place)?;

    let (zellij, pane) = (Actions { session, refusal: &gone }, format!("terminal_{id}"));
    let focused = zellij.focused()?;
    if focused.is_empty() {
        return Ok(Reached::Detached(place, ["zellij", "attach", session].map(Into::into).into()));
    }
    // With several clients, there is no telling which one a step would move.
    let is_shown = focused.contains(&pane)
        || zellij.run(&["focus-pane-id", &pane]).is_ok()
        || focused.len() == 1 && zellij.step_to(&pane)?;
    if is_shown { Ok(Reached::Shown(place)) } else { Err(format!("{place} could not be found")) }
}

struct Actions<'a> {
    session: &'a str,
    refusal: &'a str,
}

impl Actions<'_> {
    fn run(&self, words: &[&str]) -> Attempt<String> {
        let mut command = Command::new("zellij");
        ask(command.args(["--session", self.session, "action"]).args(words), self.refusal)
    }

    /// The pane of each client. Under a heading, a line has a client's number and then its pane.
    fn focused(&self) -> Attempt<Vec<String>> {
        let clients = self.run(&["list-clients"])?;
        let panes = clients.lines().skip(1).filter_map(|line| line.split_whitespace().nth(1));
        Ok(panes.map(str::to_owned).collect())
    }

    /// Before 0.44.1 no action takes a pane's number. This goes round the panes of each tab, and
    /// so ends where it began if the pane is in none.
    fn step_to(&self, pane: &str) -> Attempt<bool> {
        let start = Instant::now();
        for _ in self.run(&["query-tab-names"])?.lines() {
            let mut met = HashSet::new();
            loop {
                let focused = self.focused()?;
                if focused == [pane] || start.elapsed() > LONGEST_SEARCH {
                    return Ok(focused == [pane]);
                }
                if !met.insert(focused) {
                    break;
                }
                self.run(&["focus-next-pane"])?;
            }
            self.run(&["go-to-next-tab"])?;
        }
        Ok(false)
    }
}

/// The earliest time that `Created 1h 2m 3s ago]` can mean.
fn created(about: &str) -> Option<SystemTime> {
    let age = about.strip_prefix("Created ")?.split_once(" ago")?.0;
    let age = humantime::parse_duration(age).ok()?.checked_add(Duration::from_secs(1))?;
    SystemTime::now().checked_sub(age)
}

//! One machine through the user's own ssh, which runs `presence watch --entries` there.

use std::{
    io::{BufRead, BufReader, Read},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use presence_core::{__private::one_line, Dialect};

use crate::{
    limits::{KEEP, MACHINE_BYTES, pause_after},
    line,
    news::{Desk, NO_LIST, Standing, Trouble, Update, wall_clock},
};

/// Nothing may ask for a password, forward a port or outlive us as a master.
const OPTIONS: [&str; 8] = [
    "BatchMode=yes",
    "ConnectTimeout=5",
    "ServerAliveInterval=2",
    "ServerAliveCountMax=2",
    "ClearAllForwardings=yes",
    "ControlMaster=no",
    "RemoteCommand=none",
    "PermitLocalCommand=no",
];
const FIRST_LINE: Duration = Duration::from_secs(20);
/// ssh's own probes miss a stopped command, and a frozen master connection.
const SILENCE: Duration = Duration::from_secs(6);
const TICK: Duration = Duration::from_millis(500);
/// Lines that a login script may print first.
const MOST_GREETINGS: usize = 100;

/// The running ssh, which the view ends when it closes.
pub type Running = Arc<Mutex<Option<Child>>>;

type Complaint = Arc<Mutex<Option<Trouble>>>;

pub struct Host {
    pub name: String,
    pub dialect: Dialect,
    pub redact: bool,
    pub running: Running,
}

enum Break {
    Silence(Trouble),
    Nonsense(Trouble),
}

/// No node of a fleet has a space in its name.
pub fn id(host: &str) -> String {
    format!("ssh {host}")
}

pub fn end(running: &Running) {
    if let Some(mut child) = running.lock().take() {
        _ = child.kill().and_then(|()| child.wait());
    }
}

impl Host {
    /// Follows the host until the desk closes.
    pub fn follow(&self, desk: &dyn Desk) {
        let id = id(&self.name);
        // When the link was last steady, and when it last brought anything.
        let (mut steady_at, mut heard_at) = (Instant::now(), None);
        while !desk.is_closed() {
            let mut up_since = None;
            let cause = self.listen(desk, |update| {
                desk.update(&id, update)?;
                if up_since.is_none() {
                    desk.miss(&id, &self.name, None);
                }
                // A link that breaks as soon as it is made must not be made ever faster.
                if up_since.get_or_insert_with(Instant::now).elapsed() > SILENCE {
                    steady_at = Instant::now();
                }
                heard_at = Some(wall_clock());
                Ok(())
            });
            end(&self.running);
            let (standing, cause) = match cause {
                Break::Silence(cause) => (
                    heard_at.map_or(Standing::Unknown, Standing::Offline),
                    format!("unreachable: {cause}"),
                ),
                Break::Nonsense(cause) => (Standing::Unknown, format!("skipped: {cause}")),
            };
            desk.doubt(&id, standing);
            desk.miss(&id, &self.name, Some(cause));
            if steady_at.elapsed() > KEEP {
                desk.forget(&id);
            }
            // sshd shuts out a client that fails too often.
            thread::sleep(pause_after(steady_at.elapsed() * 3).max(Duration::from_secs(1)));
        }
    }

    /// Runs one ssh for as long as it makes sense.
    fn listen(
        &self,
        desk: &dyn Desk,
        mut tell: impl FnMut(Update) -> Result<(), Trouble>,
    ) -> Break {
        let (lines, complaint) = match self.start(desk) {
            Ok(pipes) => pipes,
            Err(error) => return Break::Silence(format!("cannot run ssh: {error}")),
        };
        let (mut beats, mut greetings, mut delay) = (None, 0, Delay::default());
        loop {
            let patience = beats.map_or(FIRST_LINE, |beats| if beats { SILENCE } else { TICK });
            let update = match lines.recv_timeout(patience) {
                Ok(text) if text.len() > MACHINE_BYTES => {
                    Err(format!("it sent more than {} MiB", MACHINE_BYTES >> 20))
                }
                Ok(text) if beats.is_none() && !text.starts_with(b"{") => {
                    greetings += 1;
                    if greetings <= MOST_GREETINGS {
                        continue;
                    }
                    Err(NO_LIST.into())
                }
                Ok(text) => {
                    line::read(&text, &self.name, self.dialect).and_then(|(update, has)| {
                        let is_first = beats.replace(has).is_none();
                        (update.is_whole || !is_first).then_some(update).ok_or(NO_LIST.into())
                    })
                }
                // A forced command that does not beat leaves it to ssh to notice a frozen link.
                Err(RecvTimeoutError::Timeout) if beats == Some(false) => Ok(Update::nothing()),
                Err(_) if beats.is_none() && greetings > 0 && complaint.lock().is_none() => {
                    Err(NO_LIST.into())
                }
                Err(RecvTimeoutError::Timeout) => {
                    return Break::Silence(format!("it sent nothing for {patience:?}"));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let said = complaint.lock().clone();
                    return Break::Silence(said.unwrap_or_else(|| "ssh has ended".into()));
                }
            };
            if let Err(cause) = update.and_then(|update| tell(delay.allow_for(update))) {
                return Break::Nonsense(cause);
            }
        }
    }

    /// Its lines, and the last thing that it said on stderr.
    fn start(&self, desk: &dyn Desk) -> std::io::Result<(Receiver<Vec<u8>>, Complaint)> {
        let mut running = self.running.lock();
        if desk.is_closed() {
            return Err(std::io::ErrorKind::Interrupted.into());
        }
        // ssh reads a port only in a URL. More colons make an IPv6 address.
        let has_port = !self.name.starts_with("ssh://") && self.name.matches(':').count() == 1;
        let destination = if has_port { format!("ssh://{}", self.name) } else { self.name.clone() };
        let child = Command::new("ssh")
            .args(["-T", "-a", "-x"])
            .args(OPTIONS.iter().flat_map(|option| ["-o", option]))
            .args(["--", &destination, "presence", "watch", "--entries", "--beat"])
            .args(self.redact.then_some("--redact"))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let child = running.insert(child);
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let ((sender, lines), complaint) = (mpsc::sync_channel(1), Complaint::default());
        let (said, (open, closed)) = (complaint.clone(), mpsc::channel::<()>());
        thread::Builder::new().spawn(move || {
            let _open = open;
            for text in stderr.into_iter().flat_map(|it| bounded_lines(it, 4_096)) {
                let text = one_line(String::from_utf8_lossy(&text).trim());
                if !text.is_empty() {
                    *said.lock() = Some(text);
                }
            }
        })?;
        thread::Builder::new().spawn(move || {
            let mut texts = stdout.into_iter().flat_map(|it| bounded_lines(it, MACHINE_BYTES));
            // Half a line is what a broken link leaves.
            let is_whole = |text: &Vec<u8>| text.ends_with(b"\n") || text.len() > MACHINE_BYTES;
            _ = texts.by_ref().filter(is_whole).try_for_each(|text| sender.send(text));
            _ = closed.recv_timeout(TICK);
        })?;
        Ok((lines, complaint))
    }
}

/// Tells a line that the link held up from a clock that differs: the quickest line gives the clock.
#[derive(Default)]
pub struct Delay {
    least_shift: Option<i64>,
}

impl Delay {
    /// A beat that comes late must not vouch for a need that the next line closes.
    pub fn allow_for(&mut self, update: Update) -> Update {
        let Some(shift) = update.shift else { return update };
        // A longer delay would have ended the link, so there a clock has been set.
        let is_likely = |least: &i64| (0..=SILENCE.as_millis() as i64).contains(&(shift - least));
        let least = *self.least_shift.insert(self.least_shift.filter(is_likely).unwrap_or(shift));
        let sent = update.heard.checked_sub(Duration::from_millis((shift - least) as u64));
        Update { shift: Some(least), heard: sent.unwrap_or(update.heard), ..update }
    }
}

/// Each with its line break. One that is longer than `most` comes in parts.
fn bounded_lines(pipe: impl Read, most: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut pipe = BufReader::new(pipe);
    std::iter::from_fn(move || {
        let mut text = Vec::new();
        pipe.by_ref().take(most as u64 + 1).read_until(b'\n', &mut text).ok()?;
        (!text.is_empty()).then_some(text)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_held_up_counts_from_when_it_was_sent() {
        let (mut delay, heard) = (Delay::default(), Instant::now());
        let mut arrives = |shift| {
            let update = delay.allow_for(Update { shift: Some(shift), heard, ..Update::nothing() });
            (update.shift, (heard - update.heard).as_millis())
        };
        assert_eq!(arrives(120), (Some(120), 0));
        assert_eq!(arrives(100), (Some(100), 0));
        assert_eq!(arrives(4_100), (Some(100), 4_000));
        assert_eq!(arrives(60_000), (Some(60_000), 0));
    }
}

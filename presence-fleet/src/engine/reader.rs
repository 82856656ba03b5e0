//! Follows every node of a fleet: subscribe, scan, load, and then read whichever rings or is due.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use presence_core::{__private::remote::moved, Dialect};
use redis::{Connection, RedisResult};

use super::{
    bell::Bell,
    keys,
    link::{HASTE, PATIENCE, Servers, be_patient},
    page::{self, Head, Page, Place},
};
use crate::{
    limits::{KEEP, LEASES, MACHINES, pause_after},
    names,
    news::{Desk, Standing, Trouble, Update, wall_clock},
    settings::Settings,
};

/// What the view calls the engine when it is missing. No node has this id, as it has no colon.
pub const FLEET: &str = "fleet";
/// Finds a node whose bell was lost, and keeps the connection from being closed as idle.
const RESCAN: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(250);
/// The nodes in one call, during which the engine serves nobody else.
const BATCH: usize = 100;

pub struct Reader<'a> {
    desk: &'a dyn Desk,
    folder: PathBuf,
    /// As they were last read from there.
    settings: Settings,
    servers: Servers,
    /// The nodes as which this store has published.
    own: HashSet<String>,
    dialect: Dialect,
    nodes: HashMap<String, Node>,
    has_answered: bool,
    down_since: Option<Instant>,
}

#[derive(Default)]
struct Node {
    place: Place,
    /// Whether its rows at that place were refused.
    is_skipped: bool,
    /// The engine's time at its last write.
    at: i64,
    /// The same from a head that went back in time.
    rolled_back: Option<i64>,
    /// When its lease runs out, while it has one.
    due: Option<Instant>,
    heard: Option<Instant>,
}

/// Asks whether this user may read other machines.
pub fn check(connection: &mut Connection) -> RedisResult<()> {
    // No user has an empty name.
    page::read(connection, &[(":", Place::default())]).map(drop)
}

impl<'a> Reader<'a> {
    pub fn new(desk: &'a dyn Desk, folder: PathBuf, settings: Settings, dialect: Dialect) -> Self {
        let (nodes, has_answered, down_since) = Default::default();
        let (servers, own) = (Servers { settings: settings.clone() }, HashSet::new());
        Self { desk, folder, settings, servers, own, dialect, nodes, has_answered, down_since }
    }

    /// Takes up what a later `fleet join` has saved, such as a new password, and says if it did.
    fn has_rejoined(&mut self) -> bool {
        let saved = Settings::load(&self.folder).ok().flatten();
        let Some(settings) = saved.filter(|it| *it != self.settings) else { return false };
        (self.servers, self.settings) = (Servers { settings: settings.clone() }, settings);
        true
    }

    /// Follows the fleet until the desk closes.
    pub fn follow(mut self) {
        while !self.desk.is_closed() {
            self.has_rejoined();
            self.own.extend(self.settings.publishes.then(|| self.settings.node()));
            let patience = if self.has_answered { PATIENCE } else { HASTE };
            let cause = match self.servers.connect(patience, check) {
                Ok((connection, ())) => match self.listen(connection) {
                    Ok(()) => continue,
                    Err(error) => self.servers.explain(&error),
                },
                Err(cause) => cause,
            };
            self.nodes.keys().for_each(|node| self.desk.doubt(node, Standing::Unknown));
            self.answer(Some(format!("unreachable: {cause}")));
            thread::sleep(pause_after(self.down_since.get_or_insert_with(Instant::now).elapsed()));
        }
    }

    fn answer(&mut self, trouble: Option<Trouble>) {
        self.desk.miss(FLEET, FLEET, trouble);
        self.has_answered = true;
    }

    /// Returns when the desk closes or the settings change.
    fn listen(&mut self, mut connection: Connection) -> RedisResult<()> {
        be_patient(&connection, PATIENCE)?;
        let bell = Bell::subscribe(self.servers.again()?)?;
        loop {
            let mut nodes = scan(&mut connection)?;
            nodes.extend(self.nodes.keys().cloned());
            self.refresh(&mut connection, nodes)?;
            self.answer(None);
            self.down_since = None;
            self.servers.learn_cluster(&mut connection);
            let (scanned, mut swept) = (Instant::now(), Instant::now());
            while scanned.elapsed() < RESCAN {
                let mut nodes = bell.take(TICK)?;
                // A node that is new may be this store under another name.
                let is_new = |it: &String| !self.nodes.contains_key(it) && !self.own.contains(it);
                let may_have_rejoined = nodes.is_empty() || nodes.iter().any(is_new);
                if self.desk.is_closed() || may_have_rejoined && self.has_rejoined() {
                    return Ok(());
                }
                if swept.elapsed() >= TICK {
                    swept = Instant::now();
                    let due =
                        self.nodes.iter().filter(|it| it.1.due.is_some_and(|due| due <= swept));
                    nodes.extend(due.map(|(name, _)| name.clone()));
                }
                self.refresh(&mut connection, nodes)?;
            }
        }
    }

    fn refresh(&mut self, connection: &mut Connection, nodes: HashSet<String>) -> RedisResult<()> {
        let mut left: Vec<_> = nodes.into_iter().filter(|it| !self.own.contains(it)).collect();
        while !left.is_empty() {
            let names = left.split_off(left.len().saturating_sub(BATCH));
            let place = |name| self.nodes.get(name).map(|it: &Node| it.place.clone());
            let asked: Vec<_> =
                names.iter().map(|it| (&**it, place(it).unwrap_or_default())).collect();
            let (now, pages) = page::read(connection, &asked)?;
            if pages.is_empty() {
                return Err((redis::ErrorKind::Parse, "the server gave no answer").into());
            }
            let (mut names, clock) = (names.into_iter(), Clock::at(now));
            for (page, name) in pages.into_iter().zip(names.by_ref()) {
                let wants_whole = self.take_in(&name, page, &clock);
                left.extend(wants_whole.then_some(name));
            }
            left.extend(names);
        }
        Ok(())
    }

    /// Says whether the node must be read again, whole.
    pub fn take_in(&mut self, name: &str, page: Page, clock: &Clock) -> bool {
        let (desk, label) = (self.desk, names::label(name).unwrap_or(name));
        let Some(head) = page.head().transpose() else {
            self.note_absence(name);
            return false;
        };
        if self.nodes.len() >= MACHINES && !self.nodes.contains_key(name) {
            let cause = format!("skipped: the machines beyond the first {MACHINES}");
            desk.miss("crowd", FLEET, Some(cause));
            return false;
        }
        let node = self.nodes.entry(name.to_owned()).or_default();
        let taken = match head {
            // The engine was restored from an older copy. Only the machine's next write is true.
            Ok(head) if head.at < node.at && node.rolled_back.is_none_or(|at| at == head.at) => {
                (node.rolled_back, node.due) = (Some(head.at), None);
                desk.doubt(name, node.silence());
                return false;
            }
            Ok(head) if node.is_skipped && !page.is_whole() => {
                let has_moved = head.place != node.place && node.place != Place::default();
                node.place = if has_moved { Place::default() } else { head.place };
                return has_moved;
            }
            Ok(head) => {
                let is_whole = page.is_whole();
                let update = node.advance(head, clock);
                page.rows(label, self.dialect).and_then(|(rows, removed)| {
                    desk.update(name, Update { is_whole, rows, removed, ..update })
                })
            }
            Err(cause) => {
                node.place = Place::default();
                Err(cause)
            }
        };
        if taken.is_err() {
            node.due = None;
            desk.doubt(name, Standing::Unknown);
        }
        if std::mem::replace(&mut node.is_skipped, taken.is_err()) || taken.is_err() {
            desk.miss(name, label, taken.err().map(|cause| format!("skipped: {cause}")));
        }
        false
    }

    /// A missing head ends nothing: the engine may have restarted empty.
    fn note_absence(&mut self, name: &str) {
        let Some(node) = self.nodes.get_mut(name) else { return };
        node.due = None;
        if std::mem::take(&mut node.is_skipped) {
            node.place = Place::default();
            self.desk.miss(name, name, None);
        }
        if node.heard.is_some_and(|heard| heard.elapsed() < KEEP) {
            self.desk.doubt(name, node.silence());
        } else {
            self.nodes.remove(name);
            self.desk.forget(name);
        }
    }
}

impl Node {
    /// Takes in a head, and gives all of an update but its rows.
    fn advance(&mut self, head: Head, clock: &Clock) -> Update {
        let span = |millis: i64| Duration::from_millis(millis.max(0) as u64);
        let age = span(clock.engine - head.at).min(KEEP);
        let left = span(head.until - clock.engine).min(LEASES.end().saturating_sub(age));
        let heard = match self.heard {
            Some(heard) if head.at == self.at => heard,
            _ => clock.steady.checked_sub(age).unwrap_or(clock.steady),
        };
        (self.place, self.at, self.rolled_back) = (head.place, head.at, None);
        (self.due, self.heard) = ((!left.is_zero()).then(|| clock.steady + left), Some(heard));
        let standing = match self.due {
            Some(_) => Standing::Online,
            None => Standing::Offline(moved(wall_clock(), -(age.as_millis() as i64))),
        };
        Update { standing, heard, shift: Some(clock.ahead - head.skew), ..Update::nothing() }
    }

    fn silence(&self) -> Standing {
        let since = |heard: Instant| moved(wall_clock(), -(heard.elapsed().as_millis() as i64));
        self.heard.map(since).map_or(Standing::Unknown, Standing::Offline)
    }
}

/// One moment, by the engine's clock and by ours.
pub struct Clock {
    engine: i64,
    steady: Instant,
    /// Our wall clock less the engine's.
    ahead: i64,
}

impl Clock {
    pub fn at(engine: i64) -> Self {
        let engine = engine.clamp(0, 1 << 50);
        Self { engine, steady: Instant::now(), ahead: wall_clock().as_millis() - engine }
    }
}

fn scan(connection: &mut Connection) -> RedisResult<HashSet<String>> {
    let ([pattern, ..], mut nodes, mut cursor) = (keys::of("*"), HashSet::new(), 0_u64);
    loop {
        let heads: Vec<Vec<u8>>;
        (cursor, heads) = redis::cmd("SCAN")
            .arg((cursor, "MATCH", &pattern, "COUNT", 5_000))
            .query(connection)?;
        let found = heads.iter().filter_map(|head| keys::node_of(str::from_utf8(head).ok()?));
        nodes.extend(found.filter(|node| names::label(node).is_some()).map(str::to_owned));
        if cursor == 0 || nodes.len() > 2 * MACHINES {
            return Ok(nodes);
        }
    }
}

//! Copies this machine's board to the engine, one way, for as long as there is reason to.

pub mod seat;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use presence_core::{
    __private::{Sight, remote::may_alert},
    Result,
};
use presence_host::{
    __private::{
        Publication, Signal,
        board::{BoardChange, BoardEvent, Differences},
        create_private_file, publisher,
    },
    Presence,
};

use self::seat::{CONNECTING, POLL, Seat, flush_request};
use crate::{
    engine::{
        link::Servers,
        writer::{Push, Writer},
    },
    limits::{KEEP, pause_after},
    news::{Trouble, wall_clock},
    settings::{self, Settings, not_joined},
};

/// How often it looks at its settings, its connection and a request to flush.
const CHORES: Duration = Duration::from_millis(500);
/// Readers alert only on what a machine has confirmed, so beats come this often after a need.
const QUICKEST_BEAT: Duration = Duration::from_millis(500);
/// Longer than a hook holds the lock.
const SEAT_PATIENCE: Duration = Duration::from_millis(300);
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);
/// Enough for a mirror that has lost the engine to try once more.
const FLUSH_PATIENCE_IF_DOWN: Duration = Duration::from_secs(3);

/// How long a mirror stays, unless it is stopped or the fleet is left.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stay {
    /// Until the board has been empty for two leases.
    UntilIdle,
    /// For good.
    Always,
    /// For good, and if another mirror runs, it waits to take that one's place.
    InReserve,
}

/// One store's mirror. One thread runs it, and any may stop it.
pub struct Mirror {
    table: Presence,
    folder: PathBuf,
    settings: Settings,
    is_stopping: AtomicBool,
    wake: Mutex<Option<Signal>>,
}

/// What outlasts a connection.
struct Shift<'a> {
    stay: Stay,
    seat: Seat,
    tell: &'a dyn Fn(Option<&str>),
    /// When the board last had a row.
    busy_at: Instant,
    /// Whether the engine may list rows that we wrote.
    has_listed: bool,
    down_since: Option<Instant>,
}

impl Mirror {
    /// Fails unless the store in `folder` has joined a fleet and may publish.
    pub fn new(table: &Presence, folder: &Path) -> Result<Self> {
        let settings = Settings::load(folder)?.ok_or_else(not_joined)?;
        settings.require(settings.publishes, "publish")?;
        let (is_stopping, wake) = Default::default();
        Ok(Self { table: table.clone(), folder: folder.to_owned(), settings, is_stopping, wake })
    }

    /// Has [`run`](Self::run) push the board once more, and return.
    pub fn stop(&self) {
        self.is_stopping.store(true, SeqCst);
        self.wake.lock().as_ref().inspect(|signal| signal.notify());
    }

    /// False if another mirror runs. `tell` hears of each new trouble, and of its end.
    pub fn run(&self, stay: Stay, tell: &dyn Fn(Option<&str>)) -> Result<bool> {
        let mut asked_at = None;
        loop {
            let Some(seat) = Seat::take(&self.folder, SEAT_PATIENCE)? else {
                match stay {
                    Stay::InReserve if !self.is_stopping.load(SeqCst) => continue,
                    Stay::InReserve
                        if self
                            .have_other_flush(*asked_at.get_or_insert_with(Instant::now), tell) =>
                    {
                        continue;
                    }
                    _ => return Ok(false),
                }
            };
            let busy_at = Instant::now();
            let mut shift =
                Shift { stay, seat, tell, busy_at, has_listed: false, down_since: None };
            self.serve(&mut shift);
            shift.seat.vacate();
            // A hook that came while the lock was held has started nobody.
            if self.must_leave() || !self.has_rows() {
                return Ok(true);
            }
        }
    }

    /// Waits until the running mirror has pushed, and says whether it seems to have left instead.
    fn have_other_flush(&self, start: Instant, tell: &dyn Fn(Option<&str>)) -> bool {
        let request = flush_request(&self.folder);
        _ = create_private_file(&request);
        while request.exists() {
            // On a full disk it may hold the seat and have no state to show.
            let Some(other) = seat::running(&self.folder) else {
                return start.elapsed() < FLUSH_PATIENCE;
            };
            let patience = if other.up { FLUSH_PATIENCE } else { FLUSH_PATIENCE_IF_DOWN };
            if start.elapsed() > patience {
                _ = fs::remove_file(&request);
                tell(Some(other.error.as_deref().unwrap_or("the mirror does not answer")));
                break;
            }
            thread::sleep(POLL);
        }
        false
    }

    fn has_rows(&self) -> bool {
        self.table.board().is_ok_and(|board| !board.is_empty())
    }

    fn must_leave(&self) -> bool {
        self.is_stopping.load(SeqCst)
            || Settings::load(&self.folder).ok().flatten().as_ref() != Some(&self.settings)
    }

    fn serve(&self, shift: &mut Shift<'_>) {
        let mut servers = Servers { settings: self.settings.clone() };
        let owner = settings::owner(&self.folder);
        shift.seat.say(Some(CONNECTING.into()));
        loop {
            // A stop gets one more try, which begins after it.
            let is_last = self.is_stopping.load(SeqCst);
            // It connects before it reads, so that what it sends is fresh.
            let published =
                Writer::connect(&mut servers, &owner).and_then(|it| self.publish(it, shift));
            let Err(trouble) = published else { return };
            if shift.seat.say(Some(trouble.clone())) {
                (shift.tell)(Some(&trouble));
            }
            let resume = Instant::now()
                + pause_after(shift.down_since.get_or_insert_with(Instant::now).elapsed());
            while Instant::now() < resume && !self.must_leave() {
                thread::sleep(CHORES / 4);
                // Whoever asked may have been killed since, and must not keep up the haste.
                let asked_at =
                    fs::metadata(flush_request(&self.folder)).and_then(|it| it.modified());
                if asked_at.is_ok_and(|at| at.elapsed().is_ok_and(|it| it < FLUSH_PATIENCE)) {
                    break;
                }
            }
            if self.has_rows() {
                shift.busy_at = Instant::now();
            }
            // Rows that have ended here are still to be taken back.
            let idle = if shift.has_listed { KEEP } else { 2 * self.settings.lease() };
            let has_left = !self.is_stopping.load(SeqCst) && self.must_leave();
            if is_last
                || has_left
                || shift.stay == Stay::UntilIdle && shift.busy_at.elapsed() > idle
            {
                return;
            }
        }
    }

    /// Sends everything, and then each difference, until it is time to leave.
    fn publish(&self, mut writer: Writer<'_>, shift: &mut Shift<'_>) -> Result<(), Trouble> {
        let of_store = |error| format!("the store cannot be read: {error}");
        let sight = if self.settings.titles { Sight::Titled } else { Sight::Redacted };
        let mut publisher = publisher(&self.table, sight).map_err(of_store)?;
        *self.wake.lock() = Some(publisher.signal());
        let (lease, request) = (self.settings.lease(), flush_request(&self.folder));
        let (mut differences, now) = (Differences::default(), Instant::now());
        let (mut beat_at, mut chores_at, mut stirred_at) = (now, now, None);
        loop {
            let (mut is_last, mut is_flush) = (self.is_stopping.load(SeqCst), false);
            if Instant::now() >= chores_at {
                chores_at = Instant::now() + CHORES;
                let is_idle = shift.stay == Stay::UntilIdle && shift.busy_at.elapsed() > 2 * lease;
                (is_last, is_flush) = (is_idle || self.must_leave(), request.exists());
                writer.check_open()?;
            }
            let until = if is_last || is_flush { now } else { beat_at.min(chores_at) };
            let Publication { mut board, ends } = publisher
                .next(until.saturating_duration_since(Instant::now()))
                .map_err(of_store)?;
            let has_rows = !board.entries.is_empty();
            if has_rows {
                (shift.busy_at, shift.has_listed) = (Instant::now(), true);
            }
            board.entries.extend(ends);
            let change = differences.of(board);
            if change.is_some() || is_last || Instant::now() >= beat_at {
                writer.push(&push_of(
                    change.as_ref(),
                    if is_last { Duration::ZERO } else { lease },
                ))?;
                shift.has_listed = has_rows;
                if change.is_some_and(|it| it.entries.iter().any(may_alert)) {
                    stirred_at = Some(Instant::now());
                }
                let calm = stirred_at.map_or(lease, |at| (at.elapsed() / 2).max(QUICKEST_BEAT));
                beat_at = Instant::now() + calm.min(lease / 3);
                shift.seat.say(None);
                shift.down_since.take().inspect(|_| (shift.tell)(None));
            }
            if is_flush {
                _ = fs::remove_file(&request);
            }
            if is_last {
                return Ok(());
            }
        }
    }
}

/// With no change it is a beat.
fn push_of(change: Option<&BoardChange>, lease: Duration) -> Push<'_> {
    match change {
        Some(BoardChange { event, now, entries, removed }) => {
            Push { is_whole: *event == BoardEvent::Board, now: *now, entries, removed, lease }
        }
        None => Push { is_whole: false, now: wall_clock(), entries: &[], removed: &[], lease },
    }
}

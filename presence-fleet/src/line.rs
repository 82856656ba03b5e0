//! The lines of `presence watch --entries`, as they are written and as ssh brings them.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use presence_core::{__private::remote::Note, Dialect, Entry, Timestamp};
use presence_host::__private::{
    FORMAT, Publication,
    board::{BoardChange, BoardEvent, Differences, Reading},
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    limits::MACHINE_ROWS,
    news::{Missing, Row, Standing, Trouble, Update, check_format, nonsense, wall_clock},
};

/// A little under the second between two readings.
const BEAT: Duration = Duration::from_millis(700);

/// One line.
#[derive(Serialize)]
pub struct Line {
    #[serde(flatten)]
    change: BoardChange,
    format: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ended: Vec<Entry>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    notes: BTreeMap<String, Note>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    beats: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<Vec<Missing>>,
}

/// Turns publications into lines.
#[derive(Default)]
pub struct Lines {
    board: Differences,
    ends: Differences,
    missing: Option<Vec<Missing>>,
    /// When the last line was given, if there is to be one each second.
    last_beat: Option<Instant>,
}

impl Lines {
    /// With `beats`, a second without news gives an empty difference.
    pub fn new(beats: bool) -> Self {
        Self { last_beat: beats.then(Instant::now), ..Self::default() }
    }

    /// The next line, if there is news. Only a merged view says what is `missing`.
    pub fn of(&mut self, publication: Publication, missing: Option<Vec<Missing>>) -> Option<Line> {
        let (Publication { board, ends }, event) = (publication, BoardEvent::Difference);
        let now = board.now;
        let ended =
            self.ends.of(Reading { now, entries: ends }).map_or(Vec::new(), |it| it.entries);
        let is_due = self.last_beat.is_some_and(|last| last.elapsed() >= BEAT);
        let is_news = is_due || !ended.is_empty() || missing != self.missing;
        let empty = || BoardChange { event, now, entries: Vec::new(), removed: Vec::new() };
        let change = self.board.of(board).or_else(|| is_news.then(empty))?;
        let note = |entry: &Entry| (entry.record.session.clone(), Note::of(entry));
        let notes = change.entries.iter().chain(&ended).map(note);
        let notes = notes.filter(|(_, note)| *note != Note::default()).collect();
        self.missing.clone_from(&missing);
        self.last_beat = self.last_beat.map(|_| Instant::now());
        let beats = self.last_beat.is_some();
        Some(Line { change, format: FORMAT, ended, notes, beats, missing })
    }
}

/// Read first, since a newer format may have another shape.
#[derive(Deserialize)]
struct Versioned {
    format: Option<String>,
}

#[derive(Deserialize)]
struct Received<'a> {
    event: &'a str,
    now: Timestamp,
    #[serde(borrow)]
    entries: Vec<&'a RawValue>,
    removed: Vec<String>,
    #[serde(borrow, default)]
    ended: Vec<&'a RawValue>,
    #[serde(default)]
    notes: HashMap<String, Note>,
    #[serde(default)]
    beats: bool,
}

/// What a line says, and whether it promises another within a second.
pub fn read(line: &[u8], machine: &str, dialect: Dialect) -> Result<(Update, bool), Trouble> {
    let Versioned { format } = serde_json::from_slice(line).map_err(nonsense)?;
    check_format(format.as_deref().unwrap_or(FORMAT))?;
    let Received { event, now, entries, removed, ended, notes, beats } =
        serde_json::from_slice(line).map_err(nonsense)?;
    if !["board", "difference"].contains(&event) {
        return Err("it sent an event that is not known".into());
    }
    if entries.len() + ended.len() > MACHINE_ROWS {
        return Err(format!("it has more than {MACHINE_ROWS} rows"));
    }
    let note = |session: &str| notes.get(session).copied().unwrap_or_default();
    let row = |entry| Row::read(entry, note, now, (machine, dialect));
    let update = Update {
        is_whole: event == "board",
        rows: entries.into_iter().chain(ended).map(row).collect::<Result<_, _>>()?,
        removed,
        standing: Standing::Online,
        heard: Instant::now(),
        shift: Some(wall_clock().as_millis() - now.as_millis()),
    };
    Ok((update, beats))
}

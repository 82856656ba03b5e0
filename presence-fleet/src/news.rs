//! What a source tells the view of its machines, whichever way it reaches them.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use presence_core::{
    __private::{
        one_line,
        remote::{Claim, Note},
    },
    Dialect, Entry, Timestamp,
};
use presence_host::__private::FORMAT;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::limits::ROW_BYTES;

/// Why something could not be used, for a person.
pub type Trouble = String;

pub const NO_LIST: &str = "it sent something that is not a list of sessions";

/// A part of the list that cannot be shown as it is now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Missing {
    /// `fleet`, an ssh host, or a machine of the fleet.
    pub source: String,
    /// When this reader first found it so.
    pub since: Timestamp,
    /// Why, for a person.
    pub cause: String,
}

impl Missing {
    /// What follows a cause's first word is another program's, and may hold a path.
    pub(crate) fn shown(&self, redact: bool) -> Self {
        let kind = self.cause.split(':').next().filter(|_| redact);
        Self { cause: kind.unwrap_or(&self.cause).to_owned(), ..self.clone() }
    }
}

/// One checked entry, with its times by its own machine's clock.
pub struct Row {
    pub entry: Entry,
    /// When it was read there.
    pub at: Timestamp,
    pub bytes: usize,
}

impl Row {
    pub fn read(
        entry: &RawValue,
        note: impl FnOnce(&str) -> Note,
        at: Timestamp,
        (machine, dialect): (&str, Dialect),
    ) -> Result<Self, Trouble> {
        let bytes = entry.get().len();
        if bytes > ROW_BYTES {
            return Err(format!("it sent a row of more than {} KiB", ROW_BYTES >> 10));
        }
        let claim: Claim = serde_json::from_str(entry.get()).map_err(nonsense)?;
        let note = note(claim.session());
        let entry = claim.accept(note, machine, dialect).map_err(|error| {
            format!("it sent a row with a bad {}", one_line(error.field().unwrap_or("record")))
        })?;
        Ok(Self { entry, at, bytes })
    }
}

/// The parser's own words would quote the machine's text, and logs hold none.
pub fn nonsense(_: serde_json::Error) -> Trouble {
    NO_LIST.into()
}

pub fn check_format(format: &str) -> Result<(), Trouble> {
    let major = |format: &str| format.split('.').next()?.parse::<u32>().ok();
    match (major(format), major(FORMAT)) {
        (theirs, ours) if theirs == ours => Ok(()),
        (Some(theirs), ours) if Some(theirs) > ours => {
            Err(format!("it uses the newer format {theirs}; upgrade presence here"))
        }
        _ => Err("its format is not known".into()),
    }
}

/// Whether a machine vouches for its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Online,
    /// It has been silent since then, by our clock.
    Offline(Timestamp),
    /// We cannot tell.
    Unknown,
}

/// A machine's state, or how that differs from the last.
pub struct Update {
    /// Whether `rows` are all that it has.
    pub is_whole: bool,
    pub rows: Vec<Row>,
    pub removed: Vec<String>,
    pub standing: Standing,
    /// When it last showed that these are its rows.
    pub heard: Instant,
    /// Our clock less its own, in milliseconds.
    pub shift: Option<i64>,
}

impl Update {
    /// It is still there, and nothing has changed.
    pub fn nothing() -> Self {
        let (rows, removed, heard) = (Vec::new(), Vec::new(), Instant::now());
        Self { is_whole: false, rows, removed, standing: Standing::Online, heard, shift: None }
    }
}

/// Where a source leaves its news. A machine is known by an `id` that no other source gives.
pub trait Desk: Send + Sync {
    /// Fails if the machine is over a limit. Its next update must then be whole.
    fn update(&self, id: &str, update: Update) -> Result<(), Trouble>;
    /// Keeps its rows, with this standing.
    fn doubt(&self, id: &str, standing: Standing);
    /// Drops it and its rows.
    fn forget(&self, id: &str);
    /// Names what is missing, or with no cause says that it is there. Either is a source's answer.
    fn miss(&self, id: &str, label: &str, cause: Option<Trouble>);
    /// Whether nobody looks any more.
    fn is_closed(&self) -> bool;
}

pub fn wall_clock() -> Timestamp {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Timestamp::from_millis(since.as_millis() as i64).unwrap_or_default()
}

//! What a harness's file can say, in words that no harness owns. It holds none of the file's text.

use std::fmt;

use crate::step::Failure;

/// What came of reading a tail.
pub enum Reading {
    /// It is enough.
    Said(Verdict),
    /// A longer one would tell more. If there is none to be had, this stands.
    SoFar(Result<Verdict, Trouble>),
    /// It is not what this harness is known to write.
    Strange,
}

/// Why a file says nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    /// It is not there.
    Missing,
    /// It is not a regular file that we may read.
    Unreadable,
    /// Its shape is not one that we know.
    Strange,
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "is not there",
            Self::Unreadable => "is not a regular file that can be read",
            Self::Strange => "has a shape that this version does not know",
        })
    }
}

/// What a file says. Each part has the epoch milliseconds at which it became so.
#[derive(Clone, Default)]
pub struct Verdict {
    pub(crate) turn: Option<(Turn, i64)>,
    /// The action of a dialog that is open, and when it was last known to be.
    pub(crate) asking: Option<(&'static str, i64)>,
    /// When that dialog opened.
    pub(crate) asked_at: i64,
    /// Every dialog that opened before this has closed.
    pub(crate) answered_at: Option<i64>,
    /// Subagents and calls that have finished, by their ids.
    pub(crate) finished: Vec<(String, i64)>,
    /// Whether a turn that began before the last write has left no trace.
    pub(crate) may_be_undone: bool,
    /// When the file was last written.
    pub(crate) written_at: i64,
}

#[derive(Clone, Copy)]
pub(crate) enum Turn {
    /// It began then.
    Began,
    /// It had begun by then, and nothing has ended it.
    GoesOn,
    Over,
    /// It is over, and the person is asked to approve its plan.
    Planned,
    Failed(Failure),
}

impl Verdict {
    pub(crate) fn is_at_work(&self) -> bool {
        matches!(self.turn, Some((Turn::Began | Turn::GoesOn, _)))
    }
}

//! What a harness's file can say, in words that no harness owns. It holds none of the file's text.

use std::fmt;

use crate::step::Failure;

/// Past this many finished calls and subagents, a file is read afresh.
const MOST_CARRIED: usize = 1_024;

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
    /// It is over, and no hook would tell: the person has stopped it.
    Cut,
    /// It is over, and the person is asked to approve its plan.
    Planned,
    Failed(Failure),
}

impl Verdict {
    pub(crate) fn is_at_work(&self) -> bool {
        matches!(self.turn, Some((Turn::Began | Turn::GoesOn, _)))
    }

    /// Whether the lines that gave `later` can be understood without those that gave this.
    pub(crate) fn goes_on_in(&self, later: &Self) -> bool {
        self.is_at_work()
            && later.is_at_work()
            && self.asking.is_none()
            && self.finished.len() < MOST_CARRIED
    }

    /// This, and what still holds of the lines before.
    pub(crate) fn after(mut self, earlier: &Self) -> Self {
        if let (Some((Turn::GoesOn, _)), Some((Turn::Began, _))) = (self.turn, earlier.turn) {
            self.turn = earlier.turn;
        }
        if self.asking.is_none() {
            self.answered_at = self.answered_at.max(earlier.answered_at);
        }
        let older = earlier.finished.iter().filter(|&it| !self.finished.contains(it));
        self.finished.extend(older.cloned().collect::<Vec<_>>());
        self
    }
}

//! Writing what says which agent a row is, and that someone has looked at it.

use std::sync::Arc;

use super::{
    engine::Engine,
    pass::{Pass, Stop},
};
use crate::{
    Code, Error, Result,
    contract::{
        error::{invalid_argument, not_found},
        text::one_line,
    },
    limits::HISTORY_MS,
    rules::label::{Label, Naming, line_of},
    store::traits::{Lookup, Occasion, Past, Row},
};

/// How many parents are searched for a circle.
const MOST_SEARCHED: usize = 256;

impl Engine {
    /// Clears `finished` or `failed`.
    pub fn mark_seen(&self, session: &str) -> Result<()> {
        self.retouch(session, true, |row| row.timing.is_unseen = false)
    }

    /// Replaces the name that a session was given.
    pub fn rename(&self, session: &str, name: Option<&str>) -> Result<()> {
        self.retouch(session, false, |row| {
            Arc::make_mut(row.label.get_or_insert_default()).name = name.and_then(line_of);
        })
    }

    /// Changes a live or ended row, with no event, no new revision and no later deadline.
    fn retouch(&self, session: &str, sees: bool, change: impl Fn(&mut Row)) -> Result<()> {
        let lookup = Lookup::Session(session);
        self.call()?.write(|pass| {
            if let Some(row) = pass.find_living(lookup, None)? {
                let mut changed = row.clone();
                change(&mut changed);
                pass.txn.put(changed, Some(&row), Occasion::Aged)?;
            } else {
                let past = Some(pass.past(Past::Session(session))?).filter(|it| !it.is_empty());
                for mut ended in past.ok_or_else(|| Stop::Refused(not_found(lookup)))? {
                    change(&mut ended.row);
                    ended.is_unseen &= !sees;
                    pass.txn.keep(ended)?;
                }
            }
            // So that lists which follow the table look again.
            pass.has_news = true;
            Ok(())
        })
    }
}

impl Pass<'_> {
    /// The label of a row after a report by a writer that knows this much.
    pub(super) fn label(
        &mut self,
        previous: Option<&Row>,
        naming: Option<&Naming>,
    ) -> Result<Option<Arc<Label>>, Stop> {
        let stored = previous.and_then(|row| row.label.as_ref());
        let history_ms = Some(self.config.history_ms).filter(|&it| it != HISTORY_MS);
        if naming.is_none() && history_ms.is_none() {
            return Ok(stored.cloned());
        }
        let mut label = stored.map(|label| (**label).clone()).unwrap_or_default();
        if let Some(naming) = naming {
            match &naming.given.parent {
                Some(parent) => self.check_parent(parent, previous)?,
                None if previous.is_none() => label.parent = self.session_above(naming)?,
                None => {}
            }
            label = naming.over(label);
        }
        label.history_ms = history_ms.or(label.history_ms);
        Ok((label != Label::default()).then(|| Arc::new(label)))
    }

    /// A person has spoken to the agent with this key again, and so knows that it had failed.
    pub(super) fn forgive(&mut self, key: &str) -> Result<()> {
        for mut ended in self.txn.history(Past::UnseenOf(key))? {
            ended.is_unseen = false;
            self.txn.keep(ended)?;
        }
        Ok(())
    }

    fn check_parent(&mut self, parent: &str, child: Option<&Row>) -> Result<(), Stop> {
        let mut above = self.txn.find(Lookup::Session(parent))?;
        if above.is_none() && self.past(Past::Session(parent))?.is_empty() {
            let message = format!("parent must be a session's ref, not {:?}", one_line(parent));
            return Err(Stop::Refused(Error::new(Code::NotFound, Some("parent"), message)));
        }
        let Some(child) = child else { return Ok(()) };
        for _ in 0..MOST_SEARCHED {
            let Some(row) = above else { break };
            if row.id == child.id {
                let problem = "must not be the session itself or one of its descendants";
                return Err(Stop::Refused(invalid_argument("parent", problem)));
            }
            let next = row.label.as_ref().and_then(|label| label.parent.as_deref());
            above = next.map(|next| self.txn.find(Lookup::Session(next))).transpose()?.flatten();
        }
        Ok(())
    }

    /// The session of the nearest ancestor that has any. A program's first is its own, but a
    /// harness's server has many that are equal.
    fn session_above(&mut self, naming: &Naming) -> Result<Option<String>> {
        for &tie in &naming.ancestors {
            match &self.txn.tied(tie, 2)?[..] {
                [] => {}
                [first, _] if first.extra.is_some() => return Ok(None),
                [first, ..] => return Ok(Some(first.record.session.clone())),
            }
        }
        Ok(None)
    }
}

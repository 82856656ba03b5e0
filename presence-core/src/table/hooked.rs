//! Finding the row that a hook is for: its own, or one that was tied to its process before.

use super::{
    engine::Engine,
    modify::apply,
    pass::{Pass, Stop},
};
use crate::{
    Event, Reported, Result,
    rules::{
        edit::{Current, Edit, Sender, guest_of},
        history::Exit,
        patch::Patch,
        report::check_key,
    },
    store::traits::{Lookup, Patience, Row, Tie},
};

/// How many rows of one process are searched. A shared server has one for each open session.
const MOST_TIED: usize = 256;

/// Picks the row that hooks have made for a process, among all that they keep.
type Choice = fn(Tie, &[Row]) -> Option<&Row>;

impl Engine {
    /// As `modify` for a hook, with a hook's patience. One that `ends` its session is asked to
    /// `decide` only for a row that is not its own.
    pub fn modify_hooked(
        &self,
        sender: &Sender,
        ends: bool,
        mut decide: impl FnMut(&Current<'_>) -> Edit,
    ) -> Result<Option<Reported>> {
        check_key(&sender.key)?;
        let mut call = self.call()?;
        call.patience = Patience::Brief;
        call.write(|pass| pass.modify_hooked(sender, ends, |current| Ok(decide(current))))
    }

    /// Starts the session of `key` with this patch, in place of the hooked row that `choose`
    /// picks, whose hooks then drive it. The table's identity comes with it.
    pub fn take_over(
        &self,
        key: &str,
        tie: Tie,
        patch: &Patch,
        choose: Option<Choice>,
    ) -> Result<(Option<Reported>, u64)> {
        check_key(key)?;
        self.call()?.write(|pass| {
            let lookup = Lookup::Key(key);
            let own = pass.find_living(lookup, Some(tie))?;
            // In this very transaction, or a hook that came in between would keep a row of its own.
            let all = if choose.is_some() { pass.txn.hooked(usize::MAX)? } else { Vec::new() };
            let hooked = choose.and_then(|choose| choose(tie, &all));
            let hooked = hooked.filter(|row| row.key.as_deref() != Some(key));
            let patch = hooked.map_or_else(|| patch.clone(), |row| patch.hosting(row));
            let reported = apply(pass, patch.into(), lookup, own.as_ref(), Some(tie))?;
            hooked.map(|row| pass.end(row, Exit::Replaced)).transpose()?;
            Ok((reported, pass.txn.identity().id))
        })
    }

    /// Every row that hooks keep.
    pub fn hooked_rows(&self) -> Result<Vec<Row>> {
        self.call()?.read(|pass| Ok(pass.txn.hooked(usize::MAX)?))
    }

    /// The row that the hooks with this key drive, which may have another key.
    pub fn hooked_row(&self, key: &str) -> Result<Option<Row>> {
        self.call()?.read(|pass| match pass.find_living(Lookup::Key(key), None)? {
            Some(row) => Ok(Some(row)),
            None => Ok(pass.txn.hooked(usize::MAX)?.into_iter().find(|row| hosts(row, key))),
        })
    }
}

fn hosts(row: &Row, key: &str) -> bool {
    row.extra.as_deref().and_then(guest_of) == Some(key)
}

impl Pass<'_> {
    pub(super) fn modify_hooked(
        &mut self,
        sender: &Sender,
        ends: bool,
        decide: impl FnOnce(&Current<'_>) -> Result<Edit>,
    ) -> Result<Option<Reported>, Stop> {
        let lookup = Lookup::Key(&sender.key);
        let own = match ends {
            // Its process is not checked: it has probably exited since it said goodbye.
            true => self.find(lookup)?,
            false => self.find_living(lookup, sender.tie)?,
        };
        if let Some(row) = own.as_ref().filter(|_| ends) {
            let record = self.end(row, Exit::Farewell { is_abrupt: sender.is_abrupt })?;
            return Ok(Some(Reported { record, created: false, event: Event::Ended }));
        }
        if sender.is_prompt {
            self.forgive(&sender.key)?;
        }
        let decide = |current: &Current<'_>| {
            let mut edit = decide(current)?;
            if let Edit::Patch(patch) = &mut edit {
                patch.naming.clone_from(&sender.naming);
            }
            Ok(edit)
        };
        let host = if own.is_none() { self.host_for(sender, !ends)? } else { None };
        if ends {
            // Hooks overtake each other, and one that comes late must not start the session.
            self.txn.note_ended(self.secret().number(&sender.key))?;
        }
        let Some(host) = host else {
            return if ends { Ok(None) } else { self.edit(own, lookup, sender.tie, decide) };
        };
        let ended = !hosts(&host, &sender.key) && self.has_ended(lookup)?;
        let edit = decide(&Current { ended, is_guest: true, ..self.current(Some(&host)) });
        apply(self, edit.map_err(Stop::Refused)?, host.address(), Some(&host), None)
    }

    /// The row that these hooks drive already, or else the only one of their process that no
    /// hooks drive.
    fn host_for(&mut self, sender: &Sender, may_move_in: bool) -> Result<Option<Row>> {
        let mut vacant = None;
        for &tie in sender.tie.iter().chain(&sender.launchers) {
            let mut rows = self.txn.tied(tie, MOST_TIED)?;
            if let Some(index) = rows.iter().position(|row| hosts(row, &sender.key)) {
                return Ok(Some(rows.swap_remove(index)));
            }
            rows.retain(|row| row.extra.as_ref().is_none_or(|extra| extra.is_empty()));
            if may_move_in && vacant.is_none() && rows.len() == 1 {
                vacant = rows.pop();
            }
        }
        Ok(vacant)
    }
}

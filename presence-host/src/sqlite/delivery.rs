//! Taking letters from the inbox within a transaction, so that each is applied exactly once.

use std::collections::{HashSet, VecDeque};

use presence_core::{__private::store::Letter, Error};

use super::{format::FORMAT, inbox::Envelope, sql::Sql, trouble::Trouble, txn::SqlTxn};

impl SqlTxn<'_> {
    /// Lists the inbox. A letter's name is committed with its effect, and its file deleted after
    /// that, so `delivered` tells which files a killed writer left behind.
    fn list_letters(&mut self) -> Result<VecDeque<String>, Trouble> {
        let mut queue = self.folder.inbox.queue()?;
        if self.meta.format < FORMAT {
            return Ok(queue);
        }
        let names = self.database.readable("SELECT name FROM delivered", [], |row| row.get(0))?;
        let mut gone: HashSet<String> = names.into_iter().collect();
        queue.retain(|name| {
            let left_behind = gone.take(name);
            let waits = left_behind.is_none();
            self.sequel.delivered.extend(left_behind);
            waits
        });
        if self.is_writing() {
            let sql = "DELETE FROM delivered WHERE name = ?";
            gone.iter().try_for_each(|name| self.execute(sql, [name]))?;
        }
        Ok(queue)
    }

    pub(super) fn first_letter(&mut self) -> Result<Option<Letter>, Trouble> {
        if self.letters.is_none() {
            self.letters = Some(self.list_letters()?);
        }
        while let Some(name) = self.letters.as_ref().and_then(VecDeque::front) {
            match self.folder.inbox.open::<Envelope>(name)? {
                Ok(envelope) => {
                    self.sender = Some(envelope.reporter);
                    return Ok(Some(envelope.letter));
                }
                Err(fault) => self.pass_letter(Some(fault))?,
            }
        }
        (self.has_letters, self.sequel.emptied) = (false, true);
        Ok(None)
    }

    pub(super) fn pass_letter(&mut self, refusal: Option<Error>) -> Result<(), Trouble> {
        self.sender = None;
        let name = self.letters.as_mut().and_then(VecDeque::pop_front);
        if let Some(name) = name.filter(|_| self.is_writing()) {
            self.execute("INSERT INTO delivered VALUES (?)", [&name])?;
            self.sequel.delivered.push(name);
            self.sequel.refusal = refusal.or(self.sequel.refusal.take());
        }
        Ok(())
    }
}

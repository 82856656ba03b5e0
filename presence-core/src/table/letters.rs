//! Hooks that found the store locked: writing one down, and applying it later as if on time.

use serde_json::Value;

use super::{
    engine::Engine,
    pass::{Pass, Stop},
};
use crate::{
    Code, Config, Error, Result,
    limits::HISTORY_MS,
    rules::edit::Sender,
    store::{
        memory::MemoryStore,
        traits::{Access, Letter, Lookup, Occasion, Patience, Row, Store},
    },
};

/// The most letters that one transaction applies.
const STRIDE: usize = 256;

impl Engine {
    /// The letter for a hook that runs now. Without a `hook`, it ends the session.
    pub fn letter(&self, sender: Sender, hook: Option<Value>) -> Result<Letter> {
        let call = self.call()?;
        let Config { stale_after_ms, expire_after_ms, max_sessions, history_ms, .. } = self.config;
        let (at, session, history_ms) = (call.now, call.mint()?, Some(history_ms));
        Ok(Letter {
            at,
            sender,
            session,
            stale_after_ms,
            expire_after_ms,
            max_sessions,
            history_ms,
            hook,
        })
    }

    /// One step of catching up, with a hook's patience. It is `store_busy` if letters remain.
    pub fn catch_up_briefly(&self) -> Result<()> {
        let mut call = self.call()?;
        call.patience = Patience::Brief;
        call.write(|_| Ok(()))
    }
}

impl Pass<'_> {
    /// Applies the oldest letters, and says whether that was all.
    pub fn deliver_letters(&mut self) -> Result<bool, Stop> {
        for _ in 0..STRIDE {
            let Some(letter) = self.txn.next_letter()? else { return Ok(true) };
            let refusal = match self.deliver(&letter) {
                Err(Stop::Refused(error)) => Some(error),
                result => result.map(|()| None)?,
            };
            self.txn.finish_letter(refusal)?;
        }
        Ok(false)
    }

    /// The rows as they will be once the inbox has been applied.
    pub fn preview_letters(&mut self) -> Result<Vec<Row>> {
        let mut letters = Vec::new();
        while let Some(letter) = self.txn.next_letter()? {
            let key = self.secret().number(&letter.sender.key);
            letters.push((letter, self.txn.has_ended(key)?.then_some(key)));
            self.txn.finish_letter(None)?;
        }
        let (copy, mut rows) = (MemoryStore::named(self.txn.identity()), self.txn.rows()?);
        copy.transact(self.now, Access::Write, Patience::Full, &mut |txn| {
            rows.drain(..).try_for_each(|row| txn.put(row, None, Occasion::Aged))?;
            letters
                .iter()
                .filter_map(|&(_, ended)| ended)
                .try_for_each(|key| txn.note_ended(key))?;
            let mut pass = Pass::new(self.engine, txn, self.now);
            // One that is refused changes nothing, here as later.
            letters.iter().for_each(|(letter, _)| _ = pass.deliver(letter));
            rows = txn.rows()?;
            Ok(())
        })?;
        Ok(rows)
    }

    fn deliver(&mut self, letter: &Letter) -> Result<(), Stop> {
        let &Letter { stale_after_ms, expire_after_ms, max_sessions, .. } = letter;
        let history_ms = letter.history_ms.unwrap_or(HISTORY_MS);
        let config =
            Config { stale_after_ms, expire_after_ms, max_sessions, history_ms, ..*self.config };
        // A release that knows no inbox may have written the row since.
        let heard =
            self.txn.find(Lookup::Key(&letter.sender.key))?.map(|row| row.record.reported_at);
        let then = letter.at.max(heard.unwrap_or_default()).min(self.now);
        let mut pass = Pass {
            config: &config,
            minted: Some(&letter.session),
            heard: self.heard.take(),
            ..Pass::new(self.engine, self.txn, then)
        };
        let result = pass.apply_letter(letter);
        self.has_news |= pass.has_news;
        self.heard = pass.heard;
        result
    }

    fn apply_letter(&mut self, letter: &Letter) -> Result<(), Stop> {
        let environment = &self.engine.environment;
        let unreadable = || Error::new(Code::InvalidJson, None, "its step is not one that we know");
        self.modify_hooked(&letter.sender, letter.hook.is_none(), |current| {
            environment.decide(letter, current).ok_or_else(unreadable)
        })?;
        Ok(())
    }
}

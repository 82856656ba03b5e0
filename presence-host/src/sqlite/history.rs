//! The `history` table. A row that cannot be read is passed over until its turn to go.

use presence_core::{
    __private::store::{Ended, Past},
    limits::MAX_HISTORY,
};
use rusqlite::{params, params_from_iter};

use super::{
    codec::{self, Copied, select_history},
    format::FORMAT,
    sql::Sql,
    trouble::Trouble,
    txn::SqlTxn,
};

impl SqlTxn<'_> {
    pub(super) fn keep_ended(&mut self, ended: &Ended) -> Result<(), Trouble> {
        let (row, record) = (&ended.row, self.text_of(&ended.row.record)?);
        self.execute(
            "INSERT OR REPLACE INTO history (id, session, address, hooks_key, forget_at, is_unseen,
             has_died, ending, pid, revision, timing, label, extra, record)
             VALUES (nullif(?, 0),?,?,?,?,?,?,?,?,?,?,?,?,?)",
            params![
                row.id,
                row.record.session,
                codec::address(row.address()),
                row.hooks_key(),
                ended.forget_at,
                ended.is_unseen,
                ended.has_died,
                serde_json::to_string(&ended.ending)?,
                row.tie.map(|tie| tie.pid),
                row.revision as i64,
                serde_json::to_string(&row.timing)?,
                row.label.as_ref().map(serde_json::to_string).transpose()?,
                row.extra.as_ref().map(serde_json::to_string).transpose()?,
                record,
            ],
        )?;
        let pushed_out = self.database.last_insert_rowid().saturating_sub(MAX_HISTORY as i64);
        self.execute("DELETE FROM history WHERE id <= ?", [pushed_out])
    }

    pub(super) fn select_history(&mut self, which: Past<'_>) -> Result<Vec<Ended>, Trouble> {
        if self.meta.format < FORMAT {
            return Ok(Vec::new());
        }
        let (sql, name) = match which {
            Past::All => (select_history!(""), None),
            Past::Session(session) => (select_history!("WHERE session = ?"), Some(session)),
            Past::Key(key) => (select_history!("WHERE address = 'key:' || ?"), Some(key)),
            Past::Unseen => (select_history!("WHERE is_unseen"), None),
            Past::UnseenOf(key) => {
                (select_history!("WHERE is_unseen AND hooks_key = ?"), Some(key))
            }
        };
        let copied = Copied::select(self.source(), sql, params_from_iter(name), (1, usize::MAX))?;
        if which == Past::All {
            self.end_read()?;
        }
        Ok(copied.rows().filter_map(|cells| cells.ended(self.client.dialect)).collect())
    }

    /// When the first session is to be erased, in epoch milliseconds.
    pub(super) fn history_due(&self) -> Result<Option<i64>, Trouble> {
        let due = |row: &rusqlite::Row<'_>| Ok(row.get(0).ok());
        Ok(self
            .database
            .first("SELECT forget_at FROM history ORDER BY forget_at", [], due)?
            .flatten())
    }

    pub(super) fn trim_history(&self) -> Result<(), Trouble> {
        let now = self.now.as_millis();
        if self.history_due()?.is_some_and(|due| due <= now) {
            self.execute("DELETE FROM history WHERE forget_at <= ?", [now])?;
        }
        Ok(())
    }
}

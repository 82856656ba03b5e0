//! The `journal` table.

use presence_core::{
    __private::{
        retention::{Mark, floor, weight},
        store::Logged,
    },
    Event, Timestamp,
};
use rusqlite::params;

use super::{
    codec::{self, AMENDED, BEAT, Copied, select_changes},
    sql::Sql,
    trouble::Trouble,
    txn::SqlTxn,
};

const SELECT_MARKS: &str = "SELECT seq, at, bytes_before FROM journal ORDER BY seq";

fn seq(number: i64) -> Result<u64, Trouble> {
    codec::counter(number).ok_or_else(|| Trouble::damaged("a change's number is out of range"))
}

/// A time or a size that is not a number counts as zero, so that change is the first to go.
fn mark(row: &rusqlite::Row<'_>) -> Result<Mark, Trouble> {
    let at = row.get(1).ok().and_then(Timestamp::from_millis).unwrap_or_default();
    let offset = row.get(2).ok().and_then(codec::counter).unwrap_or(0);
    Ok(Mark { seq: seq(row.get(0)?)?, at, offset })
}

impl SqlTxn<'_> {
    /// The mark of the next change.
    fn next(&mut self) -> Result<Mark, Trouble> {
        if let Some(next) = self.next {
            return Ok(next);
        }
        let sql = "SELECT seq, at, bytes_before + bytes FROM journal ORDER BY seq DESC";
        let last = self.database.first(sql, [], mark)?;
        let last =
            last.unwrap_or(Mark { seq: self.meta.last_seq.max(0) as u64, ..Mark::default() });
        Ok(*self.next.insert(Mark { seq: last.seq + 1, at: self.now, ..last }))
    }

    pub(super) fn oldest(&self) -> Result<Option<Mark>, Trouble> {
        self.database.first(SELECT_MARKS, [], mark)
    }

    pub(super) fn journal_span(&mut self) -> Result<(u64, u64), Trouble> {
        let next = self.next()?.seq;
        Ok((floor(self.oldest()?.map_or(next, |oldest| oldest.seq), next), next - 1))
    }

    pub(super) fn append_change(&mut self, change: Logged) -> Result<(), Trouble> {
        let (mark, bytes) = (self.next()?, weight(&change));
        let record = self.text_of(&change.record)?;
        let leaves = matches!(change.event, Event::Ended | Event::Expired);
        self.execute(
            "INSERT INTO journal (seq, at, bytes_before, bytes, event, cause, new_needs, key,
             record, ending) VALUES (?,?,?,?,?,?,?,?,?,?)",
            params![
                mark.seq as i64,
                mark.at.as_millis(),
                mark.offset as i64,
                bytes as i64,
                if change.amends { AMENDED } else { change.event.as_str() },
                change.cause.map(|cause| cause.as_str()).or(change.beat.then_some(BEAT)),
                change.new_needs,
                change.key.as_deref(),
                record,
                leaves.then(|| serde_json::to_string(&change.ending)).transpose()?,
            ],
        )?;
        self.next = Some(Mark { seq: mark.seq + 1, offset: mark.offset + bytes, ..mark });
        self.written = Some((change.record, record));
        Ok(())
    }

    pub(super) fn changes_after(
        &mut self,
        after: u64,
        most: usize,
    ) -> Result<Vec<(u64, Option<Logged>)>, Trouble> {
        let sql = self.statement(select_changes!("WHERE seq > ? ORDER BY seq"));
        let likely = (self.next()?.seq.saturating_sub(after + 1) as usize).min(most);
        let copied = Copied::select(self.source(), sql, [after as i64], (likely, most))?;
        self.end_read()?;
        copied.rows().map(|it| Ok((seq(it.id())?, it.change(self.client.dialect)))).collect()
    }

    pub(super) fn trim_journal(&mut self) -> Result<(), Trouble> {
        let next = self.next()?;
        if !self.oldest()?.is_some_and(|oldest| oldest.overdue(&next)) {
            return Ok(());
        }
        let mut kept = next.seq;
        self.database.each(SELECT_MARKS, [], |row| {
            let mark = mark(row)?;
            kept = if mark.outlived(&next) { next.seq } else { mark.seq };
            Ok(kept == next.seq)
        })?;
        self.execute("DELETE FROM journal WHERE seq < ?", [kept as i64])?;
        if kept == next.seq {
            self.execute("UPDATE meta SET last_seq = ?", [kept as i64 - 1])?;
        }
        Ok(())
    }
}

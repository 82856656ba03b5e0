//! The `sessions` table. Writes name their columns, so that a newer minor format's survive.

use presence_core::{
    __private::store::{Logged, Row, Tie},
    Event,
};
use rusqlite::{Params, params};
use serde_json::json;

use super::{
    boots,
    codec::{self, Copied, Select, select_changes, select_rows},
    format::FORMAT,
    sql::Sql,
    trouble::Trouble,
    txn::SqlTxn,
};
use crate::sys::machine::boot;

impl SqlTxn<'_> {
    /// The first `most` rows of a query. A write sets aside those that cannot be read.
    pub(super) fn select_rows(
        &mut self,
        sql: Select,
        params: impl Params,
        most: usize,
    ) -> Result<Vec<Row>, Trouble> {
        let copied = Copied::select(self.source(), self.statement(sql), params, (1, most))?;
        let rows = self.decode(&copied, false)?;
        if self.is_writing() {
            std::mem::take(&mut self.sequel.unreadable)
                .into_iter()
                .try_for_each(|id| self.set_aside(id))?;
        }
        Ok(rows)
    }

    pub(super) fn all_rows(&mut self) -> Result<Vec<Row>, Trouble> {
        let likely = self.meta.sessions.clamp(1, 10_000) as usize;
        let sql = self.statement(select_rows!("ORDER BY id"));
        let copied = Copied::select(self.source(), sql, [], (likely, usize::MAX))?;
        self.decode(&copied, true)
    }

    fn decode(&mut self, copied: &Copied, is_last: bool) -> Result<Vec<Row>, Trouble> {
        let elsewhere = self.elsewhere(copied.rows().filter_map(|cells| cells.boot()))?;
        if is_last {
            self.end_read()?;
        }
        let mut rows = Vec::with_capacity(copied.rows().len());
        for cells in copied.rows() {
            match cells.row(self.client.dialect, &elsewhere) {
                Some(row) => rows.push(row),
                None => self.sequel.unreadable.push(cells.id()),
            }
        }
        Ok(rows)
    }

    /// Other machines' boots, which are looked up only if one of `boots` is not the present one.
    fn elsewhere(&self, mut boots: impl Iterator<Item = i64>) -> Result<Vec<i64>, Trouble> {
        match boots.any(|it| it != boot()) {
            true => self.database.boots_elsewhere(&self.meta),
            false => Ok(Vec::new()),
        }
    }

    pub(super) fn all_ties(&self) -> Result<Vec<Tie>, Trouble> {
        let sql = "SELECT DISTINCT pid, pid_start, pid_boot, pid_namespace FROM sessions
                   WHERE pid IS NOT NULL";
        let mut ties = self.database.readable(sql, [], |row| {
            let (pid, start, boot, namespace) = row.try_into()?;
            Ok(Tie { pid, start, boot, namespace, elsewhere: false })
        })?;
        let elsewhere = self.elsewhere(ties.iter().map(|tie| tie.boot))?;
        ties.iter_mut().for_each(|tie| tie.elsewhere = elsewhere.contains(&tie.boot));
        Ok(ties)
    }

    /// Takes a row out of the table. Watchers hear that it expired, if the journal still holds a
    /// record of it that can be read.
    fn set_aside(&mut self, id: i64) -> Result<(), Trouble> {
        let sql = "SELECT session, address, extra, record FROM sessions WHERE id = ?";
        let found = self.database.first(sql, [id], |row| {
            let bytes = |index| row.get_ref(index).ok()?.as_bytes().ok();
            Ok([0, 1, 2, 3]
                .map(|index| bytes(index).map(|it| String::from_utf8_lossy(it).into_owned())))
        })?;
        let [session, address, extra, record] =
            found.ok_or_else(|| Trouble::damaged("an index names a row that is not there"))?;
        let session = session.unwrap_or_else(|| format!("row {id}"));
        self.delete_row(id)?;
        let sql = self.statement(select_changes!("WHERE instr(record, ?) ORDER BY seq DESC"));
        let mentions = Copied::select(self.source(), sql, [&session], (1, 8))?;
        let mut changes = mentions.rows().filter_map(|cells| cells.change(self.client.dialect));
        if let Some(last) = changes.find(|change| change.record.session == session) {
            let (event, (cause, new_needs, beat, ending, amends)) =
                (Event::Expired, Default::default());
            self.append_change(Logged { event, cause, new_needs, beat, ending, amends, ..last })?;
        }
        let kept =
            json!({"session": session, "address": address, "extra": extra, "record": record});
        self.sequel.set_aside.push(kept);
        Ok(())
    }

    pub(super) fn delete_row(&mut self, id: i64) -> Result<(), Trouble> {
        self.execute("DELETE FROM sessions WHERE id = ?", [id])?;
        self.resize(-1)
    }

    fn resize(&mut self, by: i64) -> Result<(), Trouble> {
        self.meta.sessions = self.meta.sessions.saturating_add(by);
        self.execute("UPDATE meta SET sessions = ?", [self.meta.sessions])
    }

    pub(super) fn write_row(
        &mut self,
        row: &Row,
        previous: Option<&Row>,
        reported: bool,
    ) -> Result<(), Trouble> {
        let (client, sender) = (self.client, self.sender.clone());
        let reporter = reported.then_some(sender.as_ref().unwrap_or(&client.reporter));
        let record = self.text_of(&row.record)?;
        let extra = row.extra.as_ref().map(serde_json::to_string).transpose()?;
        let since = serde_json::to_string(&row.needs_since)?;
        let timing = serde_json::to_string(&row.timing)?;
        let label = row.label.as_ref().map(serde_json::to_string).transpose()?;
        let (revision, due) = (row.revision as i64, row.due());
        let state = params![
            revision,
            row.stale_at,
            row.expires_at,
            since,
            row.commit,
            extra,
            record,
            timing,
            label
        ];
        let mut id = row.id;
        if previous.is_some() {
            self.execute(
                "UPDATE sessions SET revision = ?, stale_at = ?, expires_at = ?, needs_since = ?,
                 commit_id = ?, extra = ?, record = ?, timing = ?, label = ?,
                 reporter = coalesce(?, reporter) WHERE id = ?",
                &*[state, params![reporter, id]].concat(),
            )?;
            // An early `due` costs one needless look, and spares frequent reports the index's page.
            let slack =
                if reported { due.saturating_sub(self.now.as_millis()).max(0) / 8 } else { 0 };
            self.execute(
                "UPDATE sessions SET due = ?2 WHERE id = ?3 AND due NOT BETWEEN ?1 AND ?2",
                [due - slack, due, id],
            )?;
        } else {
            let address = codec::address(row.address());
            self.execute(
                "INSERT INTO sessions (revision, stale_at, expires_at, needs_since, commit_id,
                 extra, record, timing, label, due, reporter, address, session)
                 VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
                &*[state, params![due, reporter, address, row.record.session]].concat(),
            )?;
            id = self.database.last_insert_rowid();
            self.resize(1)?;
        }
        if let Some(tie) = row.tie.filter(|&tie| previous.is_none_or(|it| it.tie != Some(tie))) {
            self.execute(
                "UPDATE sessions SET pid = ?, pid_start = ?, pid_boot = ?, pid_namespace = ?
                 WHERE id = ?",
                params![tie.pid, tie.start, tie.boot, tie.namespace, id],
            )?;
            boots::record(self.database)?;
        }
        // To the second, so that a burst of reports writes this page once.
        let second = self.now.as_millis() / 1_000;
        if reported && (sender.is_some() || self.database.noted_in.replace(second) != second) {
            self.execute(
                "INSERT INTO reporters (reporter, format, last_seen) VALUES (?1, ?2, ?3)
                 ON CONFLICT (reporter) DO UPDATE SET format = ?2, last_seen = ?3
                 WHERE last_seen / 1000 != ?3 / 1000 OR format != ?2",
                params![reporter, FORMAT.0, self.now.as_millis()],
            )?;
        }
        Ok(())
    }
}

//! Running statements on a connection, each prepared once.

use rusqlite::{Connection, Params, Row, types::FromSql};

use super::trouble::Trouble;

pub(super) trait Sql {
    /// Gives the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize, Trouble>;

    /// Calls `visit` with each row until it gives false.
    fn each(
        &self,
        sql: &str,
        params: impl Params,
        visit: impl FnMut(&Row<'_>) -> Result<bool, Trouble>,
    ) -> Result<(), Trouble>;

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row<'_>) -> Result<T, Trouble>,
    ) -> Result<Option<T>, Trouble> {
        let mut found = None;
        self.each(sql, params, |row| Ok(found.replace(read(row)?).is_some()))?;
        Ok(found)
    }

    /// The first column of the first row.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>, Trouble> {
        self.first(sql, params, |row| Ok(row.get(0)?))
    }

    /// The rows that `read` can make sense of.
    fn readable<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Trouble> {
        let mut found = Vec::new();
        self.each(sql, params, |row| {
            found.extend(read(row));
            Ok(true)
        })?;
        Ok(found)
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize, Trouble> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<bool, Trouble>,
    ) -> Result<(), Trouble> {
        let mut statement = self.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()?
            && visit(row)?
        {}
        Ok(())
    }
}

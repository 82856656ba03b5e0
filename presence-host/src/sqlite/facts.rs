//! What the database says of itself and of who has written to it.

use presence_core::{__private::store::Txn, Timestamp};
use serde::Serialize;

use super::{
    format::{FORMAT, Format},
    sql::Sql,
    trouble::Trouble,
    txn::SqlTxn,
};

/// One version of one binding that has written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reporter {
    /// `rust`, `c`, `python`, `node` or `cli`.
    pub binding: String,
    /// Its version.
    pub version: String,
    /// The store format that it writes.
    pub format: String,
    /// Its last report, to within a second.
    pub last_seen: Timestamp,
    /// How many sessions it was the last to report.
    pub sessions: usize,
    /// Whether its format differs from this library's, which is allowed.
    pub version_skew: bool,
}

/// What `status` says of the database.
pub(crate) struct Facts {
    pub format: Format,
    pub created_at: Timestamp,
    pub writable: bool,
    pub reporters: Vec<Reporter>,
}

impl Facts {
    pub(super) fn read(txn: &SqlTxn<'_>) -> Result<Self, Trouble> {
        let sql = "SELECT reporter, format, last_seen,
                   (SELECT count(*) FROM sessions WHERE sessions.reporter = reporters.reporter)
                   FROM reporters ORDER BY reporter";
        let reporters = txn.database.readable(sql, [], |row| {
            let (name, format): (String, _) = (row.get(0)?, Format(row.get(1)?));
            let (binding, version) = name.split_once(' ').unwrap_or((&name, ""));
            Ok(Reporter {
                binding: binding.to_owned(),
                version: version.to_owned(),
                format: format.to_string(),
                last_seen: Timestamp::from_millis(row.get(2)?).unwrap_or_default(),
                sessions: row.get::<_, u32>(3)? as usize,
                version_skew: format != FORMAT,
            })
        })?;
        let (format, created_at) = (txn.meta.format, txn.meta.identity.created_at);
        Ok(Self { format, created_at, writable: txn.writable(), reporters })
    }
}

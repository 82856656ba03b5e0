//! Which machine each boot belonged to. Another boot of this machine is over, and its processes
//! are dead. Another machine's, as when a home folder is shared, may be running still.

use rusqlite::Connection;

use super::{sql::Sql, trouble::Trouble};
use crate::sys::machine::{boot, machine};

const MAX_BOOTS: i64 = 1_024;

/// Notes that the present boot is this machine's.
pub(super) fn record(connection: &Connection) -> Result<(), Trouble> {
    let sql = "INSERT INTO boots SELECT ?1, ?2
               WHERE NOT EXISTS (SELECT 1 FROM boots WHERE boot = ?1 AND machine = ?2)";
    if connection.run(sql, [boot(), machine()])? > 0 {
        connection.run("DELETE FROM boots WHERE rowid <= last_insert_rowid() - ?", [MAX_BOOTS])?;
    }
    Ok(())
}

/// The boots that only other machines have claimed. Containers on one kernel share theirs.
pub(super) fn elsewhere(connection: &Connection) -> Result<Vec<i64>, Trouble> {
    let sql = "SELECT boot, machine FROM boots";
    let all = connection.readable(sql, [], |row| <(i64, i64)>::try_from(row))?;
    let is_ours = |it| it == boot() || all.contains(&(it, machine()));
    Ok(all.iter().map(|&(boot, _)| boot).filter(|&boot| !is_ours(boot)).collect())
}

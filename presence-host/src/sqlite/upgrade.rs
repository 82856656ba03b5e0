//! Bringing a database up to date: after an older release, a reboot or the loss of a table.

use super::{
    boots,
    database::{Database, Meta},
    folder::Folder,
    format::{FORMAT, MIGRATIONS},
    sql::Sql,
    trouble::Trouble,
};
use crate::sys::{machine::boot, random::random};

/// The size beyond which the check after a reboot may not fit into a hook's time.
const QUICK_CHECK_PAGES: i32 = 2_048;

impl Database {
    /// Whether `upgrade` has more to do than to note that another machine wrote last.
    pub fn needs_upgrade(&self, meta: &Meta) -> Result<bool, Trouble> {
        Ok(meta.format < FORMAT || self.has_rebooted(meta)?)
    }

    /// Migrates, and recovers from a reboot. Every write begins so, because an older release can
    /// create the store anew at any time.
    pub fn upgrade(&self, folder: &Folder, meta: Meta, in_haste: bool) -> Result<Meta, Trouble> {
        if meta.format >= FORMAT && !is_other_boot(&meta) {
            return Ok(meta);
        }
        if meta.format < FORMAT {
            self.migrate(meta.format)?;
        }
        if self.has_rebooted(&meta)? {
            if in_haste && self.number("PRAGMA page_count")? > QUICK_CHECK_PAGES {
                return Err(Trouble::Busy);
            }
            self.check_and_rename()?;
        }
        if meta.format < FORMAT || self.has_rebooted(&meta)? {
            folder.keep_spare();
        }
        self.run("UPDATE meta SET boot = ?1 WHERE ?1 != 0", [boot()])?;
        boots::record(self)?;
        self.meta()
    }

    /// Puts back the tables that are missing, and says whether any was.
    pub fn restore_tables(&self) -> Result<bool, Trouble> {
        let count = || self.number("SELECT count(*) FROM sqlite_master");
        self.run("BEGIN", [])?;
        let (format, before) = (self.meta()?.format, count()?);
        MIGRATIONS.iter().filter(|it| it.to <= format).try_for_each(|it| self.apply(it))?;
        if count()? == before {
            return Ok(false);
        }
        self.check_and_rename()?;
        self.run("COMMIT", []).map(|_| true)
    }

    fn has_rebooted(&self, meta: &Meta) -> Result<bool, Trouble> {
        Ok(is_other_boot(meta) && !self.boots_elsewhere(meta)?.contains(&meta.boot))
    }

    pub fn boots_elsewhere(&self, meta: &Meta) -> Result<Vec<i64>, Trouble> {
        if meta.format < FORMAT { Ok(Vec::new()) } else { boots::elsewhere(self) }
    }

    /// Nothing is ever synced, so after a power loss the file may be torn, or older than a cursor.
    /// A new identity makes every cursor void.
    fn check_and_rename(&self) -> Result<(), Trouble> {
        if self.value::<String>("PRAGMA integrity_check(1)", [])?.is_none_or(|it| it != "ok") {
            return Err(Trouble::damaged("it failed its integrity check"));
        }
        let id = i64::from_le_bytes(random().map_err(Trouble::Other)?);
        let sql = "UPDATE meta SET identity = ?, sessions = (SELECT count(*) FROM sessions)";
        self.run(sql, [id]).map(drop)
    }
}

fn is_other_boot(meta: &Meta) -> bool {
    meta.boot != boot() && boot() != 0
}

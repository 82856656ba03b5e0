//! The flags that choose which rows `ls` and `top` show.

use std::{collections::HashSet, path::PathBuf};

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use presence_fleet::__private::Remotes;
use presence_host::{
    __private::{Sight, board::Reading, checkout_path, now, view},
    Entry, Harness, Presence, Result, Snapshot,
};

#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Filter {
    /// Show only the sessions in this folder's checkout
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    #[arg(value_parser = PathBufValueParser::new().map(|path: PathBuf| checkout_path(&path)))]
    checkout: Option<String>,
    /// Show only the sessions of this harness
    #[arg(long, value_parser = harnesses())]
    harness: Option<String>,
    /// Show only those that need you, are blocked, or have failed or finished unseen
    #[arg(long)]
    attention: bool,
}

/// The contract's names, and those of the harnesses that it calls `other`.
pub fn harnesses() -> PossibleValuesParser {
    let mut names = presence_harness::__private::names();
    names.extend(Harness::ALL.iter().map(|harness| harness.as_str()));
    names.sort_unstable();
    names.dedup();
    names.into()
}

impl Filter {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    fn admits(&self, entry: &Entry) -> bool {
        self.checkout.as_ref().is_none_or(|path| *path == entry.record.checkout.path)
            && self.harness.as_ref().is_none_or(|harness| *harness == entry.harness)
            && (!self.attention || entry.attention.is_some())
    }

    /// A path is only text to another machine, so `--checkout` takes none of its rows.
    fn admits_remote(&self, entry: &Entry) -> bool {
        self.checkout.is_none() && self.admits(entry)
    }

    /// It looks at the plain board, since a redacted path is no folder's.
    fn refs(&self, table: &Presence) -> Result<HashSet<String>> {
        let admitted = table.board()?.into_iter().filter(|entry| self.admits(entry));
        Ok(admitted.map(|entry| entry.record.session.clone()).collect())
    }

    /// The board, without what the flags leave out.
    pub fn read(
        &self,
        table: &Presence,
        remotes: Option<&Remotes>,
        redact: bool,
    ) -> Result<Reading> {
        let mut entries = view(table, redact).board()?;
        if redact && self.checkout.is_some() {
            let refs = self.refs(table)?;
            entries.retain(|entry| refs.contains(&entry.record.session));
        } else {
            entries.retain(|entry| self.admits(entry));
        }
        let mut reading = Reading { now: now(table)?, entries };
        remotes.inspect(|it| {
            it.add_to(&mut reading, Sight::of(redact), |entry| self.admits_remote(entry))
        });
        Ok(reading)
    }

    /// The snapshot, likewise.
    pub fn snapshot(
        &self,
        table: &Presence,
        remotes: Option<&Remotes>,
        redact: bool,
    ) -> Result<Snapshot> {
        let mut snapshot = view(table, redact).snapshot()?;
        if self.is_set() {
            let refs = self.refs(table)?;
            snapshot.sessions.retain(|record| refs.contains(&record.session));
        }
        remotes
            .inspect(|it| it.add_records(&mut snapshot, redact, |entry| self.admits_remote(entry)));
        Ok(snapshot)
    }
}

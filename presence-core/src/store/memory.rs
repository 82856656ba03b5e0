//! The store of a private table.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use parking_lot::Mutex;

use super::{
    kept::Kept,
    traits::{
        Access, Ended, Identity, Logged, Lookup, Occasion, Past, Patience, Row, Store, Tie, Txn,
    },
};
use crate::{
    Environment, Result, Timestamp,
    rules::retention::{MAX_ENDED_KEYS, Mark, forget_before, weight},
};

/// Rows in memory. No write can fail, so nothing is ever rolled back.
pub struct MemoryStore(Mutex<Memory>);

struct Memory {
    identity: Identity,
    rows: BTreeMap<i64, Row>,
    /// Row ids by ref, by key and by path.
    names: [HashMap<Box<str>, i64>; 3],
    deadlines: BTreeSet<(i64, i64)>,
    ties: BTreeMap<Tie, BTreeSet<i64>>,
    hooked: BTreeSet<i64>,
    ended: VecDeque<(u64, Timestamp)>,
    history: Kept,
    journal: VecDeque<(Mark, Logged)>,
    /// The mark of the next change, which also carries the transaction's time.
    next: Mark,
}

impl MemoryStore {
    /// An empty store, created now.
    pub fn new(environment: &dyn Environment) -> Result<Self> {
        let created_at = environment.now()?;
        let (mut id, mut secret) = ([0; 8], [0; 16]);
        environment.random(&mut id)?;
        environment.random(&mut secret)?;
        Ok(Self::named(Identity { id: u64::from_le_bytes(id), secret, created_at }))
    }

    pub(crate) fn named(identity: Identity) -> Self {
        Self(Mutex::new(Memory {
            identity,
            rows: BTreeMap::new(),
            names: Default::default(),
            deadlines: BTreeSet::new(),
            ties: BTreeMap::new(),
            hooked: BTreeSet::new(),
            ended: VecDeque::new(),
            history: Kept::default(),
            journal: VecDeque::new(),
            next: Mark { seq: 1, at: identity.created_at, offset: 0 },
        }))
    }
}

impl Store for MemoryStore {
    fn transact(
        &self,
        now: Timestamp,
        _: Access,
        _: Patience,
        work: &mut dyn FnMut(&mut dyn Txn) -> Result<()>,
    ) -> Result<()> {
        let mut memory = self.0.lock();
        memory.next.at = now;
        work(&mut *memory)
    }
}

fn index(lookup: Lookup<'_>) -> (usize, &str) {
    match lookup {
        Lookup::Session(name) => (0, name),
        Lookup::Key(name) => (1, name),
        Lookup::Path(name) => (2, name),
    }
}

fn names_of(row: &Row) -> [(usize, &str); 2] {
    [index(Lookup::Session(&row.record.session)), index(row.address())]
}

impl Memory {
    fn pick(&self, ids: impl Iterator<Item = i64>) -> Vec<Row> {
        ids.filter_map(|id| self.rows.get(&id).cloned()).collect()
    }

    fn retie(&mut self, id: i64, from: Option<Tie>, to: Option<Tie>) {
        if from == to {
            return;
        }
        if let Some(tie) = from
            && let Some(ids) = self.ties.get_mut(&tie)
            && ids.remove(&id)
            && ids.is_empty()
        {
            self.ties.remove(&tie);
        }
        if let Some(tie) = to {
            self.ties.entry(tie).or_default().insert(id);
        }
    }
}

impl Txn for Memory {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn writable(&self) -> bool {
        true
    }

    fn tidy_at(&mut self) -> Result<Option<i64>> {
        let too_old_at = self.journal.front().map(|(mark, _)| mark.too_old_at());
        Ok(too_old_at.into_iter().chain(self.history.due).min())
    }

    fn find(&mut self, lookup: Lookup<'_>) -> Result<Option<Row>> {
        let (kind, name) = index(lookup);
        Ok(self.names[kind].get(name).and_then(|id| self.rows.get(id)).cloned())
    }

    fn rows(&mut self) -> Result<Vec<Row>> {
        Ok(self.rows.values().cloned().collect())
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.rows.len())
    }

    fn next_due(&mut self) -> Result<Option<i64>> {
        Ok(self.deadlines.first().map(|&(due, _)| due))
    }

    fn due(&mut self, most: usize) -> Result<Vec<Row>> {
        let now = self.next.at.as_millis();
        let due = self.deadlines.iter().take_while(|(due, _)| *due <= now);
        let mut ids: Vec<_> = due.map(|&(_, id)| id).collect();
        ids.sort_unstable();
        Ok(self.pick(ids.into_iter().take(most)))
    }

    fn ties(&mut self) -> Result<Vec<Tie>> {
        Ok(self.ties.keys().copied().collect())
    }

    fn tied(&mut self, tie: Tie, most: usize) -> Result<Vec<Row>> {
        Ok(self.pick(self.ties.get(&tie).into_iter().flatten().copied().take(most)))
    }

    fn hooked(&mut self, most: usize) -> Result<Vec<Row>> {
        Ok(self.pick(self.hooked.iter().copied().take(most)))
    }

    fn put(&mut self, mut row: Row, previous: Option<&Row>, _: Occasion) -> Result<()> {
        if let Some(previous) = previous {
            self.deadlines.remove(&(previous.due(), row.id));
        } else {
            row.id = self.rows.last_key_value().map_or(1, |(id, _)| id + 1);
            for (kind, name) in names_of(&row) {
                self.names[kind].insert(name.into(), row.id);
            }
        }
        self.deadlines.insert((row.due(), row.id));
        self.retie(row.id, previous.and_then(|previous| previous.tie), row.tie);
        if row.extra.is_some() {
            self.hooked.insert(row.id);
        }
        self.rows.insert(row.id, row);
        Ok(())
    }

    fn remove(&mut self, row: &Row) -> Result<()> {
        for (kind, name) in names_of(row) {
            self.names[kind].remove(name);
        }
        self.deadlines.remove(&(row.due(), row.id));
        self.retie(row.id, row.tie, None);
        self.hooked.remove(&row.id);
        self.rows.remove(&row.id);
        Ok(())
    }

    fn note_ended(&mut self, key: u64) -> Result<()> {
        self.forget_ended(key)?;
        if self.ended.len() == MAX_ENDED_KEYS {
            self.ended.pop_front();
        }
        self.ended.push_back((key, self.next.at));
        Ok(())
    }

    fn forget_ended(&mut self, key: u64) -> Result<()> {
        self.ended.retain(|&(ended, _)| ended != key);
        Ok(())
    }

    fn has_ended(&mut self, key: u64) -> Result<bool> {
        let since = forget_before(self.next.at);
        Ok(self.ended.iter().any(|&(ended, at)| ended == key && at.as_millis() >= since))
    }

    fn keep(&mut self, ended: Ended) -> Result<()> {
        self.history.keep(ended);
        Ok(())
    }

    fn history(&mut self, which: Past<'_>) -> Result<Vec<Ended>> {
        Ok(self.history.select(which))
    }

    fn span(&mut self) -> Result<(u64, u64)> {
        let head = self.next.seq - 1;
        Ok((head - self.journal.len() as u64, head))
    }

    fn append(&mut self, change: Logged) -> Result<()> {
        let mark = self.next;
        self.next.seq += 1;
        self.next.offset += weight(&change);
        self.journal.push_back((mark, change));
        Ok(())
    }

    fn changes(&mut self, after: u64, most: usize) -> Result<Vec<(u64, Option<Logged>)>> {
        let start = self.journal.partition_point(|(mark, _)| mark.seq <= after);
        let changes = self.journal.range(start..).take(most);
        Ok(changes.map(|(mark, change)| (mark.seq, Some(change.clone()))).collect())
    }

    fn trim(&mut self) -> Result<()> {
        while self.journal.front().is_some_and(|(mark, _)| mark.outlived(&self.next)) {
            self.journal.pop_front();
        }
        self.history.trim(self.next.at.as_millis());
        Ok(())
    }
}

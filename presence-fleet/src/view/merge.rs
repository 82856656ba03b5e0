//! Every other machine's rows, and the steps that each piece of news makes of them. It does no I/O.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    mem,
};

use presence_core::{__private::remote::is_listed, Entry, Timestamp};
use presence_host::__private::MAX_ENDS;

use super::machine::{Machine, Step, rename};
use crate::{
    limits::{MACHINE_BYTES, MACHINE_ROWS, VIEW_BYTES},
    news::{Missing, Row, Standing, Trouble, Update},
    settings::digest,
};

/// Clocks that differ by less are taken to agree, so that a link's delay moves no time.
const SAME_CLOCK_MS: i64 = 1_000;

pub struct Merge {
    pub machines: BTreeMap<String, Machine>,
    pub missing: BTreeMap<String, Missing>,
    /// For each ref in the view, its machine's id and the ref that it has there.
    homes: HashMap<String, (String, String)>,
    /// The refs that this machine had at the start. Later ones are new to everybody.
    local: HashSet<String>,
    bytes: usize,
    pub began: Timestamp,
}

impl Merge {
    pub fn new(local: HashSet<String>, began: Timestamp) -> Self {
        let (machines, missing, homes) = Default::default();
        Self { machines, missing, homes, local, bytes: 0, began }
    }

    /// Steps are worked out only if they are `wanted`. Nothing changes if it is over a limit.
    pub fn update(&mut self, id: &str, update: Update, wanted: bool) -> Result<Vec<Step>, Trouble> {
        self.check_room(id, &update)?;
        let Update { is_whole, rows, mut removed, standing, heard, shift } = update;
        let mut machine = self.machines.remove(id).unwrap_or_else(|| Machine {
            id: id.into(),
            rows: HashMap::new(),
            bytes: 0,
            standing,
            heard,
            shift: 0,
        });
        if let Some(shift) = shift.filter(|it| (it - machine.shift).abs() > SAME_CLOCK_MS) {
            machine.shift = if shift.abs() > SAME_CLOCK_MS { shift } else { 0 };
        }
        let was = machine.standing;
        // The time of a silence is worked out anew at each look, and must not wobble.
        if !matches!((was, standing), (Standing::Offline(_), Standing::Offline(_)))
            || heard != machine.heard
        {
            machine.standing = standing;
        }
        machine.heard = heard;

        let sent: HashSet<_> = rows.iter().map(|row| row.entry.record.session.clone()).collect();
        if is_whole {
            removed = machine.rows.keys().cloned().collect();
        }
        removed.retain(|session| !sent.contains(session));
        let mut steps = Vec::new();
        let mut step = |machine: &Machine, before: Option<&Row>, after: Option<&Row>| {
            if wanted {
                let before = before.map(|row| machine.show_as(row, was));
                steps.push(Step::new(before, after.map(|row| machine.show(row)), self.began));
            }
        };
        for mut row in rows {
            let given = row.entry.record.session.clone();
            let before = machine.rows.remove(&given);
            let session = match &before {
                Some(before) => before.entry.record.session.clone(),
                None => {
                    // A session is its machine and its ref, so nobody can stand in for another's.
                    let mut session = given.clone();
                    while self.homes.contains_key(&session) || self.local.contains(&session) {
                        session = alias(id, &session);
                    }
                    self.homes.insert(session.clone(), (id.to_owned(), given.clone()));
                    session
                }
            };
            rename(&mut row, &session);
            step(&machine, before.as_ref(), Some(&row));
            machine.rows.insert(given, row);
        }
        removed.extend(surplus_ends(&machine));
        for session in &removed {
            if let Some(row) = machine.rows.remove(session) {
                self.homes.remove(&row.entry.record.session);
                step(&machine, Some(&row), None);
            }
        }
        if was != machine.standing {
            let rest = machine.rows.iter().filter(|(session, _)| !sent.contains(*session));
            rest.for_each(|(_, row)| step(&machine, Some(row), Some(row)));
        }
        let bytes = machine.rows.values().map(|row| row.bytes).sum();
        self.bytes = self.bytes + bytes - mem::replace(&mut machine.bytes, bytes);
        self.machines.insert(id.to_owned(), machine);
        Ok(steps)
    }

    fn check_room(&self, id: &str, update: &Update) -> Result<(), Trouble> {
        let known = self.machines.get(id);
        let kept = known.filter(|_| !update.is_whole);
        let sent = update.rows.iter().map(|row| &row.entry.record.session);
        let gone: HashSet<_> = sent.chain(&update.removed).collect();
        let kept = kept.iter().flat_map(|it| &it.rows).filter(|it| !gone.contains(it.0));
        let sizes = kept.map(|(_, row)| row).chain(&update.rows).map(|row| row.bytes);
        let (rows, bytes) = sizes.fold((0, 0), |(rows, bytes), size| (rows + 1, bytes + size));
        if rows > MACHINE_ROWS || bytes > MACHINE_BYTES {
            return Err(format!(
                "it has more than {MACHINE_ROWS} rows or {} MiB",
                MACHINE_BYTES >> 20
            ));
        }
        if self.bytes - known.map_or(0, |it| it.bytes) + bytes > VIEW_BYTES {
            return Err(format!("the list already holds {} MiB", VIEW_BYTES >> 20));
        }
        Ok(())
    }

    /// The live or ended session that has this ref in the view.
    pub fn entry(&self, session: &str, now: Timestamp) -> Option<Entry> {
        let (id, given) = self.homes.get(session)?;
        let machine = self.machines.get(id)?;
        Some(machine.show_at(machine.rows.get(given)?, now))
    }

    pub fn refs(&self) -> impl Iterator<Item = &String> {
        self.homes.keys()
    }

    /// The sessions that have ended, in no order.
    pub fn ended(&self) -> impl Iterator<Item = Entry> {
        self.machines.values().flat_map(|machine| {
            let rows = machine.rows.values().filter(|it| it.entry.outcome.is_some());
            rows.map(|row| machine.show(row))
        })
    }

    /// What a board lists, machine by machine, and within one in a snapshot's order.
    pub fn listed(&self, now: Timestamp) -> impl Iterator<Item = Entry> {
        self.machines.values().flat_map(move |machine| {
            let mut rows: Vec<_> =
                machine.rows.values().filter(|it| is_listed(&it.entry)).collect();
            rows.sort_by_key(|row| (row.entry.record.started_at, &row.entry.record.session));
            rows.into_iter().map(move |row| machine.show_at(row, now))
        })
    }
}

/// Another ref of the same shape, which every reader derives alike.
fn alias(id: &str, session: &str) -> String {
    let kept = &session[..session.floor_char_boundary(session.len().saturating_sub(12))];
    kept.to_owned() + &digest(&format!("{id} {session}"))[..12]
}

/// The oldest ends beyond those that a machine sends. Over ssh nothing else removes them.
fn surplus_ends(machine: &Machine) -> Vec<String> {
    let mut ends: Vec<_> = machine.rows.iter().filter(|it| !is_listed(&it.1.entry)).collect();
    ends.sort_by_key(|(_, row)| row.entry.status_since);
    ends.truncate(ends.len().saturating_sub(2 * MAX_ENDS));
    ends.into_iter().map(|(session, _)| session.clone()).collect()
}

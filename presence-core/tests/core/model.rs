//! The table beside a naive model: a list of JSON records that is scanned for everything.

use std::collections::HashMap;

use fastrand::Rng;
use presence_core::{
    __private::{Edit, Exit, store::Lookup},
    Cause, Code, Config, Dialect, Event, Liveness, Status,
};
use serde_json::{Value, json};

use crate::{
    generate::{for_seeds, pick},
    support::{at, body, value, with},
    world::{DAY, Fixture, START, tie},
};

struct Session {
    record: Value,
    key: Option<&'static str>,
    pid: Option<u32>,
    revision: u64,
    heard_at: i64,
    expires_at: i64,
    needs_since: Vec<(Value, i64)>,
    /// Each status that it has moved to, and when.
    statuses: Vec<(Value, i64)>,
}

impl Session {
    fn is(&self, lookup: Lookup<'_>) -> bool {
        match lookup {
            Lookup::Session(session) => self.record["session"] == session,
            Lookup::Key(key) => self.key == Some(key),
            Lookup::Path(path) => self.key.is_none() && self.record["checkout"]["path"] == path,
        }
    }

    /// Its needs that are not in `before`, each once.
    fn needs_beyond(&self, before: &[(Value, i64)]) -> Vec<Value> {
        let mut seen: Vec<_> = before.iter().map(|(need, _)| need).collect();
        let mut new = Vec::new();
        for (need, _) in &self.needs_since {
            if !seen.contains(&need) {
                seen.push(need);
                new.push(with(need.clone(), json!({ "session": self.record["session"] })));
            }
        }
        new
    }
}

#[derive(Default)]
struct Model {
    config: Config,
    now: i64,
    processes: HashMap<u32, Liveness>,
    sessions: Vec<Session>,
    /// Each change without its cursor, and its time.
    journal: Vec<(Value, i64)>,
    /// How many of those the table may have forgotten.
    forgettable: usize,
    minted: u32,
}

/// Later refs sort earlier now and then, so that order by ref is not order of creation.
fn nth_ref(n: u32) -> String {
    format!("ref {} {n}", n * 3 % 7)
}

impl Model {
    fn log(&mut self, event: &str, record: Value, cause: Option<Cause>, new_needs: Vec<Value>) {
        let change =
            json!({ "event": event, "data": record, "cause": cause, "new_needs": new_needs });
        self.journal.push((change, self.now));
    }

    fn process(&self, session: &Session) -> Option<Liveness> {
        session.pid.map(|pid| self.processes.get(&pid).copied().unwrap_or(Liveness::Alive))
    }

    fn end(&mut self, index: usize, cause: Cause) -> Value {
        let record = self.sessions.remove(index).record;
        let record = with(record, json!({ "status": "done", "ended_at": at(self.now) }));
        self.log("session.ended", record.clone(), Some(cause), Vec::new());
        record
    }

    fn age(&mut self) {
        let mut index = 0;
        while let Some(session) = self.sessions.get(index) {
            let (process, due) = (self.process(session), session.expires_at <= self.now);
            if due && process == Some(Liveness::Dead) {
                self.end(index, Cause::ProcessExit);
                continue;
            }
            let session = &mut self.sessions[index];
            match process.filter(|_| due) {
                Some(Liveness::Alive) => session.expires_at = self.now + DAY,
                Some(_) => session.expires_at = session.heard_at + 7 * DAY,
                None => {}
            }
            let stale = with(session.record.clone(), json!({ "stale": true }));
            if session.expires_at <= self.now {
                self.sessions.remove(index);
                self.log("session.expired", stale, None, Vec::new());
                continue;
            }
            let silent = self.now - session.heard_at >= self.config.stale_after_ms as i64;
            if silent && session.record != stale {
                session.record = stale.clone();
                self.log("session.stale", stale, None, Vec::new());
            }
            index += 1;
        }
    }

    /// What every call does first.
    fn begin(&mut self) {
        if self.config.auto_sweep {
            self.age();
        }
    }

    fn bury(&mut self, concerns: impl Fn(&Session) -> bool) {
        let is_dead = |model: &Self, it: &Session| model.process(it) == Some(Liveness::Dead);
        while let Some(index) =
            self.sessions.iter().position(|it| concerns(it) && is_dead(self, it))
        {
            self.end(index, Cause::ProcessExit);
        }
    }

    fn find(&self, lookup: Lookup<'_>) -> Option<usize> {
        self.sessions.iter().position(|session| session.is(lookup))
    }

    fn find_living(&mut self, lookup: Lookup<'_>) -> Option<usize> {
        self.bury(|session| session.is(lookup));
        self.find(lookup)
    }

    /// Notes a sign of life, and says whether the session had been stale.
    fn hear(&mut self, index: usize) -> bool {
        let session = &mut self.sessions[index];
        session.revision += 1;
        session.heard_at = self.now;
        session.expires_at = self.now + self.config.expire_after_ms as i64;
        session.record["reported_at"] = value(at(self.now));
        std::mem::replace(&mut session.record["stale"], json!(false)) == true
    }

    fn create(&mut self, key: Option<&'static str>) -> usize {
        let record = json!({
            "session": nth_ref(self.minted), "spell": null, "task": null, "message": null,
            "started_at": at(self.now), "ended_at": null,
        });
        self.minted += 1;
        let (pid, revision, heard_at, expires_at, needs_since, statuses) = Default::default();
        self.sessions.push(Session {
            record,
            key,
            pid,
            revision,
            heard_at,
            expires_at,
            needs_since,
            statuses,
        });
        self.sessions.len() - 1
    }

    fn report(&mut self, body: &Value, key: Option<&'static str>, pid: Option<u32>) -> Answer {
        let path = body["checkout"]["path"].as_str().unwrap();
        let found = self.find_living(key.map_or(Lookup::Path(path), Lookup::Key));
        let is_full =
            |model: &Self| found.is_none() && model.sessions.len() >= model.config.max_sessions;
        if is_full(self) {
            self.bury(|_| true);
        }
        if is_full(self) {
            return Err(Code::TooManySessions);
        }
        let index = found.unwrap_or_else(|| self.create(key));
        let was_stale = self.hear(index);
        let (session, dialect) = (&mut self.sessions[index], self.config.dialect);
        let needs = body.get(dialect.needs_key()).cloned().unwrap_or(json!([]));
        let event = match found {
            None => Event::Started,
            _ if was_stale => Event::Resumed,
            _ if session.record[dialect.needs_key()] != needs => dialect.needs_event(),
            _ => Event::Updated,
        };
        let before = std::mem::take(&mut session.needs_since);
        for need in needs.as_array().unwrap() {
            let open = before.iter().find(|(open, _)| open == need).cloned();
            session.needs_since.push(open.unwrap_or((need.clone(), self.now)));
        }
        if session.record["status"] != body["status"] {
            session.statuses.push((body["status"].clone(), self.now));
        }
        session.pid = pid.or(session.pid);
        session.record = with(session.record.take(), body.clone());
        session.record[dialect.needs_key()] = needs;
        let (record, new_needs) = (session.record.clone(), session.needs_beyond(&before));
        self.log(event.as_str(), record.clone(), None, new_needs);
        Ok(json!({ "record": record, "created": found.is_none(), "event": event }))
    }

    fn beat(&mut self, lookup: Lookup<'_>) -> Option<Value> {
        let index = self.find_living(lookup)?;
        let was_stale = self.hear(index);
        let record = self.sessions[index].record.clone();
        if was_stale {
            self.log("session.resumed", record.clone(), None, Vec::new());
        }
        Some(record)
    }

    fn listed(&self) -> Vec<&Session> {
        let mut sessions: Vec<_> = self.sessions.iter().collect();
        sessions.sort_by_key(|it| ["started_at", "session"].map(|key| it.record[key].as_str()));
        sessions
    }

    fn entry(&self, session: &Session) -> Value {
        let process = self.process(session).unwrap_or(Liveness::Unknown);
        let status = session.record["status"].as_str().unwrap();
        let trusted =
            session.record["stale"] == false || (process == Liveness::Alive && status != "working");
        let ends = session.statuses.iter().skip(1).map(|it| it.1).chain([session.heard_at]);
        let mut time_ms = json!({ "working": 0, "waiting": 0, "blocked": 0, "idle": 0 });
        for ((status, from), to) in session.statuses.iter().zip(ends) {
            let total = &mut time_ms[status.as_str().unwrap()];
            *total = json!(total.as_i64().unwrap() + (to - from).max(0));
        }
        let attention = match (status, trusted) {
            _ if !session.needs_since.is_empty() => Some("needs_you"),
            ("waiting", true) => Some("needs_you"),
            ("blocked", true) => Some("blocked"),
            ("idle", _) if session.statuses.len() > 1 => Some("finished"),
            _ => None,
        };
        json!({
            "name": null, "harness": "codex", "parent": null, "terminal": null, "outcome": null,
            "machine": null, "attention": attention, "time_ms": time_ms,
            "status_since": at(session.statuses.last().unwrap().1),
            "record": session.record, "key": session.key, "pid": session.pid, "process": process,
            "revision": session.revision,
            "needs_since": session.needs_since.iter().map(|&(_, since)| at(since)).min(),
            "display_status": if trusted { status } else { "unknown" },
        })
    }

    fn hello(&self) -> Value {
        let sessions = self.listed();
        json!({
            "event": "server.hello", "cause": null,
            "data": {
                "contract": "v0", "capabilities": { "observe": true, "actions": [] },
                "sessions": sessions.iter().map(|it| &it.record).collect::<Vec<_>>(),
            },
            "new_needs": sessions.iter().flat_map(|it| it.needs_beyond(&[])).collect::<Vec<_>>(),
        })
    }
}

type Answer = Result<Value, Code>;

fn answer(result: presence_core::Result<impl serde::Serialize>) -> Answer {
    result.map(value).map_err(|error| error.code())
}

// Paths and keys overlap, to show that they are separate namespaces.
const PATHS: &[&str] = &["/a", "/b", "/c"];
const KEYS: &[&str] = &["/a", "k"];

fn any_report(rng: &mut Rng, dialect: Dialect) -> Value {
    let mut body = with(body(pick(rng, PATHS)), json!({ "status": pick(rng, Status::REPORTABLE) }));
    for key in ["spell", "task", "message"] {
        if rng.u8(..3) == 0 {
            body[key] = json!(rng.bool().then(|| rng.u8(..).to_string()));
        }
    }
    if rng.u8(..4) != 0 {
        let count = rng.u8(..4);
        let need =
            |_| json!({ "action": pick(rng, &["a", "b"]), "reason": rng.bool().then_some("r") });
        body[dialect.needs_key()] = (0..count).map(need).collect();
    }
    body
}

struct Pair {
    table: Fixture,
    model: Model,
    /// Cursors that the table has given, with the model's positions for them.
    cursors: Vec<(String, usize)>,
}

impl Pair {
    fn new(shared: bool, rng: &mut Rng) -> Self {
        let table = Fixture::on_either(shared, |config| {
            config.dialect = pick(rng, Dialect::ALL);
            config.auto_sweep = rng.u8(..3) != 0;
            config.stale_after_ms = pick(rng, &[20, 40]);
            config.expire_after_ms = pick(rng, &[30, 100, DAY as u64]);
            config.max_sessions = pick(rng, &[2, 4, 100]);
        });
        table.world.lock().mints = (0..100).map(|n| Ok(nth_ref(n))).collect();
        let model =
            Model { config: table.engine().config().clone(), now: START, ..Model::default() };
        Self { cursors: vec![(table.cursor().unwrap(), 0)], table, model }
    }

    fn change_the_world(&mut self, rng: &mut Rng) {
        let Self { table, model, .. } = self;
        let steps: &[i64] =
            if rng.u8(..25) == 0 { &[DAY, 6 * DAY, -DAY] } else { &[0, 0, 1, 10, 20, -10] };
        model.now += pick(rng, steps);
        table.world.lock().now = model.now;
        let old = model.journal[model.forgettable..].iter().take_while(|it| it.1 < model.now - DAY);
        model.forgettable += old.count();
        if rng.u8(..6) == 0 {
            let (pid, liveness) = (rng.u32(1..4), pick(rng, Liveness::ALL));
            model.processes.insert(pid, liveness);
            table.set_process(pid, liveness);
        }
    }

    /// Makes one call on both, and gives the table's answer and the model's.
    fn call(&mut self, rng: &mut Rng) -> (Answer, Answer) {
        let Self { table, model, .. } = self;
        let session = nth_ref(model.minted.saturating_sub(rng.u32(..4)));
        let lookups = [
            Lookup::Session(&session),
            Lookup::Key(pick(rng, KEYS)),
            Lookup::Path(pick(rng, PATHS)),
        ];
        let lookup = pick(rng, &lookups);
        let before = model.journal.len();
        model.begin();
        match rng.u8(..12) {
            0..6 => {
                let body = any_report(rng, model.config.dialect);
                let key = rng.bool().then(|| pick(rng, KEYS));
                // The host refuses a dead pid before the table sees it.
                let pid = Some(rng.u32(1..7))
                    .filter(|pid| *pid < 4 && model.processes.get(pid) != Some(&Liveness::Dead));
                (
                    answer(table.engine().report(&body, key, pid.map(tie), crate::world::plain)),
                    model.report(&body, key, pid),
                )
            }
            6 => {
                let revision = rng.bool().then(|| rng.u64(1..3));
                let cause = pick(rng, &[Cause::End, Cause::Prune]);
                let wanted = match model.find(lookup) {
                    None => Err(Code::NotFound),
                    Some(index)
                        if revision.is_some_and(|r| r != model.sessions[index].revision) =>
                    {
                        Err(Code::RevisionConflict)
                    }
                    Some(index) => Ok(model.end(index, cause)),
                };
                let exit = if cause == Cause::End { Exit::Plain } else { Exit::Pruned };
                (answer(table.engine().end_row(lookup, revision, exit)), wanted)
            }
            7 => {
                let beaten = table.engine().modify(lookup, None, |_| Edit::Touch).unwrap();
                (Ok(value(beaten.map(|it| it.record))), Ok(value(model.beat(lookup))))
            }
            8 => {
                let found = model.find_living(Lookup::Session(&session));
                (answer(table.get(&session)), Ok(value(found.map(|i| &model.sessions[i].record))))
            }
            9 => {
                model.age();
                model.bury(|_| true);
                let events = model.journal[before..].iter();
                let events =
                    events.map(|(it, _)| json!({ "event": it["event"], "data": it["data"] }));
                (answer(table.sweep()), Ok(events.collect()))
            }
            _ => {
                model.bury(|_| true);
                let entries = model.listed().into_iter().map(|it| model.entry(it)).collect();
                (answer(table.entries()), Ok(entries))
            }
        }
    }

    /// Resumes from an earlier cursor: all that followed it, or a hello if that may be forgotten.
    fn follow(&mut self, (cursor, from): (String, usize)) {
        let Self { table, model, cursors } = self;
        model.bury(|_| true);
        let changes = table.changes(Some(&cursor)).unwrap();
        let gap = changes.first().is_some_and(|change| change.event == Event::Hello);
        assert!(!gap || from < model.forgettable, "a gap within a day");
        let (wanted, first_position) = match gap {
            true => (vec![model.hello()], model.journal.len()),
            false => (model.journal[from..].iter().map(|it| it.0.clone()).collect(), from + 1),
        };
        assert_eq!(changes.len(), wanted.len(), "{changes:?} should be {wanted:?}");
        for ((change, wanted), position) in changes.iter().zip(wanted).zip(first_position..) {
            assert_eq!(value(change), with(wanted, json!({ "cursor": change.cursor })));
            cursors.push((change.cursor.clone(), position));
        }
        assert_eq!(changes.last().map_or(cursor, |it| it.cursor.clone()), table.cursor().unwrap());
    }
}

#[test]
fn a_private_table_agrees_with_the_model() {
    agrees_with_the_model(false);
}

#[test]
fn a_shared_table_agrees_with_the_model() {
    agrees_with_the_model(true);
}

fn agrees_with_the_model(shared: bool) {
    for_seeds(60, |rng| {
        let mut pair = Pair::new(shared, rng);
        for step in 0..80 {
            pair.change_the_world(rng);
            let (given, wanted) = pair.call(rng);
            assert_eq!(given, wanted, "step {step}");
            if step % 4 == 3 {
                let back = rng.usize(..pair.cursors.len().min(4));
                pair.follow(pair.cursors[pair.cursors.len() - 1 - back].clone());
            }
        }
    });
}

//! Read-modify-write calls, and the updates that sessions make with them.

use std::sync::Arc;

use presence_core::{
    __private::{
        Current, Edit, Exit, Patch, discovery, own_row,
        retention::MAX_ENDED_KEYS,
        store::{Extra, Lookup, Txn},
        validate_update,
    },
    Agent, Code, Discovery, Event, Harness, Need, Record, Report, Status, Update,
};
use serde_json::{Value, json};

use crate::{
    support::{assert_refused, body, validate, value},
    world::{DAY, Fixture},
};

fn report(path: &str) -> Report {
    validate(body(path)).unwrap()
}

fn place() -> Discovery {
    let Report { harness, agent, repository, checkout, .. } = report("/a");
    discovery(harness, agent, repository, checkout, None)
}

fn reporting(path: &str, commit: &str, extra: Option<Extra>) -> Edit {
    Patch { extra, ..Patch::report(report(path), Some(commit.into())) }.into()
}

fn apply(table: &Fixture, lookup: Lookup<'_>, edit: Edit) -> Option<presence_core::Reported> {
    table.engine().modify(lookup, None, |_| edit.clone()).unwrap()
}

fn look<T>(table: &Fixture, key: &str, read: impl Fn(&Current<'_>) -> T) -> T {
    let mut seen = None;
    let result = table.engine().modify(Lookup::Key(key), None, |current| {
        seen = Some(read(current));
        Edit::Skip
    });
    assert_eq!(result, Ok(None));
    seen.unwrap()
}

#[test]
fn only_a_valid_report_by_key_creates() {
    let table = Fixture::new();
    for edit in [Edit::Skip, Edit::Touch, Edit::End] {
        assert_eq!(apply(&table, Lookup::Key("k"), edit), None);
    }
    assert_eq!(apply(&table, Lookup::Session("gone"), reporting("/a", "1", None)), None);
    let invalid = Patch::report(Report { status: Status::Done, ..report("/a") }, None);
    let refused = table.engine().modify(Lookup::Key("k"), None, |_| invalid.clone().into());
    assert_refused(refused, Code::InvalidField, Some("status"));
    assert_eq!(table.events(), []);
}

#[test]
fn extra_outlives_reports_that_do_not_set_it() {
    let (table, extra) = (Fixture::new(), Extra::from_iter([("turn".into(), json!(1))]));
    apply(&table, Lookup::Key("k"), reporting("/a", "1", Some(extra.clone())));
    table.report(body("/a"), Some("k")).unwrap();
    assert_eq!(look(&table, "k", |current| current.extra.cloned()), Some(extra));
}

#[test]
fn a_session_that_its_path_identifies_cannot_move() {
    let table = Fixture::new();
    let session = &table.start("/a");
    for (path, commit, kept) in [("/a", "1", "1"), ("/elsewhere", "2", "1"), ("/a", "3", "3")] {
        apply(&table, Lookup::Session(session), reporting(path, commit, None));
        let row = table.engine().row(session).unwrap().unwrap();
        assert_eq!((&*row.record.checkout.path, row.commit.as_deref()), ("/a", Some(kept)));
    }
}

#[test]
fn an_ended_key_is_remembered_for_a_day_unless_it_was_pruned() {
    let table = Fixture::new();
    for key in ["ended", "pruned", "open"] {
        table.report(body("/a"), Some(key)).unwrap();
    }
    assert_eq!(apply(&table, Lookup::Key("ended"), Edit::End).unwrap().event, Event::Ended);
    table.engine().end_row(Lookup::Key("pruned"), None, Exit::Pruned).unwrap();
    let ended =
        || ["ended", "pruned", "open"].map(|key| look(&table, key, |current| current.ended));
    table.set_time(DAY);
    assert_eq!(ended(), [true, false, false]);
    table.set_time(DAY + 1);
    assert_eq!(ended(), [false; 3]);
}

#[test]
fn only_the_latest_ended_keys_are_remembered() {
    let (table, text) = (Fixture::new(), body("/a").to_string());
    for key in (0..=MAX_ENDED_KEYS).map(|n| n.to_string()) {
        table.report(&text, Some(&key)).unwrap();
        apply(&table, Lookup::Key(&key), Edit::End);
    }
    assert_eq!(["0", "1"].map(|key| look(&table, key, |current| current.ended)), [false, true]);
}

#[test]
fn hashes_belong_to_one_table() {
    let (table, other) = (Fixture::new(), Fixture::seeded(99, |_| ()));
    let hash = |table, text: &str| look(table, "k", |current| current.secret.hash(text));
    assert_eq!(hash(&table, "a"), hash(&table, "a"));
    assert_ne!(hash(&table, "a"), hash(&table, "b"));
    assert_ne!(hash(&table, "a"), hash(&other, "a"));
}

/// The status, lines and number of needs after updating a session that is waiting.
fn updated(patch: fn(&Update, &Discovery) -> Patch, update: Update) -> Value {
    let needs = json!([{ "action": "Approve", "reason": null }]);
    let said = json!({ "status": "waiting", "spell": "s", "task": "t", "message": "m", "needs_you": needs });
    let table = Fixture::new();
    let session = &table.say("/a", said).record.session;
    let after =
        apply(&table, Lookup::Session(session), patch(&update, &place()).into()).unwrap().record;
    value((after.status, &after.spell, &after.task, &after.message, after.needs.len()))
}

#[test]
fn an_update_changes_only_what_it_names() {
    let new = Update::new;
    for (update, wanted) in [
        (new(), json!(["waiting", "s", "t", "m", 1])),
        (new().spell("x").task(None).message("y"), json!(["waiting", "x", null, "y", 1])),
        (new().status(Status::Idle), json!(["idle", "s", "t", "m", 0])),
        (new().status(Status::Idle).needs(["a", "b"]), json!(["idle", "s", "t", "m", 2])),
    ] {
        assert_eq!(updated(Patch::update, update), wanted);
    }
    assert_eq!(
        updated(Patch::update, new().status(Status::Blocked)),
        json!(["blocked", "s", "t", "m", 1])
    );
}

#[test]
fn an_update_is_read_from_json_with_loose_needs() {
    let needs = json!(["a\n — b", { "action": "c" }, { "action": "d", "reason": "e" }]);
    let read = validate_update(json!({ "status": "idle", "task": null, "needs": needs }));
    let wanted = Update::new().needs(["a  — b", "c", "d — e"]).task(None).status(Status::Idle);
    assert_eq!(read, Ok(wanted));
    assert_eq!(validate_update(r#"{"needs":null}"#), Ok(Update::new().needs([] as [Need; 0])));
    assert_refused(validate_update(r#"{"needs":[" — b"]}"#), Code::InvalidField, Some("needs.0"));
}

#[test]
fn a_joining_report_keeps_the_harness_and_agent_only_if_it_knows_none() {
    let named = |name: &str| Agent { name: Some(name.into()), ..Agent::default() };
    let table = Fixture::new();
    table
        .report(Report { harness: Harness::Codex, agent: named("lead"), ..report("/a") }, Some("k"))
        .unwrap();
    let join = |harness, agent| {
        let patch = Patch::joining(Report { harness, agent, ..report("/b") }, None);
        let record = apply(&table, Lookup::Key("k"), patch.into()).unwrap().record;
        assert_eq!(record.checkout.path, "/b");
        (record.harness, record.agent.clone())
    };
    assert_eq!(join(Harness::Other, Agent::default()), (Harness::Codex, named("lead")));
    assert_eq!(join(Harness::Cron, named("other")), (Harness::Cron, named("other")));
}

#[test]
fn an_own_session_is_put_back_only_in_a_replaced_store_and_never_over_another() {
    let needs = json!([{ "action": "Approve", "reason": null }]);
    let last = Fixture::seeded(7, |_| ())
        .say("/a", json!({ "status": "waiting", "task": "t", "needs_you": needs }))
        .record;
    let beat = |table: &Fixture, refill: bool| -> Option<Arc<Record>> {
        let naming = refill.then(Arc::default);
        let decide =
            |current: &Current| own_row::edit(current, &last, None, &place(), naming.as_ref());
        table.engine().modify(Lookup::Key("k"), None, decide).unwrap().map(|it| it.record)
    };
    let table = Fixture::new();
    assert_eq!(beat(&table, false), None);
    assert_eq!(beat(&table, true).as_ref(), Some(&last));

    table.end_session(&last.session, None).unwrap();
    assert_eq!(beat(&table, true), None);
    table.report(body("/a"), Some("k")).unwrap();
    assert_eq!(beat(&table, true), None);
}

#[test]
fn both_stores_remember_the_last_4096_different_keys_that_ended() {
    for shared in [false, true] {
        let table = Fixture::on_either(shared, |_| ());
        let store = |work: &dyn Fn(&mut dyn Txn)| table.in_store(work);
        let remembered = |wanted: [bool; 3]| {
            store(&|txn| assert_eq!([1, 2, 3].map(|key| txn.has_ended(key).unwrap()), wanted));
        };
        // A key that ends again moves to the back, and takes no second place.
        let keys = [1, 2, 3].into_iter().chain([1; 50]).chain(4..=4_096);
        store(&|txn| keys.clone().for_each(|key| txn.note_ended(key).unwrap()));
        remembered([true; 3]);
        store(&|txn| txn.note_ended(5_000).unwrap());
        remembered([true, false, true]);
        store(&|txn| txn.forget_ended(9).and_then(|()| txn.note_ended(5_001)).unwrap());
        remembered([true, false, true]);
    }
}

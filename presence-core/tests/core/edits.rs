//! Read-modify-write calls, and the updates that sessions make with them.

use presence_core::{
    Cause, Code, Discovery, Edit, Error, Event, Need, Report, Status, Update,
    store::{Extra, Lookup, MAX_ENDED_KEYS},
};
use serde_json::{Value, json};

use crate::{
    support::{assert_refused, body, validate, value},
    world::{DAY, Fixture},
};

fn report(path: &str) -> Report {
    validate(body(path)).unwrap()
}

fn reporting(path: &str, commit: &str, extra: Option<Extra>) -> Edit {
    Edit::Report { report: report(path), commit: Some(commit.into()), extra }
}

fn apply(table: &Fixture, lookup: Lookup<'_>, edit: Edit) -> Option<presence_core::Reported> {
    table.modify(lookup, None, |_| Ok(edit.clone())).unwrap()
}

fn look<T>(table: &Fixture, key: &str, read: impl Fn(&presence_core::Current<'_>) -> T) -> T {
    let mut seen = None;
    let result = table.modify(Lookup::Key(key), None, |current| {
        seen = Some(read(current));
        Ok(Edit::Skip)
    });
    assert_eq!(result, Ok(None));
    seen.unwrap()
}

#[test]
fn only_a_report_by_key_or_path_creates() {
    let table = Fixture::new();
    for edit in [Edit::Skip, Edit::Touch, Edit::End] {
        assert_eq!(apply(&table, Lookup::Key("k"), edit), None);
    }
    assert_eq!(apply(&table, Lookup::Session("gone"), reporting("/a", "1", None)), None);
    let refused = table.modify(Lookup::Key("k"), None, |_| Err(Error::argument("x", "is bad")));
    assert_refused(refused, Code::InvalidArgument, Some("x"));
    assert_eq!(table.events(), []);

    let refill = Edit::Refill { report: report("/a"), commit: None, session: "old ref".into() };
    assert_eq!(apply(&table, Lookup::Key("k"), refill).unwrap().record.session, "old ref");
}

#[test]
fn extra_outlives_reports_that_do_not_set_it() {
    let (table, extra) = (Fixture::new(), Extra::from_iter([("turn".into(), json!(1))]));
    apply(&table, Lookup::Key("k"), reporting("/a", "1", Some(extra.clone())));
    table.report(body("/a"), Some("k")).unwrap();
    assert_eq!(look(&table, "k", |current| current.extra.clone()), extra);
}

#[test]
fn a_session_that_its_path_identifies_cannot_move() {
    let table = Fixture::new();
    let session = &table.start("/a");
    for (path, commit, kept) in [("/a", "1", "1"), ("/elsewhere", "2", "1"), ("/a", "3", "3")] {
        apply(&table, Lookup::Session(session), reporting(path, commit, None));
        let row = table.row(session).unwrap().unwrap();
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
    table.end_row(Lookup::Key("pruned"), None, Cause::Prune).unwrap();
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
    let hash = |table, text: &str| look(table, "k", |current| current.hash(text.as_bytes()));
    assert_eq!(hash(&table, "a"), hash(&table, "a"));
    assert_ne!(hash(&table, "a"), hash(&table, "b"));
    assert_ne!(hash(&table, "a"), hash(&other, "a"));
}

/// The status, lines and number of needs after updating a session that is waiting.
fn updated(update: Update) -> Value {
    let needs = json!([{ "action": "Approve", "reason": null }]);
    let said = json!({ "status": "waiting", "spell": "s", "task": "t", "message": "m", "needs_you": needs });
    let before = Fixture::new().say("/a", said).record;
    let Report { harness, agent, repository, checkout, .. } = report("/a");
    let after = update.report(&Discovery::new(harness, agent, repository, checkout), Some(&before));
    let needs = after.needs.unwrap_or_default().len();
    value((after.status, after.spell, after.task, after.message, needs))
}

#[test]
fn an_update_changes_only_what_it_names() {
    let new = Update::new;
    for (update, wanted) in [
        (new(), json!(["waiting", "s", "t", "m", 1])),
        (new().spell("x").task(None).message("y"), json!(["waiting", "x", null, "y", 1])),
        (new().status(Status::Blocked).opening(), json!(["blocked", "s", "t", "m", 1])),
        (new().task("x").opening(), json!(["working", "s", "x", "m", 0])),
        (new().status(Status::Idle), json!(["idle", "s", "t", "m", 0])),
        (new().status(Status::Idle).needs(["a", "b"]), json!(["idle", "s", "t", "m", 2])),
    ] {
        assert_eq!(updated(update), wanted);
    }
}

#[test]
fn an_update_is_read_from_json_with_loose_needs() {
    let needs = json!(["a\n — b", { "action": "c" }, { "action": "d", "reason": "e" }]);
    let read = Update::from_body(json!({ "status": "idle", "task": null, "needs": needs }));
    let wanted = Update::new().needs(["a  — b", "c", "d — e"]).task(None).status(Status::Idle);
    assert_eq!(read, Ok(wanted));
    assert_eq!(Update::from_body(r#"{"needs":null}"#), Ok(Update::new().needs([] as [Need; 0])));
    assert_refused(Update::from_body(r#"{"needs":[" — b"]}"#), Code::InvalidField, Some("needs.0"));
}

//! Which change ends a wait.

use presence_core::{
    __private::Exit,
    __private::{Awaited, Edit, store::Lookup},
    Code, Until,
};
use serde_json::json;

use crate::{
    support::{assert_refused, body},
    world::Fixture,
};

/// The states that these changes reach.
fn reached(changes: &[presence_core::Change]) -> Vec<Until> {
    let reaches = |until: &Until| {
        let mut awaited = Awaited::new(&[*until], None).unwrap();
        changes.iter().any(|change| awaited.see(change).is_some())
    };
    Until::ALL.iter().copied().filter(reaches).collect()
}

#[test]
fn each_state_is_reached_by_its_own_change() {
    let table = Fixture::new();
    for until in [Until::Waiting, Until::Blocked, Until::Idle, Until::Working] {
        table.say("/a", json!({ "status": until }));
        assert_eq!(reached(&table.news()), [until]);
    }
    let asked = table.say("/a", json!({ "needs_you": [{ "action": "a", "reason": null }] }));
    assert_eq!(reached(&table.news()), [Until::Working, Until::NeedsYou]);
    table.set_time(90_000);
    assert_eq!(reached(&table.news()), [Until::Stale]);
    assert_eq!(reached(&table.changes(None).unwrap()), [Until::NeedsYou, Until::Stale]);
    table.end_session(&asked.record.session, None).unwrap();
    assert_eq!(reached(&table.news()), [Until::Done, Until::Succeeded]);

    table.start("/a");
    table.news();
    table.engine().end_row(Lookup::Path("/a"), None, Exit::Pruned).unwrap();
    assert_eq!(reached(&table.news()), [Until::Failed]);
}

#[test]
fn a_beat_of_a_stale_session_is_news_only_of_working() {
    for shared in [false, true] {
        for until in [Until::Waiting, Until::Blocked, Until::Idle, Until::Working] {
            let table = Fixture::on_either(shared, |_| ());
            let needs = json!([{ "action": "a", "reason": null }]);
            let report = || table.say("/a", json!({ "status": until, "needs_you": needs }));
            report();
            table.set_time(90_000);
            table.news();
            table.engine().modify(Lookup::Path("/a"), None, |_| Edit::Touch).unwrap();
            assert_eq!(
                reached(&table.news()),
                Vec::from_iter((until == Until::Working).then_some(until))
            );

            table.set_time(180_000);
            table.news();
            report();
            assert!(reached(&table.news()).contains(&until));
        }
    }
}

#[test]
fn a_wait_follows_only_its_subject_until_that_is_gone() {
    for subject in [Lookup::Session("ours"), Lookup::Key("k"), Lookup::Path("/a")] {
        let table = Fixture::new();
        let mut awaited = Awaited::new(&[Until::Idle], Some(subject)).unwrap();
        let mut still_possible_after = |changes: Vec<_>| {
            changes.iter().for_each(|change| assert_eq!(awaited.see(change), None));
            awaited.check_not_gone().is_ok()
        };
        table.say("/b", json!({ "status": "idle" }));
        // A ref cannot appear later; a key or a checkout can.
        assert_eq!(still_possible_after(table.news()), subject != Lookup::Session("ours"));

        for through_a_gap in [false, true] {
            table.world.lock().mints.push_back(Ok("ours".into()));
            table.report(body("/a"), Some("k")).unwrap();
            assert!(still_possible_after(table.news()));
            table.end_session("ours", None).unwrap();
            let changes = if through_a_gap { table.changes(None).unwrap() } else { table.news() };
            assert!(!still_possible_after(changes));
        }
    }
}

#[test]
fn a_wait_needs_a_state_and_names_them_when_it_times_out() {
    assert_refused(Awaited::new(&[], None).map(drop), Code::InvalidArgument, Some("until"));
    let error = Awaited::new(&[Until::Idle, Until::Done], None).unwrap().timed_out(None);
    assert_eq!(format!("{error:?}"), "timeout: timed out waiting for idle or done");
}

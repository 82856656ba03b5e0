//! Each kind of alert, once. The core's tests have the rule for needs.

use std::time::Duration;

use presence_host::{
    Alerts,
    Attention::{self, *},
    Code, Options, Outcome,
};

use crate::support::*;

/// So long that only the injected clock can pass it.
const SETTLE: Duration = Duration::from_secs(80);

fn settled(rig: &Rig, alerts: &Alerts) -> Vec<(Attention, String)> {
    assert!(alerts.poll().unwrap().is_none());
    rig.advance(80_000);
    let due = std::iter::from_fn(|| alerts.poll().unwrap());
    due.map(|alert| (alert.kind, alert.entry.record.checkout.path.clone())).collect()
}

fn kinds(rig: &Rig, alerts: &Alerts) -> Vec<Attention> {
    settled(rig, alerts).into_iter().map(|(kind, _)| kind).collect()
}

#[test]
fn each_kind_alerts_once_whether_it_opened_before_or_after_the_start() {
    both(|rig| {
        let early = rig.table.alerts(Attention::ALL, SETTLE).unwrap();
        let only_failed = rig.table.alerts(&[Failed], SETTLE).unwrap();
        rig.table.report(asking("/asks", "Approve")).unwrap();
        for (path, status) in [
            ("/blocked", "blocked"),
            ("/finished", "working"),
            ("/finished", "idle"),
            ("/new", "idle"),
        ] {
            rig.report(path, status);
        }
        for (path, outcome) in [("/failed", Outcome::Failed), ("/ok", Outcome::Ok)] {
            rig.end_as(&rig.report(path, "working").session, outcome);
        }
        let late = rig.table.alerts(Attention::ALL, SETTLE).unwrap();
        let wanted = [
            (NeedsYou, "/asks"),
            (Failed, "/failed"),
            (Blocked, "/blocked"),
            (Finished, "/finished"),
        ];
        let mut found = settled(&rig, &early);
        found.sort();
        assert_eq!(found, wanted.map(|(kind, path)| (kind, path.to_owned())));
        assert_eq!(std::iter::from_fn(|| late.poll().unwrap()).count(), 4);
        assert_eq!(std::iter::from_fn(|| only_failed.poll().unwrap()).count(), 1);
        rig.report("/blocked", "blocked");
        rig.report("/finished", "idle");
        assert_eq!(kinds(&rig, &early), []);
    });
}

#[test]
fn what_is_seen_or_over_in_time_does_not_alert_and_the_next_turn_does() {
    both(|rig| {
        let alerts = rig.table.alerts(Attention::ALL, SETTLE).unwrap();
        for status in ["working", "idle", "blocked", "working"] {
            rig.report("/a", status);
        }
        assert_eq!(kinds(&rig, &alerts), []);
        rig.table.mark_seen(&rig.report("/a", "idle").session).unwrap();
        let failed = rig.report("/b", "working");
        rig.end_as(&failed.session, Outcome::Failed);
        rig.table.mark_seen(&failed.session).unwrap();
        assert_eq!(kinds(&rig, &alerts), []);
        rig.report("/a", "working");
        rig.report("/a", "idle");
        assert_eq!(kinds(&rig, &alerts), [Finished]);
    });
}

#[test]
fn a_block_with_a_need_is_told_once() {
    both(|rig| {
        let [all, blocks] =
            [Attention::ALL, &[Blocked]].map(|on| rig.table.alerts(on, SETTLE).unwrap());
        let mut report = asking("/a", "Log in again");
        report["status"] = "blocked".into();
        rig.table.report(report).unwrap();
        assert_eq!(kinds(&rig, &all), [NeedsYou]);
        assert_eq!(blocks.poll().unwrap().unwrap().kind, Blocked);
    });
}

#[test]
fn a_turn_alerts_once_even_if_its_agent_leaves_at_once() {
    both(|rig| {
        let alerts = rig.table.alerts(Attention::ALL, SETTLE).unwrap();
        let finish = || ["working", "idle"].map(|it| rig.report("/a", it))[0].session.clone();
        rig.end_as(&finish(), Outcome::Ok);
        assert_eq!(kinds(&rig, &alerts), [Finished]);
        let session = finish();
        assert_eq!(kinds(&rig, &alerts), [Finished]);
        rig.end_as(&session, Outcome::Ok);
        assert_eq!(kinds(&rig, &alerts), []);
    });
}

#[test]
fn a_child_s_death_and_its_parent_s_word_are_at_most_one_failure() {
    both(|rig| {
        let alerts = rig.table.alerts(&[Failed], Duration::ZERO).unwrap();
        let outcome = || alerts.poll().unwrap().and_then(|alert| alert.entry.outcome);
        let succeeds = rig.orphan();
        succeeds.end().unwrap();
        let fails = rig.orphan();
        fails.end_as(Outcome::Failed, None).unwrap();
        assert_eq!(outcome(), Some(Outcome::Failed));
        let late = rig.orphan();
        rig.advance(2_000);
        assert_eq!(outcome(), Some(Outcome::Lost));
        late.end_as(Outcome::Failed, None).unwrap();
        assert_eq!(outcome(), None);
    });
}

#[test]
fn a_failure_alerts_even_when_history_keeps_none() {
    both_with(
        |options| options.history_ms(0),
        |rig| {
            let alerts = rig.table.alerts(&[Failed], SETTLE).unwrap();
            rig.end_as(&rig.report("/a", "working").session, Outcome::Failed);
            assert_eq!(settled(&rig, &alerts), [(Failed, "/a".into())]);
        },
    );
}

#[test]
fn a_blocked_reader_wakes_when_the_settle_time_is_up_and_ends_when_closed() {
    both_in_real_time(Options::new(), |table, _| {
        assert_eq!(code(table.alerts(&[], SETTLE)), Code::InvalidArgument);
        let mut alerts = table.redacted().alerts(&[NeedsYou], Duration::from_millis(30)).unwrap();
        table.report(asking("/srv/a", "Read /srv/a/plan")).unwrap();
        let alert = alerts.next_timeout(LONG).unwrap().unwrap();
        let path = &alert.entry.record.checkout.path;
        assert!(path.starts_with("path:"));
        assert_eq!(alert.need.unwrap().action, format!("Read {path}/plan"));
        alerts.close();
        assert!(alerts.next().is_none());
    });
}

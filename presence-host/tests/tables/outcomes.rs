//! How sessions end, who may say so, and the waits for that.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use presence_host::{
    __private::waiter,
    Attention, Code, Outcome, Record, Result, SessionOptions, Target,
    Until::{self, Failed, Succeeded},
};

use crate::support::*;

fn check(rig: &Rig, until: Until, target: Option<Target<'_>>) -> Result<Arc<Record>> {
    rig.table.wait(&[until], target, None, Some(Duration::ZERO))
}

#[test]
fn a_death_an_expiry_or_a_pruning_is_a_loss_unless_the_session_was_idle() {
    for (status, outcome) in [
        ("working", Outcome::Lost),
        ("waiting", Outcome::Lost),
        ("blocked", Outcome::Lost),
        ("idle", Outcome::Ok),
    ] {
        both(|rig| {
            let child = Agent::start();
            let died =
                rig.table.report_as(body("/died", status), None, child.pid()).unwrap().record;
            let [expired, pruned, ended] =
                ["/expired", "/pruned", "/ended"].map(|it| rig.report(it, status));
            drop(child);
            rig.end_as_pruned(&pruned.session);
            rig.table.end_session(Target::Session(&ended.session), None).unwrap();
            rig.advance(24 * HOUR);
            assert_eq!(rig.table.history(None).unwrap().len(), 4);
            let unseen = outcome.is_failure().then_some(Attention::Failed);
            let found = [died, expired, pruned, ended].map(|it| rig.entry(&it.session));
            let wanted =
                [(outcome, unseen), (outcome, unseen), (outcome, None), (Outcome::Ok, None)];
            assert_eq!(found.map(|it| (it.outcome.unwrap(), it.attention)), wanted);
        });
    }
}

#[test]
fn a_parent_says_once_how_its_dead_child_went_and_watchers_hear_of_one_end() {
    both(|rig| {
        let session = rig.orphan();
        assert_eq!(session.beat().unwrap(), None);
        let watcher = rig.watch();
        let last = session.end_as(Outcome::Failed, Some("exit\nstatus 3")).unwrap().unwrap();
        assert_eq!(last.message.as_deref(), Some("exit status 3"));
        assert_eq!(session.end_as(Outcome::Ok, None).unwrap(), None);
        let again = rig.table.end_session_as(Target::Key(session.key()), None, Outcome::Ok, None);
        let error = again.unwrap_err();
        assert!(error.code() == Code::NotFound && error.message().contains("failed is final"));
        let [entry] = &rig.table.history(None).unwrap()[..] else { panic!() };
        assert_eq!((&entry.record, entry.outcome), (&last, Some(Outcome::Failed)));
        assert_eq!(events(&watcher), []);

        let session = rig.orphan();
        assert_eq!(code(rig.table.end_session(Target::Key(session.key()), None)), Code::NotFound);
        assert_eq!(session.end().unwrap(), None);
        let entry = rig.entry(session.reference());
        assert_eq!((entry.outcome, entry.attention), (Some(Outcome::Ok), None));
    });
}

#[test]
fn letting_go_is_a_success_until_a_loss_has_been_told() {
    both(|rig| {
        for (millis, outcome) in [(1_999, Outcome::Ok), (2_000, Outcome::Lost)] {
            let session = rig.orphan();
            rig.advance(millis);
            drop(session);
            assert_eq!(rig.table.history(None).unwrap()[0].outcome, Some(outcome));
        }
    });
}

#[test]
fn a_failure_outlasts_the_loss_of_its_store() {
    let rig = Rig::shared();
    let session = rig.session(SessionOptions::new().name("Wren"));
    std::fs::remove_dir_all(rig.file("")).unwrap();
    session.end_as(Outcome::Failed, None).unwrap().unwrap();
    let entry = rig.entry(session.reference());
    assert_eq!((entry.name.as_deref(), entry.outcome), (Some("Wren"), Some(Outcome::Failed)));
}

#[test]
fn a_session_that_a_panic_drops_has_failed() {
    both(|rig| {
        let work = AssertUnwindSafe(|| {
            let _session = rig.session(SessionOptions::new());
            panic!("on purpose");
        });
        assert!(std::panic::catch_unwind(work).is_err());
        assert_eq!(rig.table.history(None).unwrap()[0].outcome, Some(Outcome::Failed));
    });
}

#[test]
fn a_wait_for_an_outcome_is_answered_from_history_by_the_latest_session() {
    both(|rig| {
        let first = rig.session(SessionOptions::new().key("job"));
        let last = first.end_as(Outcome::Failed, None).unwrap().unwrap();
        let (by_ref, by_key) = (Target::Session(first.reference()), Target::Key("job"));
        for target in [Some(by_ref), Some(by_key), Some(Target::Checkout(rig.scratch.path())), None]
        {
            assert_eq!(check(&rig, Failed, target).unwrap(), last);
        }
        assert_eq!(code(check(&rig, Succeeded, Some(by_ref))), Code::SessionGone);
        assert_eq!(code(check(&rig, Until::Done, Some(by_ref))), Code::SessionGone);
        let (cursor, zero) = (rig.table.cursor().unwrap(), Some(Duration::ZERO));
        assert_eq!(
            code(rig.table.wait(&[Failed], Some(by_key), Some(&cursor), zero)),
            Code::Timeout
        );

        let second = rig.session(SessionOptions::new().key("job"));
        assert_eq!(code(check(&rig, Failed, Some(by_key))), Code::Timeout);
        second.end_as(Outcome::Cancelled, None).unwrap();
        for until in [Failed, Succeeded] {
            let error = check(&rig, until, Some(by_key)).unwrap_err();
            assert!(error.code() == Code::SessionGone && error.message().ends_with("cancelled"));
        }
    });
}

#[test]
fn a_wait_hears_an_outcome_even_when_history_keeps_none() {
    both_with(
        |options| options.history_ms(0),
        |rig| {
            let session = rig.report("/a", "working").session.clone();
            let wait =
                waiter(&rig.table, &[Succeeded], Some(Target::Session(&session)), None, None)
                    .unwrap();
            rig.end_as(&session, Outcome::Ok);
            assert_eq!(wait.poll().unwrap().unwrap().session, session);
        },
    );
}

#[test]
fn a_wait_lets_a_parent_speak_before_it_believes_a_loss() {
    both(|rig| {
        let waits = |session: &str| {
            [Succeeded, Failed].map(|it| {
                waiter(&rig.table, &[it], Some(Target::Session(session)), None, None).unwrap()
            })
        };
        let session = rig.orphan();
        let [succeeded, failed] = waits(session.reference());
        assert_eq!([succeeded.poll().unwrap(), failed.poll().unwrap()], [None, None]);
        session.end().unwrap();
        assert!(succeeded.poll().unwrap().is_some());
        assert_eq!(code(failed.poll()), Code::SessionGone);

        let session = rig.orphan();
        let [succeeded, failed] = waits(session.reference());
        rig.advance(2_000);
        assert!(failed.poll().unwrap().is_some());
        assert_eq!(code(succeeded.poll()), Code::SessionGone);
    });
}

#[test]
fn an_unknown_ref_outcome_or_kind_is_named() {
    both(|rig| {
        let gone = check(&rig, Failed, Some(Target::Session("nonesuch"))).unwrap_err();
        assert!(gone.message().contains("nonesuch"));
        let errors = [
            (rig.table.mark_seen("nonesuch").unwrap_err(), "session"),
            (rig.table.rename("nonesuch", None).unwrap_err(), "session"),
            (rig.table.end_session(Target::Session("nonesuch"), None).unwrap_err(), "session"),
            ("nonesuch".parse::<Outcome>().unwrap_err(), "outcome"),
            ("nonesuch".parse::<Attention>().unwrap_err(), "kind"),
        ];
        for (error, field) in errors {
            assert!(
                error.field() == Some(field) && error.message().contains("nonesuch"),
                "{error}"
            );
        }
    });
}

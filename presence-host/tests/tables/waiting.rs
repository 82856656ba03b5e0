//! `wait`: what ends it, and how.

use std::{path::Path, sync::Arc, thread, time::Duration};

use presence_host::{
    __private::{self, Waiter},
    Code, Record, Result, Status, Target, Until,
};

use crate::support::*;

fn check(
    rig: &Rig,
    until: Until,
    target: Option<Target>,
    after: Option<&str>,
) -> Result<Arc<Record>> {
    rig.table.wait(&[until], target, after, Some(Duration::ZERO))
}

fn waiter(rig: &Rig, until: Until, target: Target) -> Waiter {
    let waiter = __private::waiter(&rig.table, &[until], Some(target), None, None).unwrap();
    assert_eq!(waiter.poll().unwrap(), None);
    waiter
}

#[test]
fn a_state_that_holds_already_counts_unless_a_cursor_says_otherwise() {
    both(|rig| {
        let idle = rig.report("/a", "idle");
        let (target, cursor) = (Some(Target::Session(&idle.session)), rig.table.cursor().unwrap());
        assert_eq!(check(&rig, Until::Idle, target, None).unwrap(), idle);
        assert_eq!(code(check(&rig, Until::Idle, target, Some(&cursor))), Code::Timeout);
        rig.advance(90_000);
        assert_eq!(code(check(&rig, Until::Idle, target, Some(&cursor))), Code::Timeout);
        let later = rig.report("/a", "idle");
        rig.report("/a", "working");
        assert_eq!(check(&rig, Until::Idle, target, Some(&cursor)).unwrap(), later);
    });
}

#[test]
fn a_stale_record_is_never_working() {
    both(|rig| {
        rig.report("/a", "working");
        rig.advance(90_000);
        assert_eq!(code(check(&rig, Until::Working, None, None)), Code::Timeout);
        assert!(check(&rig, Until::Stale, None, None).unwrap().stale);
    });
}

#[test]
fn a_key_or_a_checkout_waits_for_its_session_to_appear() {
    both(|rig| {
        let folder = place(rig.scratch.path());
        let by_key = waiter(&rig, Until::NeedsYou, Target::Key("k"));
        let by_checkout = waiter(&rig, Until::NeedsYou, Target::Checkout(folder.as_ref()));
        rig.table.report(asking("/elsewhere", "Not this")).unwrap();
        let body = asking(&folder, "This");
        let record = rig.table.report_as(body, Some("k"), None).unwrap().record;
        assert_eq!(by_key.poll().unwrap().as_ref(), Some(&record));
        assert_eq!(by_checkout.poll().unwrap(), Some(record));
    });
}

#[test]
fn done_is_a_proper_end_and_any_other_way_out_is_gone() {
    both(|rig| {
        let agent = Agent::start();
        for (key, pid) in
            [("ends", None), ("dies", agent.pid()), ("pruned", None), ("expires", None)]
        {
            rig.table.report_as(asking("/a", "Approve"), Some(key), pid).unwrap();
        }
        let [ends, dies, pruned, expires] = ["ends", "dies", "pruned", "expires"]
            .map(|it| waiter(&rig, Until::Done, Target::Key(it)));
        let never_idle = waiter(&rig, Until::Idle, Target::Key("ends"));
        rig.table.end_session(Target::Key("ends"), None).unwrap();
        assert_eq!(ends.poll().unwrap().unwrap().status, Status::Done);
        assert_eq!(code(never_idle.poll()), Code::SessionGone);
        drop(agent);
        rig.end_as_pruned(&rig.table.entries().unwrap()[0].record.session);
        rig.advance(24 * HOUR);
        for waiter in [dies, pruned, expires] {
            assert_eq!(code(waiter.poll()), Code::SessionGone);
        }
        assert_eq!(
            code(check(&rig, Until::Done, Some(Target::Session("x")), None)),
            Code::SessionGone
        );
    });
}

#[test]
fn an_end_after_the_cursor_is_found_though_the_session_has_left() {
    both(|rig| {
        let session = rig.report("/a", "working").session.clone();
        let (target, cursor) = (Target::Session(&session), rig.table.cursor().unwrap());
        let ended = rig.table.end_session(target, None).unwrap();
        assert_eq!(check(&rig, Until::Done, Some(target), Some(&cursor)).unwrap(), ended);
    });
}

#[test]
fn a_checkout_is_gone_only_with_its_last_session() {
    both(|rig| {
        for key in ["a", "b"] {
            rig.table.report_as(body(&place("/gone"), "working"), Some(key), None).unwrap();
        }
        let waiter = waiter(&rig, Until::Idle, Target::Checkout(Path::new("/gone")));
        rig.table.end_session(Target::Key("a"), None).unwrap();
        assert_eq!(waiter.poll().unwrap(), None);
        rig.table.end_session(Target::Key("b"), None).unwrap();
        assert_eq!(code(waiter.poll()), Code::SessionGone);
    });
}

#[test]
fn after_a_gap_the_table_is_read_again() {
    both(|rig| {
        let idle = rig.report("/a", "idle");
        assert_eq!(check(&rig, Until::Idle, None, Some("another store's")).unwrap(), idle);
        assert_eq!(check(&rig, Until::Idle, None, Some("")).unwrap_err().field(), Some("after"));
    });
}

#[test]
fn a_blocked_wait_ends_by_a_report_a_timeout_or_a_close() {
    both(|rig| {
        let wait = |until, timeout| rig.table.wait(&[until], None, None, Some(timeout));
        assert_eq!(code(wait(Until::Idle, Duration::from_millis(10))), Code::Timeout);
        thread::scope(|scope| {
            let idle = scope.spawn(|| wait(Until::Idle, Duration::MAX));
            let blocked = scope.spawn(|| wait(Until::Blocked, LONG));
            let record = rig.report("/a", "idle");
            assert_eq!(idle.join().unwrap().unwrap(), record);
            rig.table.close();
            assert_eq!(code(blocked.join().unwrap()), Code::Closed);
        });
    });
}

#[test]
fn behind_a_held_lock_a_wait_answers_if_it_can_look_and_says_so_if_not() {
    let rig = Rig::new(true, |options| options.busy_timeout_ms(u64::MAX));
    rig.table.report(asking("/a", "Approve")).unwrap();
    let (_lock, writer) = (rig.hold_lock(), rig.sql());
    let wait = |until| rig.table.wait(until, None, None, Some(Duration::from_millis(10)));
    assert_eq!(wait(&[Until::NeedsYou]).unwrap().needs.len(), 1);
    assert_eq!(code(wait(&[Until::Idle])), Code::Timeout);
    assert_eq!(wait(&[]).unwrap_err().field(), Some("until"));

    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let blind = wait(&[Until::NeedsYou]).unwrap_err();
    assert_eq!(blind.code(), Code::StoreBusy);
    assert!(blind.message().starts_with("could not look for needs_you"), "{blind}");
}

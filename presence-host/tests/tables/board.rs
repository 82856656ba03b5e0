//! What wants attention, in which order, and for how long it has been so.

use presence_host::{Attention::*, Code, Outcome, Target, Until};

use crate::support::*;

fn times(rig: &Rig, session: &str) -> [u64; 4] {
    let spent = rig.entry(session).time_ms;
    [spent.working, spent.waiting, spent.blocked, spent.idle]
}

#[test]
fn the_board_puts_the_most_urgent_first_and_entries_keep_their_members_and_order() {
    both(|rig| {
        let script = [
            ("/idle", &["idle"][..]),
            ("/works", &["working"]),
            ("/finished", &["working", "idle"]),
            ("/blocked", &["blocked"]),
            ("/failed", &["working"]),
            ("/ok", &["working"]),
            ("/cancelled", &["working"]),
            ("/waits", &["waiting"]),
        ];
        for (path, statuses) in script {
            rig.advance(1);
            let last = statuses.iter().map(|status| rig.report(path, status)).collect::<Vec<_>>();
            if let Ok(outcome) = path[1..].parse() {
                rig.end_as(&last[0].session, outcome);
            }
        }
        let board = rig.table.board().unwrap();
        let board: Vec<_> =
            board.iter().map(|it| (&*it.record.checkout.path, it.attention)).collect();
        let wanted = [
            ("/waits", Some(NeedsYou)),
            ("/failed", Some(Failed)),
            ("/blocked", Some(Blocked)),
            ("/finished", Some(Finished)),
            ("/works", None),
            ("/idle", None),
        ];
        assert_eq!(board, wanted);
        let entries = rig.table.entries().unwrap();
        let paths: Vec<_> = entries.iter().map(|it| &*it.record.checkout.path).collect();
        assert_eq!(paths, ["/idle", "/works", "/finished", "/blocked", "/waits"]);
    });
}

#[test]
fn finished_lasts_until_it_is_seen_or_work_goes_on() {
    both(|rig| {
        let session = rig.report("/a", "working").session.clone();
        let after = |status| rig.entry(&rig.report("/a", status).session).attention;
        assert_eq!(
            ["idle", "idle", "working", "idle"].map(after),
            [Some(Finished), Some(Finished), None, Some(Finished)]
        );
        rig.advance(HOUR);
        assert_eq!(rig.entry(&session).attention, Some(Finished));
        rig.table.mark_seen(&session).unwrap();
        assert_eq!(["idle", "working", "idle"].map(after), [None, None, Some(Finished)]);
    });
}

#[test]
fn seeing_and_renaming_touch_nothing_else_and_end_no_wait() {
    both(|rig| {
        let session = rig.table.report(asking("/a", "Approve")).unwrap().record.session.clone();
        rig.advance(89_000);
        let (before, cursor) = (rig.entry(&session), rig.table.cursor().unwrap());
        rig.table.mark_seen(&session).unwrap();
        rig.table.rename(&session, Some("Wren")).unwrap();
        let mut after = rig.entry(&session);
        assert_eq!(after.name.take().as_deref(), Some("Wren"));
        assert_eq!((after, rig.table.cursor().unwrap()), (before, cursor.clone()));
        let zero = Some(std::time::Duration::ZERO);
        let wait = rig.table.wait(
            &[Until::NeedsYou],
            Some(Target::Session(&session)),
            Some(&cursor),
            zero,
        );
        assert_eq!(code(wait), Code::Timeout);
        rig.advance(1_000);
        assert!(rig.entry(&session).record.stale);
    });
}

#[test]
fn a_failure_stays_until_it_is_seen_and_then_only_in_history() {
    both(|rig| {
        let session = rig.report("/a", "working").session.clone();
        rig.end_as(&session, Outcome::Failed);
        rig.report("/a", "working");
        assert_eq!(rig.table.board().unwrap()[0].record.session, session);
        rig.table.mark_seen(&session).unwrap();
        assert_eq!(rig.table.board().unwrap(), rig.table.entries().unwrap());
        let [ended] = &rig.table.history(None).unwrap()[..] else { panic!() };
        assert_eq!((ended.outcome, ended.attention), (Some(Outcome::Failed), None));
    });
}

#[test]
fn a_reader_that_cannot_write_still_shows_a_loss() {
    let (rig, child) = (Rig::shared(), Agent::start());
    rig.table.report_as(body("/a", "working"), None, child.pid()).unwrap();
    let _stopped_reader = rig.share_lock();
    drop(child);
    for entries in [rig.table.board().unwrap(), rig.table.history(None).unwrap()] {
        assert_eq!(entries.iter().map(|it| it.outcome).collect::<Vec<_>>(), [Some(Outcome::Lost)]);
    }
    assert_eq!(rig.table.entries().unwrap(), []);
}

#[test]
fn time_is_counted_in_each_status_even_when_the_clock_steps_back() {
    both(|rig| {
        let session = rig.report("/a", "working").session.clone();
        for (millis, next) in [
            (1_000, "working"),
            (2_000, "waiting"),
            (400, "blocked"),
            (50, "idle"),
            (-7, "working"),
        ] {
            rig.advance(millis);
            rig.report("/a", next);
        }
        rig.advance(6);
        assert_eq!(times(&rig, &session), [3_006, 400, 50, 0]);
        assert_eq!(rig.entry(&session).status_since.as_millis(), START + 3_443);
        rig.end_as(&session, Outcome::Ok);
        rig.advance(HOUR);
        assert_eq!(times(&rig, &session), [3_006, 400, 50, 0]);
    });
}

#[test]
fn the_board_s_times_run_and_entries_change_only_when_a_session_does() {
    both(|rig| {
        rig.report("/a", "working");
        rig.advance(1_000);
        rig.report("/a", "working");
        let before = rig.table.entries().unwrap();
        rig.advance(500);
        assert_eq!((before[0].time_ms.working, rig.table.entries().unwrap()), (1_000, before));
        assert_eq!(rig.table.board().unwrap()[0].time_ms.working, 1_500);
    });
}

#[test]
fn silence_counts_only_once_the_session_is_heard_again() {
    both(|rig| {
        let [heard, lost] = ["/a", "/b"].map(|path| rig.report(path, "working").session.clone());
        rig.advance(HOUR);
        assert_eq!(times(&rig, &heard), [90_000, 0, 0, 0]);
        rig.report("/a", "idle");
        assert_eq!(times(&rig, &heard), [HOUR as u64, 0, 0, 0]);
        rig.advance(23 * HOUR);
        assert_eq!(rig.entry(&lost).outcome, Some(Outcome::Lost));
        assert_eq!(times(&rig, &lost), [90_000, 0, 0, 0]);
    });
}

#[test]
fn a_status_that_the_first_release_wrote_is_timed_from_its_report() {
    let rig = Rig::shared();
    let session = rig.report("/a", "working").session.clone();
    let timing: String =
        rig.sql().query_row("SELECT timing FROM sessions", [], |it| it.get(0)).unwrap();
    rig.advance(5_000);
    rig.report("/a", "idle");
    rig.sql().execute("UPDATE sessions SET timing = ?", [timing]).unwrap();
    rig.advance(1_000);
    assert_eq!(times(&rig, &session), [5_000, 0, 0, 1_000]);
    assert_eq!(rig.entry(&session).attention, Some(Finished));
}

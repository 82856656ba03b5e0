//! What history keeps, and for how long.

use presence_host::{
    Code, Outcome, Presence, Timestamp,
    limits::{HISTORY_MS, MAX_HISTORY},
};
use serde_json::json;

use crate::support::*;

fn paths(table: &Presence, since: Option<i64>) -> Vec<String> {
    let history = table.history(since.and_then(Timestamp::from_millis)).unwrap();
    history.iter().map(|it| it.record.checkout.path.clone()).collect()
}

fn fail(rig: &Rig, path: &str) -> String {
    let session = rig.report(path, "working").session.clone();
    rig.end_as(&session, Outcome::Failed);
    session
}

#[test]
fn history_is_newest_first_from_a_time_on() {
    both(|rig| {
        for (path, pause) in [("/a", 10), ("/b", 0), ("/c", 10), ("/d", 0)] {
            fail(&rig, path);
            rig.advance(pause);
        }
        assert_eq!(paths(&rig.table, None), ["/d", "/c", "/b", "/a"]);
        assert_eq!(paths(&rig.table, Some(START + 10)), ["/d", "/c", "/b"]);
        assert_eq!(paths(&rig.table, Some(START + 11)), ["/d"]);
    });
}

#[test]
fn the_oldest_is_pushed_out_and_erased() {
    both(|rig| {
        let first = fail(&rig, "/first");
        rig.table.rename(&first, Some("a name to erase")).unwrap();
        (1..MAX_HISTORY).for_each(|_| drop(fail(&rig, "/later")));
        assert_eq!(paths(&rig.table, None).last().unwrap(), "/first");
        fail(&rig, "/later");
        assert_eq!(paths(&rig.table, None), ["/later"; MAX_HISTORY]);
        assert_eq!(rig.table.board().unwrap().len(), MAX_HISTORY);
        assert_eq!(code(rig.table.mark_seen(&first)), Code::NotFound);
        assert!(!rig.stores("a name to erase"));
    });
}

#[test]
fn after_a_week_any_read_or_write_erases_a_session() {
    for reads in [true, false] {
        let rig = Rig::shared();
        let session = fail(&rig, "/a-path-to-erase");
        rig.table.rename(&session, Some("a name to erase")).unwrap();
        rig.advance(HISTORY_MS as i64 - 1);
        assert_eq!(rig.table.board().unwrap().len(), 1);
        assert!(rig.stores("a name to erase") && rig.stores("a-path-to-erase"));
        rig.advance(1);
        if reads {
            drop(rig.table.snapshot().unwrap())
        } else {
            drop(rig.report("/b", "idle"))
        }
        assert!(!rig.stores("to erase") && !rig.stores("to-erase"));
        assert_eq!(paths(&rig.table, None), [""; 0]);
    }
}

#[test]
fn history_ms_is_the_reporter_s_and_wipes_nobody_else_s() {
    let rig = Rig::shared();
    fail(&rig, "/default");
    let handles =
        [("/none", 0), ("/brief", 1_000), ("/long", 2 * HISTORY_MS)].map(|(path, millis)| {
            let table = rig.open(|options| options.history_ms(millis)).unwrap();
            rig.end_as(&table.report(body(path, "working")).unwrap().record.session, Outcome::Ok);
            table
        });
    assert_eq!(paths(&handles[0], None), [""; 0]);
    assert_eq!(paths(&rig.table, None), ["/long", "/brief", "/default"]);
    rig.advance(1_000);
    assert_eq!(paths(&handles[1], None), [""; 0]);
    assert_eq!(paths(&rig.table, None), ["/long", "/default"]);
    rig.advance(HISTORY_MS as i64);
    assert_eq!(paths(&rig.table, None), ["/long"]);
}

#[test]
fn a_redacted_board_and_history_hide_the_paths_of_ended_sessions() {
    both(|rig| {
        let session = fail(&rig, "/srv/secret tree");
        rig.table.rename(&session, Some("in /srv/secret tree/src")).unwrap();
        let view = rig.table.redacted();
        for entries in [view.board().unwrap(), view.history(None).unwrap()] {
            let path = &entries[0].record.checkout.path;
            assert_eq!(entries[0].name, Some(format!("in {path}/src")));
            assert!(!json!(entries).to_string().contains("secret"));
        }
    });
}

#[test]
fn a_row_of_history_or_a_label_that_cannot_be_read_costs_no_other() {
    let rig = Rig::shared();
    for path in ["/a", "/b"] {
        fail(&rig, path);
    }
    rig.report("/live", "working");
    let damage =
        "UPDATE history SET record = '{' WHERE id = 1; UPDATE sessions SET label = 7, timing = '['";
    rig.sql().execute_batch(damage).unwrap();
    assert_eq!(paths(&rig.table, None), ["/b"]);
    assert_eq!(rig.table.board().unwrap().len(), 2);
    assert_eq!(rig.warnings(), [""; 0]);
}

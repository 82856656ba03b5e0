//! Sessions that are tied to real processes.

use presence_host::{Cause, Code, DisplayStatus, Event, Liveness};

use crate::support::*;

fn tie(rig: &Rig, key: &str, status: &str, pid: Option<u32>) -> String {
    rig.table.report_as(body("/a", status), Some(key), pid).unwrap().record.session.clone()
}

#[test]
fn being_alive_never_keeps_a_silent_session_working() {
    both(|rig| {
        let agent = Agent::start();
        tie(&rig, "works", "working", agent.pid());
        tie(&rig, "waits", "waiting", agent.pid());
        tie(&rig, "untied", "waiting", None);
        rig.advance(91_000);
        let shown: Vec<_> =
            rig.table.entries().unwrap().iter().map(|it| (it.process, it.display_status)).collect();
        let expected = [
            (Liveness::Alive, DisplayStatus::Unknown),
            (Liveness::Alive, DisplayStatus::Waiting),
            (Liveness::Unknown, DisplayStatus::Unknown),
        ];
        assert_eq!(shown, expected);
    });
}

#[test]
fn a_death_ends_the_session_on_the_next_read_and_a_new_run_starts_afresh() {
    both(|rig| {
        let agent = Agent::start();
        let pid = agent.pid();
        let [got, _, rerun] = ["got", "listed", "rerun"].map(|key| tie(&rig, key, "working", pid));
        // A report without a pid keeps the tie.
        tie(&rig, "listed", "idle", None);
        drop(agent);
        assert_eq!(rig.table.get(&got).unwrap(), None);
        assert_ne!(tie(&rig, "rerun", "working", None), rerun);
        assert_eq!(rig.table.snapshot().unwrap().sessions.len(), 1);
        assert_eq!(code(rig.table.report_as(body("/a", "idle"), None, pid)), Code::SessionGone);
    });
}

#[test]
fn a_watcher_notices_a_zombie_by_itself() {
    both(|rig| {
        let mut agent = Agent::start();
        tie(&rig, "k", "working", agent.pid());
        let watcher = rig.watch();
        agent.0.kill().unwrap();
        let change = next(&watcher);
        assert_eq!((change.event, change.cause), (Event::Ended, Some(Cause::ProcessExit)));
    });
}

#[test]
fn a_pid_out_of_range_is_refused() {
    both(|rig| {
        for pid in [0, 1 << 31, u32::MAX] {
            let error = rig.table.report_as(body("/a", "idle"), None, Some(pid)).unwrap_err();
            assert_eq!((error.code(), error.field()), (Code::InvalidArgument, Some("pid")));
        }
    });
}

#[test]
fn a_live_session_survives_a_weekend_asleep_with_its_need() {
    both(|rig| {
        let agent = Agent::start();
        rig.table.report_as(asking("/a", "Approve"), None, agent.pid()).unwrap();
        let watcher = rig.watch();
        rig.advance(30 * HOUR);
        assert_eq!(events(&watcher), [Event::Stale]);
        for hours in [-1, 60, 300] {
            rig.advance(hours * HOUR);
            assert_eq!(events(&watcher), []);
            assert_eq!(rig.table.entries().unwrap()[0].record.needs.len(), 1);
        }
    });
}

#[test]
fn a_reused_pid_or_another_boot_is_dead() {
    // Windows has no boot id, and needs none: its starts are dates.
    for column in ["pid_start"].into_iter().chain(cfg!(unix).then_some("pid_boot")) {
        let (rig, mut agent) = (Rig::shared(), Agent::start());
        tie(&rig, "k", "working", agent.pid());
        rig.sql().execute(&format!("UPDATE sessions SET {column} = {column} + 1"), []).unwrap();
        assert_eq!(rig.table.entries().unwrap(), []);
        assert_eq!(agent.0.try_wait().unwrap(), None);
    }
}

#[cfg(unix)] // On Windows another machine is another namespace.
#[test]
fn another_machine_s_process_is_unknown_and_kept_and_its_writes_are_no_reboot() {
    let (rig, agent) = (Rig::shared(), Agent::start());
    tie(&rig, "k", "waiting", agent.pid());
    let watcher = rig.watch();
    let written_there = "UPDATE sessions SET pid_boot = 7; UPDATE meta SET boot = 7;
        INSERT INTO boots VALUES (7, 8)";
    rig.sql().execute_batch(written_there).unwrap();
    assert_eq!(rig.table.entries().unwrap()[0].process, Liveness::Unknown);
    tie(&rig, "k", "idle", None);
    assert_eq!(events(&watcher), [Event::Updated]);

    // That was a container, and this machine has run under the same boot.
    rig.sql()
        .execute_batch("INSERT INTO boots SELECT 7, machine FROM boots WHERE boot != 7")
        .unwrap();
    assert_eq!(rig.table.entries().unwrap(), []);
}

#[test]
fn a_process_in_another_namespace_is_unknown_and_kept_for_a_week() {
    let (rig, agent) = (Rig::shared(), Agent::start());
    tie(&rig, "k", "working", agent.pid());
    rig.sql().execute("UPDATE sessions SET pid_namespace = 1", []).unwrap();
    drop(agent);
    rig.advance(7 * 24 * HOUR - 1);
    assert_eq!(rig.table.entries().unwrap()[0].process, Liveness::Unknown);
    rig.advance(1);
    assert_eq!(rig.table.sweep().unwrap()[0].event, Event::Expired);
}

//! Whoever reads looks, and a correction is an ordinary update that happens once.

use std::time::Duration;

use presence_host::{
    __private::view, DisplayStatus, Event, Need, Presence, Status::*, Target, Until, discover,
};

use super::{HARNESSES, Witness};
use crate::support::{LONG, Rig, both, both_with, events, next};

/// A dialog that the person has dismissed, of which no hook tells.
fn dismissed<'a>(rig: &'a Rig, harness: &'a str) -> Witness<'a> {
    let witness = Witness::new(rig, harness);
    witness.ask();
    witness.write(|at| witness.interruption(at));
    witness
}

#[test]
fn every_kind_of_read_sees_the_correction() {
    type Read = fn(&Presence, &str) -> bool;
    let reads: [Read; 6] = [
        |table, _| table.entries().unwrap()[0].record.status == Idle,
        |table, _| table.redacted().snapshot().unwrap().sessions[0].status == Idle,
        |table, session| table.get(session).unwrap().unwrap().status == Idle,
        |table, _| table.status().unwrap().sessions.waiting == 0,
        |table, _| next(&table.watch(None).unwrap()).new_needs.is_empty(),
        |table, _| table.wait(&[Until::Idle], None, None, Some(Duration::ZERO)).is_ok(),
    ];
    for read in reads {
        both(|rig| {
            let witness = Witness::new(&rig, "claude-code");
            witness.ask();
            let session = witness.agent().entry().unwrap().record.session.clone();
            assert!(!read(&rig.table, &session));
            witness.write(|at| witness.interruption(at));
            assert!(read(&rig.table, &session));
        });
    }
}

#[test]
fn many_readers_make_one_change_and_then_write_no_more() {
    for harness in HARNESSES {
        let rig = Rig::shared();
        let blind = rig.open(|options| options.evidence(false)).unwrap();
        let witness = dismissed(&rig, harness);
        let watcher = blind.watch(Some(&blind.cursor().unwrap())).unwrap();
        let before = blind.entries().unwrap().remove(0);
        assert_eq!(before.record.status, Waiting);
        std::thread::scope(|scope| {
            for table in [(); 8].map(|()| rig.reopen()) {
                scope.spawn(move || assert_eq!(table.entries().unwrap()[0].record.status, Idle));
            }
        });
        witness.agent().is(Idle, &[]);
        assert_eq!(events(&watcher), [Event::NeedsYou], "{harness}");
        assert_eq!(blind.entries().unwrap()[0].revision, before.revision + 1);
    }
}

#[test]
fn a_watcher_and_a_wait_notice_with_nobody_else_looking() {
    both(|rig| {
        let witness = Witness::new(&rig, "codex");
        witness.ask();
        let watcher = rig.watch();
        witness.write(|at| witness.interruption(at));
        assert_eq!(next(&watcher).records()[0].status, Idle);

        witness.prompt();
        let after = rig.table.cursor().unwrap();
        std::thread::scope(|scope| {
            let target = Some(Target::Key("codex:a"));
            let (table, after) = (&rig.table, &after);
            let wait =
                scope.spawn(move || table.wait(&[Until::Idle], target, Some(after), Some(LONG)));
            witness.write(|at| witness.interruption(at));
            assert_eq!(wait.join().unwrap().unwrap().status, Idle);
        });
    });
}

#[test]
fn a_dismissed_dialog_raises_no_alert() {
    both(|rig| {
        let cursor = rig.table.cursor().unwrap();
        let on = [presence_host::Attention::NeedsYou];
        let mut alerts =
            view(&rig.table, false).alerts(&on, Some(&cursor), Duration::ZERO).unwrap();
        dismissed(&rig, "claude-code");
        Witness::new(&rig, "codex").ask();
        assert_eq!(alerts.next().unwrap().unwrap().entry.harness, "codex");
    });
}

#[test]
fn a_reader_that_cannot_write_still_lists_the_truth() {
    let rig = Rig::shared();
    let witness = dismissed(&rig, "claude-code");
    let _stopped_reader = rig.share_lock();
    witness.agent().is(Idle, &[]);
}

#[test]
fn silent_work_stays_working_and_never_goes_stale_on_the_way() {
    for harness in HARNESSES {
        both(|rig| {
            let witness = Witness::new(&rig, harness);
            witness.prompt();
            witness.write(|at| witness.start(at));
            let watcher = rig.watch();
            for _ in 0..3 {
                rig.advance(97_000);
                assert_eq!(rig.table.sweep().unwrap(), []);
                assert_eq!(witness.agent().entry().unwrap().display_status, DisplayStatus::Working);
            }
            assert_eq!(events(&watcher), [], "{harness}");
        });
    }
}

#[cfg(unix)] // Windows has no signal that stops a process.
#[test]
fn a_file_vouches_for_no_process_that_is_stopped() {
    let (rig, child) = (Rig::shared(), crate::support::Agent::start());
    let witness = Witness::new(&rig, "codex");
    let agent = super::Hooked { pid: child.0.id(), ..witness.agent() };
    witness.write(|at| witness.start(at));
    agent.on("UserPromptSubmit");
    let pid = rustix::process::Pid::from_child(&child.0);
    rustix::process::kill_process(pid, rustix::process::Signal::STOP).unwrap();
    rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::UNTRACED).unwrap();
    rig.advance(97_000);
    assert_eq!(agent.entry().unwrap().display_status, DisplayStatus::Unknown);
}

#[test]
fn a_correction_keeps_the_deadlines_of_whoever_wrote_the_row() {
    let rig = Rig::shared();
    let witness = dismissed(&rig, "codex");
    let hasty = rig.open(|options| options.stale_after_ms(1)).unwrap();
    assert_eq!(hasty.entries().unwrap()[0].record.status, Idle);
    rig.advance(89_000);
    assert!(!witness.agent().entry().unwrap().record.stale);
}

#[test]
fn it_settles_nothing_that_the_agent_reported_itself() {
    for harness in HARNESSES {
        both(|rig| {
            let witness = Witness::new(&rig, harness);
            witness.prompt();
            let mut report = discover(rig.scratch.path()).unwrap().report(Waiting);
            report.needs = Some(vec![Need::from("Pick a name")]);
            rig.table.report_as(report, Some(&format!("{harness}:a")), None).unwrap();
            witness.write(|at| witness.interruption(at));
            witness.agent().is(Waiting, &["Pick a name"]);
            witness.write(|at| witness.start(at));
            witness.agent().is(Waiting, &["Pick a name"]);
        });
    }
}

#[test]
fn it_can_be_turned_off() {
    both_with(
        |options| options.evidence(false),
        |rig| {
            dismissed(&rig, "claude-code").agent().is(Waiting, &["Approve a tool"]);
        },
    );
}

//! Hooks from a process that a `Session` is tied to.

use presence_host::{Entry, Session, SessionOptions, Status::*, Update};

use super::{Hooked, bash};
use crate::support::{Agent, Rig, both};

fn start(rig: &Rig, child: &Agent) -> Session {
    let options = SessionOptions::new().cwd(rig.scratch.path()).pid(child.0.id());
    rig.table.session(options, Update::new().task("Migrate")).unwrap()
}

#[track_caller]
fn only(rig: &Rig, session: &Session) -> Entry {
    let [entry] = <[Entry; 1]>::try_from(rig.table.entries().unwrap()).unwrap();
    assert_eq!(entry.record.session, session.reference());
    assert_eq!(entry.record.task.as_deref(), Some("Migrate"));
    entry
}

#[test]
fn they_drive_its_row_and_leave_it_to_its_owner_at_their_end() {
    both(|rig| {
        let child = Agent::start();
        let (session, agent) =
            (start(&rig, &child), Hooked { pid: child.0.id(), ..Hooked::new(&rig) });
        let status = || only(&rig, &session).record.status;
        for (event, expected) in [
            ("SessionStart", Idle),
            ("PermissionRequest", Waiting),
            ("SessionEnd", Idle),
            ("PostToolUse", Idle),
        ] {
            agent.send(event, bash("make"));
            assert_eq!(status(), expected, "{event}");
        }
        Hooked { id: "after /clear", ..agent }.on("UserPromptSubmit");
        assert_eq!(status(), Working);
        assert!(session.end().unwrap().is_some());
    });
}

#[test]
fn a_session_takes_over_from_hooks_that_were_quicker() {
    both(|rig| {
        let child = Agent::start();
        let agent = Hooked { pid: child.0.id(), ..Hooked::new(&rig) };
        agent.send("PermissionRequest", bash("make"));
        let session = start(&rig, &child);
        assert_eq!(only(&rig, &session).record.needs[0].action, "Approve Bash");
        agent.send("PostToolUse", bash("make"));
        assert_eq!(only(&rig, &session).record.status, Working);
    });
}

#[test]
fn they_find_it_from_the_inbox_too() {
    let (rig, child) = (Rig::shared(), Agent::start());
    let (session, agent) = (start(&rig, &child), Hooked { pid: child.0.id(), ..Hooked::new(&rig) });
    for (event, expected) in [("PermissionRequest", Waiting), ("SessionEnd", Idle)] {
        let lock = rig.hold_lock();
        agent.send(event, bash("make"));
        drop(lock);
        assert_eq!(only(&rig, &session).record.status, expected);
    }
}

#[test]
fn in_doubt_they_get_a_row_of_their_own() {
    both(|rig| {
        let (one, two) = (Agent::start(), Agent::start());
        let _sessions = [start(&rig, &one), start(&rig, &two), start(&rig, &two)];
        let agent = |id, child: &Agent| Hooked { id, pid: child.0.id(), ..Hooked::new(&rig) };
        assert!(agent("first", &one).on("UserPromptSubmit").entry().is_none());
        agent("second", &one).on("UserPromptSubmit").is(Working, &[]);
        agent("either", &two).on("UserPromptSubmit").is(Working, &[]);
        assert_eq!(rig.table.entries().unwrap().len(), 5);
    });
}

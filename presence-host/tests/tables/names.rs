//! Names, parents and terminals, and what a session that is continued keeps.

use std::fs;

use presence_host::{Code, Harness, SessionOptions, Status, Update, discover};
use serde_json::json;

use crate::support::*;

#[test]
fn a_name_is_one_line_that_outlasts_reports_and_the_session() {
    both(|rig| {
        let session =
            rig.session(SessionOptions::new().name(format!("a\n\x1b{}", "é".repeat(300))));
        let name = || rig.entry(session.reference()).name;
        session.update(Update::new().status(Status::Idle)).unwrap();
        assert_eq!(name(), Some(format!("a  {}", "é".repeat(253))));
        rig.table.rename(session.reference(), Some(" ")).unwrap();
        assert_eq!(name(), None);
        rig.table.rename(session.reference(), Some("Wren")).unwrap();
        rig.table.report_as(body("/a", "working"), Some(session.key()), None).unwrap();
        session.end().unwrap();
        assert_eq!(name().as_deref(), Some("Wren"));
    });
}

#[cfg(not(target_os = "macos"))] // It hides the variables of its own shell.
#[test]
fn a_child_has_its_own_name_and_the_session_above_it_as_its_parent() {
    both(|rig| {
        let [own, second] = [(); 2].map(|()| rig.session(SessionOptions::new()));
        let process = Agent::with(&[], &[("ARCANE_PRESENCE_NAME", "Wren")]);
        let child = rig.session(SessionOptions::new().pid(process.0.id()));
        let child = rig.entry(child.reference());
        assert_eq!(
            (child.name.as_deref(), child.parent.as_deref()),
            (Some("Wren"), Some(own.reference()))
        );
        assert_eq!(rig.entry(second.reference()).parent, None);
    });
}

#[test]
fn a_parent_must_be_known_and_make_no_circle() {
    both(|rig| {
        let under = |key: &str, parent: &str| {
            rig.table.session(SessionOptions::new().key(key).parent(parent), Update::new())
        };
        let error = under("a", "nonesuch").unwrap_err();
        assert_eq!((error.code(), error.field()), (Code::NotFound, Some("parent")));
        assert!(error.message().contains("nonesuch") && rig.table.entries().unwrap().is_empty());
        let top = rig.session(SessionOptions::new().key("top"));
        let middle = under("middle", top.reference()).unwrap();
        let bottom = under("bottom", middle.reference()).unwrap();
        for parent in [&top, &bottom] {
            assert_eq!(code(under("top", parent.reference())), Code::InvalidArgument);
        }
        top.end().unwrap();
        let late = under("late", top.reference()).unwrap();
        assert_eq!(rig.entry(late.reference()).parent.as_deref(), Some(top.reference()));
    });
}

#[test]
fn a_session_that_is_continued_keeps_what_is_not_given() {
    both(|rig| {
        let mut report = asking("/a", "Approve");
        report["agent"]["name"] = json!("Wren");
        let before = rig.table.report_as(report, Some("c"), None).unwrap().record;
        let session = rig.table.session(SessionOptions::new().key("c"), Update::new()).unwrap();
        assert_eq!(session.update(Update::new()).unwrap(), before);
        let given = rig.session(SessionOptions::new().key("c").harness(Harness::Cron));
        let after = given.update(Update::new().status(Status::Working)).unwrap();
        assert_eq!(
            (after.harness, after.needs.len(), &after.agent),
            (Harness::Cron, 0, &before.agent)
        );
        assert_ne!(after.checkout, before.checkout);
    });
}

#[test]
fn a_plain_report_keeps_the_commit_while_the_branch_is_the_same() {
    both(|rig| {
        let git = rig.scratch.path().join(".git");
        for folder in ["objects", "refs/heads"] {
            fs::create_dir_all(git.join(folder)).unwrap();
        }
        fs::write(git.join("HEAD"), "ref: refs/heads/main\n").unwrap();
        fs::write(git.join("refs/heads/main"), "a".repeat(40)).unwrap();
        let session = rig.session(SessionOptions::new());
        let mut report = discover(rig.scratch.path()).unwrap().report(Status::Idle);
        let commit_after = |report: &presence_host::Report| {
            rig.table.report_as(report, Some(session.key()), None).unwrap();
            presence_host::__private::engine(&rig.table)
                .unwrap()
                .row(session.reference())
                .unwrap()
                .unwrap()
                .commit
        };
        assert_eq!(commit_after(&report), Some("a".repeat(40)));
        report.checkout.branch = Some("other".into());
        assert_eq!(commit_after(&report), None);
    });
}

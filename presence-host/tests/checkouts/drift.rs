//! What a session reported, beside what its checkout holds now.

use presence_host::{Code, Drift, Options, Presence, Session, SessionOptions, Status, Update};
use serde_json::json;

use crate::scratch::*;

struct Watched {
    table: Presence,
    session: Session,
}

impl Watched {
    fn new(folder: &str) -> Self {
        let table = Presence::new(Options::new()).unwrap();
        let options = SessionOptions::new().cwd(folder).heartbeat(false);
        Self { session: table.session(options, Update::new()).unwrap(), table }
    }

    /// Checks `agree`, `clean` and a part of the note.
    #[track_caller]
    fn expect(&self, agree: Option<bool>, clean: Option<bool>, note: &str) -> Drift {
        let drift = self.table.drift(self.session.reference()).unwrap();
        assert_eq!((drift.agree, drift.clean), (agree, clean), "{drift:?}");
        assert_eq!(drift.current.is_some(), agree.is_some());
        assert!(drift.note.contains(note), "{}", drift.note);
        drift
    }
}

/// The drift of a plain report, which records no commit.
fn plain(path: &str, branch: Option<&str>) -> Drift {
    let table = Presence::new(Options::new()).unwrap();
    let mut report = found(".").report(Status::Working);
    (report.checkout.path, report.checkout.branch) = (path.into(), branch.map(Into::into));
    table.drift(&table.report(report).unwrap().record.session).unwrap()
}

#[test]
fn an_untouched_checkout_agrees() {
    in_scratch(|| {
        let head =
            json!({"branch": "trunk", "commit": sh("repo proj; git -C proj rev-parse HEAD")});
        let watched = Watched::new("proj");
        let drift = watched.expect(Some(true), Some(true), "as reported");
        let expected = json!({
            "session": watched.session.reference(), "checkout": at("proj"), "reported": head,
            "current": head, "clean": true, "agree": true, "note": drift.note,
        });
        assert_eq!(serde_json::to_value(drift).unwrap(), expected);
        assert_eq!(watched.table.drift("unknown").unwrap_err().code(), Code::NotFound);
    });
}

#[test]
fn each_call_reads_the_branch_and_the_commit_again() {
    in_scratch(|| {
        sh("repo proj");
        let watched = Watched::new("proj");
        sh("git -C proj switch -qc other");
        watched.expect(Some(false), Some(true), "from trunk to other");
        sh("git -C proj switch -q trunk");
        watched.expect(Some(true), Some(true), "as reported");
        let commit = sh("commit proj; git -C proj rev-parse HEAD");
        let drift = watched.expect(Some(false), Some(true), &commit[..12]);
        assert_eq!(drift.current.unwrap().commit, Some(commit));
        watched.session.update(Update::new().status(Status::Idle)).unwrap();
        watched.expect(Some(true), Some(true), "as reported");
    });
}

#[test]
fn a_detached_head_agrees_whatever_the_length_of_its_short_id() {
    in_scratch(|| {
        sh("repo proj; git -C proj switch -q --detach");
        let watched = Watched::new("proj");
        sh("git -C proj config core.abbrev 12");
        watched.expect(Some(true), Some(true), "as reported");
        sh("git -C proj switch -q trunk");
        watched.expect(Some(false), Some(true), "to trunk");
    });
}

#[test]
fn any_uncommitted_change_makes_the_tree_unclean() {
    in_scratch(|| {
        sh("repo proj; cd proj; echo '*.log' > .gitignore; git add .; commit .
            touch ignored.log; git config status.showUntrackedFiles no");
        let watched = Watched::new("proj");
        for change in
            ["touch new", "touch new; git add new", "echo x >> .gitignore", "touch $(seq 9000)"]
        {
            watched.expect(Some(true), Some(true), "as reported");
            sh(&format!("cd proj; {change}"));
            watched.expect(Some(true), Some(false), "uncommitted changes");
            sh("cd proj; git reset -q --hard; git clean -qf");
        }
        set_env("PATH", at("nothing"));
        watched.expect(Some(true), None, "as reported");
    });
}

#[test]
fn reading_writes_nothing_and_starts_no_monitor() {
    in_scratch(|| {
        write("monitor", "#!/bin/sh\ntouch ~/proj/.git/monitored\n");
        // The index is out of date, so a plain `git status` would rewrite it.
        sh("repo other; touch other/new; repo proj; cd proj; echo x > file; git add file; commit .
            touch -t 200001010000 file; chmod +x ~/monitor; git config core.fsmonitor ~/monitor");
        let listing = || sh("find proj -exec ls -ldi --full-time {} +");
        let before = listing();
        set_env("GIT_DIR", at("other/.git"));
        Watched::new("proj").expect(Some(true), Some(true), "as reported");
        assert_eq!(listing(), before);
    });
}

#[test]
fn a_checkout_that_is_gone_or_unreadable_has_no_verdict() {
    in_scratch(|| {
        sh("repo proj; git -C proj worktree add -q side");
        let (side, main) = (Watched::new("proj/side"), Watched::new("proj"));
        sh("git -C proj worktree remove side");
        side.expect(None, None, "is gone");
        sh("mkdir proj/side");
        side.expect(None, None, "not the top of a readable git working tree");
        write("proj/.git/refs/heads/trunk", "ref: refs/heads/trunk");
        main.expect(None, None, "HEAD that cannot be read");
        assert_eq!(plain("proj", Some("trunk")).agree, None);
    });
}

#[test]
fn a_folder_outside_git_agrees_until_it_becomes_a_repository() {
    in_scratch(|| {
        sh("mkdir notes");
        let watched = Watched::new("notes");
        watched.expect(Some(true), None, "not a git checkout");
        sh("git init -q -b trunk notes");
        watched.expect(Some(false), Some(true), "from no branch to trunk");
    });
}

#[test]
fn a_plain_report_is_judged_by_its_branch_alone() {
    in_scratch(|| {
        sh("repo proj");
        let drift = plain(&at("proj"), Some("trunk"));
        assert_eq!((drift.agree, drift.reported.commit), (Some(true), None));
        assert!(drift.note.contains("no commit was recorded"));
        assert_eq!(plain(&at("proj"), Some("other")).agree, Some(false));
    });
}

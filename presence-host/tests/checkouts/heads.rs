//! Which branch and commit are checked out.

use std::io::Cursor;

use presence_host::__private::parsers::find_packed;

use crate::scratch::*;

fn branch(folder: &str) -> String {
    as_git_says(folder).checkout.branch.unwrap()
}

#[test]
fn unborn_and_detached_heads_have_names_in_both_hash_formats() {
    in_scratch(|| {
        for (format, digits) in [("sha1", 40), ("sha256", 64)] {
            sh(&format!("git init -q -b trunk --object-format={format} {format}"));
            assert_eq!(branch(format), "trunk");
            assert_eq!(found(format).commit, None);
            sh(&format!("commit {format}; git -C {format} pack-refs --all"));
            assert_eq!(branch(format), "trunk");
            sh(&format!("git -C {format} switch -q --detach"));
            let commit = found(format).commit.unwrap();
            assert_eq!((commit.len(), &*branch(format)), (digits, &commit[..7]));
        }
    });
}

#[test]
fn a_short_id_is_as_long_as_git_makes_it() {
    in_scratch(|| {
        sh("repo proj; git -C proj switch -q --detach");
        for (setting, digits) in [("12", 12), ("no", 40), ("auto", 7)] {
            sh(&format!("git config --global core.abbrev {setting}"));
            assert_eq!(branch("proj").len(), digits);
        }
        write("blobs", (0..16_384).map(|n| format!("blob\ndata 5\n{n:05}\n")).collect::<String>());
        sh("git -C proj fast-import --quiet < blobs");
        assert_eq!(branch("proj").len(), 8);
    });
}

#[test]
fn a_loose_ref_hides_the_packed_one() {
    in_scratch(|| {
        sh("repo proj; git -C proj switch -qc feature/é-1; git -C proj pack-refs --all");
        let packed = as_git_says("proj").commit;
        sh("commit proj");
        assert_ne!(as_git_says("proj").commit, packed);
        assert_eq!(branch("proj"), "feature/é-1");
    });
}

#[test]
fn every_ref_of_a_large_packed_file_is_found() {
    in_scratch(|| {
        let refs = sh(r#"repo proj; cd proj; git tag -am one one; commit .
            for n in $(seq 700); do
                echo "create refs/heads/b$n HEAD~$((n % 2))"; echo "create refs/tags/t$n one"
            done | git update-ref --stdin
            git pack-refs --all; git symbolic-ref HEAD refs/heads/b377; git show-ref"#);
        assert_eq!(branch("proj"), "b377");
        let sorted = std::fs::read_to_string("proj/.git/packed-refs").unwrap();
        let unsorted = refs.lines().rev().collect::<Vec<_>>().join("\n");
        for (file, step) in [(sorted, 1), (unsorted, 50)] {
            let find =
                |name: &str| find_packed(Cursor::new(&file), file.len() as u64, name.as_bytes());
            for (id, name) in refs.lines().step_by(step).map(|line| line.split_once(' ').unwrap()) {
                assert_eq!(find(name).as_deref(), Some(id), "{name}");
                assert_eq!(find(&format!("{name}x")), None);
            }
        }
    });
}

#[test]
fn symbolic_refs_are_followed_but_not_for_ever() {
    in_scratch(|| {
        sh("repo proj; cd proj; git symbolic-ref refs/heads/old refs/heads/trunk
            git symbolic-ref HEAD refs/heads/old");
        assert_eq!(branch("proj"), "trunk");
        sh("ln -sf refs/heads/trunk proj/.git/HEAD");
        assert_eq!(branch("proj"), "trunk");
        write("proj/.git/refs/heads/trunk", "ref: refs/heads/old\n");
        assert_eq!(found("proj").checkout.branch, None);
    });
}

#[test]
fn a_rebase_in_progress_is_a_detached_head() {
    in_scratch(|| {
        try_sh("repo proj; commit proj; git -C proj rebase -q --exec false HEAD~");
        assert_eq!(branch("proj").len(), 7);
    });
}

#[test]
fn no_process_is_needed_and_nothing_is_written() {
    in_scratch(|| {
        sh(
            "repo proj; git -C proj remote add origin ../r; git -C proj worktree add -q --detach ../side",
        );
        let expected = [as_git_says("proj"), as_git_says("side")];
        let listing = || sh("find proj side -exec ls -ldi --full-time {} +");
        let (before, path) = (listing(), std::env::var("PATH").unwrap());
        set_env("PATH", at("nothing"));
        assert_eq!([found("proj"), found("side")], expected);
        set_env("PATH", path);
        assert_eq!(listing(), before);
    });
}

#[test]
fn a_reftable_repository_never_shows_its_placeholder() {
    in_scratch(|| {
        if try_sh("git init -q -b trunk --ref-format=reftable proj").is_some() {
            assert_eq!(branch("proj"), "trunk");
            sh("commit proj; git -C proj worktree add -q ../side
                git -C proj worktree add -q --detach ../loose; repo other");
            assert_eq!((branch("side"), branch("loose").len()), ("side".into(), 7));
            let expected = as_git_says("proj");
            set_env("GIT_DIR", at("other/.git"));
            assert_eq!(found("proj"), expected);
        } else {
            // Git before 2.45 can neither make nor read one, so it meets the files of a newer git.
            sh("git init -q proj; cd proj; git config core.repositoryFormatVersion 1
                git config extensions.refStorage reftable; echo 'ref: refs/heads/.invalid' > .git/HEAD");
            assert_eq!(found("proj").checkout.branch, None);
        }
        set_env("PATH", at("nothing"));
        let without_git = found("proj");
        assert_place(&without_git, "proj", "proj", false);
        assert_eq!(without_git.checkout.branch, None);
    });
}

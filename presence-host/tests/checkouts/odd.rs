//! Odd names, bad arguments and damaged files.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use presence_host::{Code, discover};

use crate::scratch::*;

#[test]
fn every_folder_name_gives_a_valid_report() {
    in_scratch(|| {
        let long = "é".repeat(127);
        for (folder, name) in [
            (&b" "[..], "\" \""),
            (b"\n\t", "\"  \""),
            ("\u{feff}".as_bytes(), "\"\u{feff}\""),
            (b"a\x1b[2Jb", "a [2Jb"),
            (b"caf\xe9", "caf\u{fffd}"),
            (b"-rf 'x' \"y\" ", "-rf 'x' \"y\" "),
            (long.as_bytes(), &long),
        ] {
            let folder = OsStr::from_bytes(folder);
            sh("repo proj");
            fs::rename("proj", folder).unwrap();
            let found = found(folder);
            assert_eq!(found.repository.name, name);
            assert_eq!(found.checkout.path, at(&folder.to_string_lossy()));
            assert_eq!(found.checkout.branch.as_deref(), Some("trunk"));
        }
        let top = found("/");
        assert_eq!((&*top.repository.name, &*top.checkout.path), ("/", "/"));
    });
}

#[test]
fn the_longest_path_still_fits_in_a_report() {
    in_scratch(|| {
        let deep = vec!["\x01".repeat(250); 15].join("/");
        fs::create_dir_all(&deep).unwrap();
        assert_eq!(found(&deep).checkout.path, at(&deep));
    });
}

#[test]
fn every_branch_name_gives_a_valid_report() {
    in_scratch(|| {
        let long = vec!["x".repeat(200); 3].join("/");
        sh(&format!("repo proj; git -C proj switch -qc {long}"));
        assert_eq!(found("proj").checkout.branch.unwrap(), long[..256]);
        sh(r#"git -C proj switch -qc "$(printf 'a\351\342\200\250b')""#);
        let found = found("proj");
        assert_eq!(found.checkout.branch.unwrap(), "a\u{fffd} b");
        assert_eq!(found.commit.unwrap(), sh("git -C proj rev-parse HEAD"));
    });
}

#[test]
fn what_is_no_folder_is_refused_by_name() {
    in_scratch(|| {
        sh("touch file; ln -s loop loop; mkfifo fifo");
        for cwd in
            ["missing", "file", "file/below", "loop", "fifo", "", "a\0b", &"x/".repeat(50_000)]
        {
            let error = discover(cwd).unwrap_err();
            assert_eq!((error.code(), error.field()), (Code::InvalidArgument, Some("cwd")));
            assert!(error.message().starts_with("cwd must be an existing folder"), "{error}");
            assert!(error.message().len() < 400 && !error.message().contains('\0'), "{error}");
        }
    });
}

#[test]
fn no_file_can_block_or_flood_discovery() {
    in_scratch(|| {
        sh("repo seed/proj; cd seed/proj; git worktree add -q ../side; git pack-refs --all
            echo 'gitdir: ../proj/.git/worktrees/side' > ../side/.git
            git config include.path more; mkdir -p ../side/.arcane/agents");
        let roster = "schema_version: 2\nroster: [{definition: orchestrator, id: a}]";
        for file in [
            "side/.git",
            "side/HEAD",
            "side/.arcane.json",
            "side/.arcane/agents.yaml",
            "side/.arcane/agents/orchestrator.yaml",
            "proj/.git/config",
            "proj/.git/more",
            "proj/.git/packed-refs",
            "proj/.git/refs/heads/side",
            "proj/.git/worktrees/side/HEAD",
            "proj/.git/worktrees/side/commondir",
        ] {
            for make in ["mkfifo", "ln -s /dev/zero", "truncate -s 64G", "mkdir"] {
                sh("rm -rf copy; cp -R seed copy");
                if file.contains("agents/") {
                    write("copy/side/.arcane/agents.yaml", roster);
                }
                sh(&format!("rm -f copy/{file}; {make} copy/{file}"));
                let found = found("copy/side");
                assert_eq!(found.checkout.path, at("copy/side"), "{make} {file}");
                assert_eq!(found.agent.definition_revision, None);
            }
        }
    });
}

#[test]
fn head_cannot_lead_outside_the_refs() {
    in_scratch(|| {
        sh("repo proj; git -C proj rev-parse HEAD > outside");
        for head in
            ["ref: refs/../../../outside", "ref: ../../outside", "ref: refs/heads/", "", "abc"]
        {
            write("proj/.git/HEAD", head);
            let found = found("proj");
            assert_eq!((found.checkout.branch, found.commit), (None, None), "{head}");
        }
    });
}

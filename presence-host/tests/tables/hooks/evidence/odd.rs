//! Evidence that is old, broken or strange changes nothing.

use std::fs::{self, File};
#[cfg(unix)]
use std::{os::unix::fs::symlink, process::Command};

use presence_host::{DisplayStatus, Status::*};

use super::{HARNESSES, Witness, append};
use crate::support::{HOUR, Rig};

const GIGABYTE: u64 = 1 << 30;

fn make_huge(witness: &Witness) {
    File::create(&witness.file).unwrap().set_len(GIGABYTE).unwrap();
}

/// A name, what it does to the file, and whether `status` must warn of that at once.
type Spoiler = (&'static str, fn(&Witness), bool);

const SPOILERS: &[Spoiler] = &[
    ("missing", |_| {}, false),
    #[cfg(unix)]
    (
        "a FIFO",
        |it| assert!(Command::new("mkfifo").arg(&it.file).status().unwrap().success()),
        true,
    ),
    ("a folder", |it| fs::create_dir(&it.file).unwrap(), true),
    #[cfg(unix)]
    ("a device", |it| symlink("/dev/zero", &it.file).unwrap(), true),
    #[cfg(unix)]
    ("a link to itself", |it| symlink(&it.file, &it.file).unwrap(), true),
    ("one line of a gigabyte", make_huge, true),
    ("not JSON", |it| it.write(|_| "idle abort turn_aborted\n".into()), true),
    (
        "another shape",
        |it| it.write(|at| format!("{{\"v\":2,\"state\":\"idle\",\"at\":{at}}}\n")),
        true,
    ),
    ("nested deeply", |it| it.write(|_| "[".repeat(100_000) + "\n"), true),
];

#[test]
fn a_spoilt_file_clears_no_need_vouches_for_no_work_and_is_named() {
    for harness in HARNESSES {
        for &(name, spoil, is_named) in SPOILERS {
            println!("{harness}: {name}");
            let rig = Rig::shared();
            let witness = Witness::new(&rig, harness);
            witness.ask();
            spoil(&witness);
            witness.agent().is(Waiting, &["Approve a tool"]);
            assert_eq!(rig.warnings() == ["evidence_unread"], is_named);
            witness.prompt();
            rig.advance(97_000);
            assert_eq!(witness.agent().entry().unwrap().display_status, DisplayStatus::Unknown);
            assert_eq!(rig.warnings(), ["evidence_unread"]);
        }
    }
}

#[test]
fn a_line_counts_only_once_it_is_whole() {
    for harness in HARNESSES {
        let rig = Rig::shared();
        let witness = Witness::new(&rig, harness);
        witness.ask();
        rig.advance(10);
        for byte in witness.interruption(witness.now()).chars() {
            witness.agent().is(Waiting, &["Approve a tool"]);
            append(&witness.file, &byte.to_string(), witness.now());
        }
        witness.agent().is(Idle, &[]);
    }
}

#[test]
fn a_file_that_is_rewritten_with_old_or_far_future_lines_clears_no_need() {
    for harness in HARNESSES {
        for offset in [-HOUR, -10, HOUR] {
            let rig = Rig::shared();
            let witness = Witness::new(&rig, harness);
            witness.write(|at| witness.start(at));
            witness.ask();
            witness.agent().is(Waiting, &["Approve a tool"]);
            fs::remove_file(&witness.file).unwrap();
            witness.write(|at| witness.interruption(at + offset));
            rig.advance(97_000);
            witness.agent().is(Waiting, &["Approve a tool"]);
        }
    }
}

#[test]
fn the_end_of_a_gigabyte_is_read() {
    for harness in &HARNESSES[1..] {
        let rig = Rig::shared();
        let witness = Witness::new(&rig, harness);
        witness.ask();
        make_huge(&witness);
        witness.write(|at| format!("\n{}", witness.interruption(at).replace('\n', "\r\n")));
        witness.agent().is(Idle, &[]);
    }
}

#[test]
fn no_text_of_a_file_is_stored() {
    let rig = Rig::shared();
    let witness = Witness::new(&rig, "gemini");
    witness.prompt();
    witness.log(serde_json::json!({"type": "error", "content": "[API Error: swordfish]"}));
    witness.agent().is(Blocked, &[]);
    let stored = fs::read(rig.file("presence.db")).unwrap();
    assert!(!stored.windows(9).any(|it| it == b"swordfish"));
}

//! What every system's half must do. The same tests run on each.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use presence_core::Liveness;

use super::{facts::Privacy, machine::boot, process::*, *};

/// A program that answers each line, and its last argument.
const ECHO: [&str; 2] = if cfg!(windows) { ["cmd", "/k"] } else { ["cat", "-u"] };
const LONG: Duration = Duration::from_secs(60);

/// It has answered once, so it is past its start.
fn start(folder: &Path) -> Child {
    let mut command = Command::new(ECHO[0]);
    command.arg(ECHO[1]).current_dir(folder);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"echo\r\n").unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_until(b'\n', &mut Vec::new()).unwrap();
    child
}

fn is_ready(descriptor: &Descriptor, within: Duration) -> bool {
    descriptor.wait(Some(Instant::now() + within))
}

/// As a watcher does. Windows may tell of one write twice.
fn settle(descriptor: &Descriptor, doorbell: &Path) {
    let is_quiet = |_| {
        descriptor.clear();
        assert!(descriptor.follow(doorbell));
        !is_ready(descriptor, Duration::from_millis(50))
    };
    assert!((0..5).any(is_quiet));
}

#[test]
fn a_child_is_described() {
    let scratch = tempfile::Builder::new().prefix("a földer").tempdir().unwrap();
    let (folder, before) = (real_path(scratch.path()).unwrap(), ticks(20).unwrap());
    let mut child = start(&folder);
    let (pid, after) = (child.id(), ticks(0).unwrap());
    let Running { start, parent, name, is_stopped, .. } = running(pid).unwrap();
    assert!((before..=after).contains(&start), "{before} {start} {after}");
    assert_eq!((parent, name.as_str(), is_stopped), (std::process::id(), ECHO[0], false));
    let (name, words) = command_of(pid).unwrap();
    assert_eq!((name.as_str(), words[1].as_str()), (ECHO[0], ECHO[1]));
    assert_eq!(folder_of(pid), Some(folder));
    assert!(pids().contains(&pid));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_process_s_settings_are_read() {
    // Its own, because macOS hides those of the programs that it ships.
    let wanted = format!("CARGO_PKG_NAME={}", env!("CARGO_PKG_NAME"));
    let all = environment_of(std::process::id());
    assert!(all.split(|&byte| byte == 0).any(|setting| setting == wanted.as_bytes()));
}

#[test]
fn a_process_is_alive_until_it_exits_even_if_nobody_has_waited_for_it() {
    let scratch = tempfile::tempdir().unwrap();
    let mut child = start(scratch.path());
    let tied = tie(child.id()).unwrap();
    assert_eq!(liveness(tied), Liveness::Alive);
    assert_eq!(liveness(tie_at(tied.pid, tied.start + 1)), Liveness::Dead);
    child.kill().unwrap();
    let killed = Instant::now();
    while liveness(tied) != Liveness::Dead {
        assert!(killed.elapsed() < LONG);
        thread::yield_now();
    }
    child.wait().unwrap();
    drop(child);
    assert_eq!(liveness(tied), Liveness::Dead);
    assert!(is_gone(i32::MAX as u32 - 3) && !is_gone(std::process::id()));
}

#[test]
fn every_thread_finds_the_same_start_for_its_process() {
    let own = tie(std::process::id()).unwrap();
    while ticks(20) <= Some(own.start) {
        thread::yield_now();
    }
    assert_eq!(thread::spawn(move || liveness(own)).join().unwrap(), Liveness::Alive);
}

#[test]
fn the_boot_and_the_machine_are_known() {
    assert_eq!(boot() == 0, cfg!(windows));
    assert!(machine_id().iter().any(|&byte| byte != 0));
}

#[test]
fn a_file_keeps_its_id_when_it_moves_and_its_successor_has_another() {
    let scratch = tempfile::tempdir().unwrap();
    let [path, aside] = ["lock", "aside"].map(|name| scratch.path().join(name));
    let file = private_file().open(&path).unwrap();
    let id = identify_open(&file).unwrap().0;
    assert_eq!(identify(&path).unwrap().0, id);
    fs::rename(&path, &aside).unwrap();
    fs::write(&path, "").unwrap();
    assert_eq!(identify(&aside).unwrap().0, id);
    assert_ne!(identify(&path).unwrap().0, id);
}

#[test]
fn a_private_folder_is_ours_alone_and_the_system_s_scratch_folder_is_not() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("a/b");
    for _ in 0..2 {
        create_private_folder(&folder).unwrap();
    }
    check_write_access(&folder).unwrap();
    let of = |path: &Path| privacy(path, &fs::metadata(path).unwrap()).unwrap();
    let Privacy { is_ours, others_write, is_exposed } = of(&folder);
    assert!(is_ours && !others_write && !is_exposed);

    // Wine shows Unix's folder on its drive Z.
    let mut open = ["/tmp", r"Z:\tmp", r"C:\ProgramData"].map(Path::new).into_iter();
    let open = of(open.find(|path| path.is_absolute() && path.exists()).unwrap());
    assert!(open.others_write && open.is_exposed);
}

#[test]
fn a_descriptor_stays_ready_from_a_nudge_or_its_timer_until_it_is_cleared() {
    let descriptor = Descriptor::new(false).unwrap();
    let is_ready_now = || is_ready(&descriptor, Duration::ZERO);
    assert!(is_ready_now() && is_ready_now());
    descriptor.clear();
    assert!(!is_ready_now());
    thread::scope(|scope| {
        let sleepers = [(); 2].map(|()| scope.spawn(|| is_ready(&descriptor, LONG)));
        descriptor.notify();
        assert!(sleepers.into_iter().all(|sleeper| sleeper.join().unwrap()));
    });
    for next in [None, Some(Duration::MAX)] {
        descriptor.clear();
        descriptor.arm(Some(Duration::ZERO));
        assert!(is_ready(&descriptor, LONG) && is_ready_now());
        descriptor.arm(next);
        assert!(!is_ready_now());
    }
}

/// No timer is set, so only the system can end these waits.
#[test]
fn the_doorbell_wakes_a_descriptor_and_so_does_that_of_a_new_store() {
    let (scratch, descriptor) = (tempfile::tempdir().unwrap(), Descriptor::new(true).unwrap());
    let folder = scratch.path().join("store");
    let doorbell = folder.join("doorbell");
    for round in 0..2 {
        assert!(!descriptor.follow(&doorbell));
        create_private_folder(&folder).unwrap();
        fs::write(&doorbell, "").unwrap();
        let ring = |mut file: fs::File| file.write_all(b"\n");
        let tap = |file: fs::File| file.set_modified(std::time::SystemTime::now());
        for touch in [ring, tap, ring] {
            settle(&descriptor, &doorbell);
            touch(private_file().open(&doorbell).unwrap()).unwrap();
            assert!(is_ready(&descriptor, LONG));
        }
        fs::rename(&folder, scratch.path().join(round.to_string())).unwrap();
    }
}

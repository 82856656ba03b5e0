//! Starting a thread that will only sleep. Linux gives a new thread an idle core, and waking that
//! core, first to start the thread and then to end it, adds a tenth to a hook's time.

/// Runs `spawn` so that its thread stays on the caller's core. The caller is free to move afterwards.
#[cfg(target_os = "linux")]
pub fn on_this_core<T>(spawn: impl FnOnce() -> T) -> T {
    let size = size_of::<libc::cpu_set_t>();
    // SAFETY: a set of cores is plain bits.
    let [mut allowed, mut here]: [libc::cpu_set_t; 2] = unsafe { std::mem::zeroed() };
    // SAFETY: both sets are of the size that is given, and the core's number is within it.
    let is_held = unsafe {
        // A filter of system calls, such as systemd's, may kill a process that chooses its cores.
        libc::prctl(libc::PR_GET_SECCOMP) == 0
            && libc::sched_getaffinity(0, size, &raw mut allowed) == 0
            && usize::try_from(libc::sched_getcpu()).is_ok_and(|core| {
                libc::CPU_SET(core.min(8 * size - 1), &mut here);
                libc::sched_setaffinity(0, size, &raw const here) == 0
            })
    };
    let thread = spawn();
    if is_held {
        // SAFETY: as above.
        unsafe { libc::sched_setaffinity(0, size, &raw const allowed) };
    }
    thread
}

/// Runs `spawn`.
#[cfg(not(target_os = "linux"))]
pub fn on_this_core<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::{fs, thread};

    fn status(field: &str) -> String {
        let status = fs::read_to_string("/proc/thread-self/status").unwrap();
        status.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim().to_owned()
    }

    #[test]
    fn the_thread_gets_one_core_and_the_caller_keeps_all() {
        let cores = || status("Cpus_allowed_list:");
        let before = cores();
        let theirs = super::on_this_core(|| thread::spawn(cores)).join().unwrap();
        assert_eq!(cores(), before);
        match status("Seccomp:").as_str() {
            "0" => assert!(theirs.parse::<u32>().is_ok(), "{theirs}"),
            _ => assert_eq!(theirs, before),
        }
    }
}

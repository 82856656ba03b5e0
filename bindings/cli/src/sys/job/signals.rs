//! Takes signals one at a time, with no handler, and keeps what a job must inherit.

use std::{
    mem::MaybeUninit,
    ptr::null,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use libc::{
    SIG_BLOCK, SIG_DFL, SIG_IGN, SIG_SETMASK, SIG_UNBLOCK, SIGCHLD, SIGCONT, SIGPIPE, SIGTSTP,
    c_int, sighandler_t, sigset_t,
};

static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

// Rust ignores SIGPIPE before `main`, so only a constructor sees what we were given.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn note() {
        let mut action = MaybeUninit::<libc::sigaction>::zeroed();
        // SAFETY: with no new action this only fills in the old one, for which zeros are valid too.
        let action = unsafe {
            libc::sigaction(SIGPIPE, null(), action.as_mut_ptr());
            action.assume_init()
        };
        PIPE_WAS_IGNORED.store(action.sa_sigaction == SIG_IGN, Relaxed);
    }
    note
};

/// Signals that wait to be taken. Every other thread must block them too.
#[derive(Clone, Copy)]
pub struct Held {
    set: sigset_t,
    mask_before: sigset_t,
    actions_before: [(c_int, sighandler_t); 3],
}

pub struct Taken {
    pub signal: c_int,
    /// Whether the kernel sent it, where the system tells.
    pub is_from_kernel: Option<bool>,
}

impl Held {
    pub fn new(signals: &[c_int]) -> Self {
        extern "C" fn nothing(_: c_int) {}
        let set = set_of(signals);
        let mask_before = mask(SIG_BLOCK, &set);
        // Without a handler some systems discard these, and an ignored SIGCHLD loses the status.
        let [child, resume] = [SIGCHLD, SIGCONT]
            .map(|signal| (signal, act(signal, nothing as extern "C" fn(c_int) as sighandler_t)));
        let pipe = (SIGPIPE, if PIPE_WAS_IGNORED.load(Relaxed) { SIG_IGN } else { SIG_DFL });
        Self { set, mask_before, actions_before: [child, resume, pipe] }
    }

    /// Puts back what this process was started with. It is safe between `fork` and `exec`.
    pub fn restore(&self) {
        for (signal, action) in self.actions_before {
            act(signal, action);
        }
        // Drops a Ctrl-Z that came meanwhile: stopped before `exec`, we would hang our parent.
        act(SIGTSTP, act(SIGTSTP, SIG_IGN));
        mask(SIG_SETMASK, &self.mask_before);
    }

    /// Waits for the next. None if the wait was interrupted.
    #[cfg(target_os = "linux")]
    pub fn take(&self) -> Option<Taken> {
        let mut info = MaybeUninit::<libc::siginfo_t>::zeroed();
        // SAFETY: both pointers are valid, and so is a `siginfo_t` of zeros.
        let (signal, info) =
            unsafe { (libc::sigwaitinfo(&self.set, info.as_mut_ptr()), info.assume_init()) };
        let is_from_kernel = Some(info.si_code == libc::SI_KERNEL);
        (signal > 0).then_some(Taken { signal, is_from_kernel })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn take(&self) -> Option<Taken> {
        let mut signal = 0;
        // SAFETY: both pointers are valid.
        let error = unsafe { libc::sigwait(&self.set, &mut signal) };
        (error == 0).then_some(Taken { signal, is_from_kernel: None })
    }
}

/// Lets a signal do to this process what it does by default. If that is to stop, this returns
/// once the process is continued.
pub fn suffer(signal: c_int) {
    act(signal, SIG_DFL);
    // SAFETY: it takes no pointer, and no handler runs.
    unsafe { libc::raise(signal) };
    let before = mask(SIG_UNBLOCK, &set_of(&[signal]));
    mask(SIG_SETMASK, &before);
}

/// Gives the action that it replaces.
fn act(signal: c_int, action: sighandler_t) -> sighandler_t {
    // SAFETY: every action here is the default, to ignore, or a function that does nothing.
    unsafe { libc::signal(signal, action) }
}

/// Changes this thread's mask, and gives the one before.
fn mask(how: c_int, set: &sigset_t) -> sigset_t {
    let mut before = set_of(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}

fn set_of(signals: &[c_int]) -> sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: the pointer is valid, and the first call initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

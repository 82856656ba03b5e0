//! Keeps `fork` out of locked sections. A child that inherited a held lock or an open transaction
//! would find it held for ever, so every such section is inside a gate that `fork` waits for.

use std::{
    sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    thread,
    time::Duration,
};

use parking_lot::Mutex;

use super::on_fork;

const FORKING: u32 = 1 << 31;

/// How many threads are inside, and whether a fork is waiting for them. It is a bare atomic
/// because no lock's waiters survive a fork.
static GATE: AtomicU32 = AtomicU32::new(0);
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// Holds off `fork`. Never nest one in another, and never wait for another process while inside.
pub struct Gate(());

impl Gate {
    pub fn enter() -> Self {
        while GATE.fetch_update(SeqCst, SeqCst, |it| (it & FORKING == 0).then_some(it + 1)).is_err()
        {
            pause();
        }
        Self(())
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        GATE.fetch_sub(1, SeqCst);
    }
}

fn pause() {
    thread::sleep(Duration::from_micros(50));
}

/// Which process of a line of forks made something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Generation(u32);

impl Generation {
    pub fn current() -> Self {
        Self(GENERATION.load(SeqCst))
    }

    pub fn is_inherited(self) -> bool {
        self != Self::current()
    }
}

/// A mutex that is never held or awaited across a fork. That is what makes `parking_lot` safe
/// here: its queue of waiting threads is global, and a child would inherit it without the threads.
#[derive(Default)]
pub struct Gated<T>(Mutex<T>);

impl<T> Gated<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.inside(&Gate::enter(), work)
    }

    pub fn inside<R>(&self, _: &Gate, work: impl FnOnce(&mut T) -> R) -> R {
        work(&mut self.0.lock())
    }
}

extern "C" fn before() {
    while GATE.fetch_or(FORKING, SeqCst) & FORKING != 0 {
        pause();
    }
    while GATE.load(SeqCst) & !FORKING != 0 {
        pause();
    }
}

/// musl also calls this for a fork that began before the handlers were there, with threads inside.
extern "C" fn in_parent() {
    GATE.fetch_and(!FORKING, SeqCst);
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, SeqCst);
    GATE.store(0, SeqCst);
}

/// Makes `fork` respect the gate from now on.
pub fn guard_forks() {
    static GUARDED: AtomicBool = AtomicBool::new(false);
    if !GUARDED.swap(true, SeqCst) {
        // SAFETY: the handlers only touch atomics and sleep, which is allowed around a fork.
        unsafe { on_fork([before, in_parent, in_child]) };
    }
}

#[cfg(test)]
#[test]
fn a_fork_that_never_waited_at_the_gate_leaves_it_sound() {
    let inside = Gate::enter();
    in_parent();
    drop(inside);
    assert_eq!(GATE.load(SeqCst), 0);
}

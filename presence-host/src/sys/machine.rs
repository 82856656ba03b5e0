//! Which boot of which machine this is, as the numbers that the store keeps. Zero is unknown.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use sha2::{Digest, Sha256};

use super::{boot_id, machine_id};

// Plain atomics, because a lock held while they are filled could be inherited by a fork.
static BOOT: AtomicI64 = AtomicI64::new(0);
static MACHINE: AtomicI64 = AtomicI64::new(0);

/// The first half of the kernel's boot id.
pub fn boot() -> i64 {
    remembered(&BOOT, || {
        let digits = boot_id().into_iter().filter_map(|byte| char::from(byte).to_digit(16));
        digits.take(16).fold(0, |id, digit| id << 4 | i64::from(digit))
    })
}

pub fn machine() -> i64 {
    remembered(&MACHINE, || {
        let first = Sha256::digest(machine_id()).into_iter().take(8);
        first.fold(0, |id, byte| id << 8 | i64::from(byte))
    })
}

fn remembered(known: &AtomicI64, find: fn() -> i64) -> i64 {
    if known.load(SeqCst) == 0 {
        known.store(find(), SeqCst);
    }
    known.load(SeqCst)
}

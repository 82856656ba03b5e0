//! The nonces that one device has used, in a file of slots, so that a restart forgets none.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use presence_host::__private::files;
use sha2::{Digest, Sha256};

use crate::{refusal::Refusal, signature::AGES};

pub const SLOTS: usize = 1_024;
const HASH_BYTES: usize = 24;
/// A hash, and then its request's timestamp. It divides a disk's sector, so no write is torn.
const SLOT_BYTES: usize = HASH_BYTES + 8;

/// Notes a nonce on disk, unless it is refused. Times are in seconds.
pub fn spend(
    path: &Path,
    nonce: &str,
    timestamp: i64,
    now: i64,
) -> io::Result<Result<(), Refusal>> {
    let mut file = files::open(path)?;
    file.lock()?;
    let mut bytes = Vec::new();
    (&file).take((SLOTS * SLOT_BYTES) as u64).read_to_end(&mut bytes)?;
    let hash = &Sha256::digest(nonce)[..HASH_BYTES];
    let index = match free_slot(bytes.as_chunks().0, hash, now) {
        Ok(index) => index,
        Err(refusal) => return Ok(Err(refusal)),
    };
    file.seek(SeekFrom::Start((index * SLOT_BYTES) as u64))?;
    file.write_all(&[hash, &timestamp.to_le_bytes()].concat())?;
    file.sync_data().map(Ok)
}

/// An old nonce stays until its room is needed, in case the clock is set back.
fn free_slot(slots: &[[u8; SLOT_BYTES]], hash: &[u8], now: i64) -> Result<usize, Refusal> {
    if slots.iter().any(|slot| slot.starts_with(hash)) {
        return Err(Refusal::UsedNonce);
    }
    if slots.len() < SLOTS {
        return Ok(slots.len());
    }
    let stamps = slots.iter().filter_map(|slot| slot.last_chunk());
    let ages = stamps.map(|stamp| now.saturating_sub(i64::from_le_bytes(*stamp)));
    let void = ages.clone().zip(0..).filter(|(age, _)| age.saturating_abs() > *AGES.end()).max();
    void.map(|(_, index)| index).ok_or_else(|| {
        Refusal::TooManyRequests(AGES.end().abs_diff(ages.max().unwrap_or_default()) + 1)
    })
}

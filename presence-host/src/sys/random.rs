//! Randomness.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use presence_core::{Code, Error, Result};

pub fn fill(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| {
        Error::new(Code::Internal, None, format!("the system gave no random bytes: {error}"))
    })
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    fill(&mut bytes).map(|()| bytes)
}

/// A short, random wait. A steady or growing one starves a writer when others keep coming.
pub fn jitter() -> Duration {
    Duration::from_micros(25 + RandomState::new().hash_one(Instant::now()) % 1_175)
}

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

/// Random bytes from the system.
pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    fill(&mut bytes).map(|()| bytes)
}

/// A random wait that starts short and stops growing at about a millisecond. A steady one, or one
/// that grew on, would starve a writer when others keep coming.
pub fn jitter(waited: Duration) -> Duration {
    let spread = (waited.as_micros() as u64 / 2).clamp(25, 1_175);
    Duration::from_micros(25 + RandomState::new().hash_one(Instant::now()) % spread)
}

//! How many streams devices may have open. They take no seat of `/v0/events`.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

const MAX_STREAMS: usize = 32;
const MAX_STREAMS_EACH: usize = 8;

/// The id of each open stream's device.
#[derive(Clone, Default)]
pub struct Seats(Arc<Mutex<Vec<Weak<str>>>>);

impl Seats {
    /// The seat is free again once it is dropped. The error says which limit was reached.
    pub fn take(&self, device: &str) -> Result<Arc<str>, String> {
        let mut taken = self.0.lock();
        taken.retain(|seat| seat.strong_count() > 0);
        let own = taken.iter().filter_map(Weak::upgrade).filter(|id| **id == *device).count();
        if own >= MAX_STREAMS_EACH {
            return Err(format!("this device already has {MAX_STREAMS_EACH} streams"));
        }
        if taken.len() >= MAX_STREAMS {
            return Err(format!("devices already have {MAX_STREAMS} streams"));
        }
        let seat = Arc::from(device);
        taken.push(Arc::downgrade(&seat));
        Ok(seat)
    }
}

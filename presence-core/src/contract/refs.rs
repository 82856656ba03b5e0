//! Refs: `arcane:<kind>:<UUIDv7>`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use uuid::{Builder, Uuid};

pub use super::names::RefKind;
use crate::Timestamp;

/// Makes UUIDv7s that carry the given time and strictly increase, whatever the clock does.
#[derive(Debug, Default)]
pub struct UuidV7 {
    /// The last millisecond and 12-bit counter, plus one; zero before the first. As one number,
    /// a counter that overflows carries into the time.
    next: AtomicU64,
}

impl UuidV7 {
    /// The next UUID, in lower case. `random` must be fresh for each call.
    pub fn next(&self, now: Timestamp, mut random: [u8; 10]) -> String {
        let now = now.as_millis() as u64;
        // Starting in the lower half leaves room for 2,048 more in the same millisecond.
        let seed = u64::from(u16::from_be_bytes([random[0], random[1]]) & 0x7ff);
        let choose = |next: u64| match next.checked_sub(1) {
            Some(last) if last >> 12 >= now && next & 0xfff != 0 => next,
            Some(last) if last >> 12 >= now => next + seed,
            _ => (now << 12) + seed,
        };
        let (Ok(before) | Err(before)) =
            self.next.fetch_update(Relaxed, Relaxed, |next| Some(choose(next) + 1));
        let stamp = choose(before);
        random[..2].copy_from_slice(&(stamp as u16 & 0xfff).to_be_bytes());
        let uuid = Builder::from_unix_timestamp_millis(stamp >> 12, &random).into_uuid();
        uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()).to_owned()
    }
}

/// The ref of this kind with this UUID.
pub fn format_ref(kind: RefKind, uuid: &str) -> String {
    format!("arcane:{kind}:{uuid}")
}

/// Splits a ref into its kind and UUID, or says why it is not one.
pub fn parse_ref(text: &str, expected: Option<RefKind>) -> Result<(RefKind, &str), &'static str> {
    let parts = text.strip_prefix("arcane:").and_then(|rest| rest.split_once(':'));
    let (kind, uuid) = parts.ok_or("a ref has the form arcane:<type>:<uuid>")?;
    let kind = kind.parse().map_err(|_| "the type must be agent, template or session")?;
    if expected.is_some_and(|expected| expected != kind) {
        return Err("the ref is not of the expected type");
    }
    if !is_uuid_v7(uuid) {
        return Err("the uuid must be a lower-case, hyphenated UUIDv7");
    }
    Ok((kind, uuid))
}

/// The epoch milliseconds that a lower-case UUIDv7 carries.
pub fn uuid_v7_millis(uuid: &str) -> Option<u64> {
    let parsed = Uuid::try_parse(uuid).ok().filter(|_| is_uuid_v7(uuid))?;
    Some((parsed.as_u128() >> 80) as u64)
}

fn is_uuid_v7(text: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.len() == 36
        && [8, 13, 18, 23].iter().all(|&at| bytes[at] == b'-')
        && bytes[14] == b'7'
        && matches!(bytes[19], b'8' | b'9' | b'a' | b'b')
        && [0..8, 9..13, 14..18, 19..23, 24..36].into_iter().all(|part| is_lower_hex(&bytes[part]))
}

pub(crate) fn is_lower_hex(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |all, byte| all & matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

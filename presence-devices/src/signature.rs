//! The four headers of a signed request, and what they must vouch for.

use std::ops::RangeInclusive;

use ed25519_dalek::Signature;

use crate::{
    device::verifying_key,
    encoding::{digest, from_base64url},
    refusal::Refusal,
};

/// How old a timestamp may be, in seconds.
pub const AGES: RangeInclusive<i64> = -5..=60;
const MAX_HEADER_BYTES: usize = 128;

/// What a request says beside its headers.
pub struct Message<'a> {
    /// Such as `GET`.
    pub method: &'a str,
    /// The path and query, as they arrived.
    pub target: &'a str,
    /// Empty if there is none.
    pub body: &'a [u8],
}

/// The headers, well formed and not yet believed.
pub struct Credentials {
    pub(crate) device: String,
    /// As it was sent, since that is what was signed.
    timestamp: String,
    pub(crate) seconds: i64,
    pub(crate) nonce: String,
    signature: Signature,
}

impl Credentials {
    /// `header` gives every value that the request has for a name.
    pub fn read<'a>(header: impl Fn(&str) -> Vec<&'a [u8]>) -> Result<Self, Refusal> {
        const TIMESTAMP: &str = "X-Presence-Timestamp";
        const SIGNATURE: &str = "X-Presence-Signature";
        let word = |name| match header(name)[..] {
            [value]
                if (1..=MAX_HEADER_BYTES).contains(&value.len())
                    && value.iter().all(u8::is_ascii_graphic) =>
            {
                Ok(String::from_utf8_lossy(value).into_owned())
            }
            _ => Err(Refusal::BadHeader(name)),
        };
        let (device, timestamp) = (word("X-Presence-Device")?, word(TIMESTAMP)?);
        let seconds = timestamp.parse().ok().filter(|_| !timestamp.starts_with(['+', '-']));
        let seconds = seconds.ok_or(Refusal::BadHeader(TIMESTAMP))?;
        let nonce = word("X-Presence-Nonce")?;
        let signature = from_base64url(&word(SIGNATURE)?).ok_or(Refusal::BadHeader(SIGNATURE))?;
        Ok(Self { device, timestamp, seconds, nonce, signature: Signature::from_bytes(&signature) })
    }

    /// The signature is checked first, so that only a device learns what else is wrong.
    pub(crate) fn verify(&self, key: &str, message: &Message<'_>, now: i64) -> Result<(), Refusal> {
        let Self { device, timestamp, nonce, .. } = self;
        let (Message { method, target, .. }, body) = (message, digest(message.body));
        let text = ["PRESENCE-SIG-1", method, target, &body, device, timestamp, nonce].join("\n");
        let is_signed = verifying_key(key)
            .is_ok_and(|it| it.verify_strict(text.as_bytes(), &self.signature).is_ok());
        match (is_signed, AGES.contains(&now.saturating_sub(self.seconds))) {
            (false, _) => Err(Refusal::BadSignature),
            (true, false) => Err(Refusal::BadTimestamp),
            (true, true) => Ok(()),
        }
    }
}

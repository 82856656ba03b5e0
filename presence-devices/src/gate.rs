//! What a server asks: whether a request is a device's, and whether a pairing code is good.

use parking_lot::Mutex;
use presence_host::{Code, Timestamp};

use crate::{
    body::application,
    device::Device,
    refusal::Refusal,
    registry::Registry,
    signature::{Credentials, Message},
};

pub const MAX_REFUSED_CODES: usize = 20;
const ATTEMPTS_MS: i64 = 60_000;

/// Its calls read and write files, and may wait for another process.
pub struct Gate {
    /// The devices that it admits.
    pub registry: Registry,
    /// When codes were lately refused, oldest first.
    refused: Mutex<Vec<Timestamp>>,
}

impl Gate {
    /// One for each server.
    pub fn new(registry: Registry) -> Self {
        Self { registry, refused: Mutex::default() }
    }

    /// The device that signed a request. This spends the nonce.
    pub fn admit(
        &self,
        credentials: &Credentials,
        message: &Message<'_>,
        now: Timestamp,
    ) -> Result<Device, Refusal> {
        let device = self.registry.find(&credentials.device).map_err(without_path)?;
        let now = now.as_millis() / 1_000;
        credentials.verify(&device.public_key, message, now)?;
        self.registry.spend(&device, credentials, now).map(|()| device).map_err(without_path)
    }

    /// Enrols the device in the body of `POST pair`.
    pub fn pair(&self, body: &[u8], now: Timestamp) -> Result<Device, Refusal> {
        let (code, applicant) = application(body)?;
        let age = |at: &Timestamp| now.as_millis() - at.as_millis();
        // Held throughout, so that attempts made at once are counted too.
        let mut refused = self.refused.lock();
        // An age is negative if its attempt overtook this one, or the clock was set back.
        refused.retain(|at| age(at).abs() < ATTEMPTS_MS);
        if refused.len() >= MAX_REFUSED_CODES {
            let wait = ATTEMPTS_MS.abs_diff(age(&refused[0]));
            return Err(Refusal::TooManyAttempts(wait.div_ceil(1_000)));
        }
        let paired = self.registry.redeem(&code, applicant, now);
        if let Err(Refusal::UsedCode | Refusal::ExpiredCode | Refusal::UnknownCode) = paired {
            refused.push(now);
        }
        paired.map_err(without_path)
    }
}

fn without_path(refusal: Refusal) -> Refusal {
    match refusal {
        Refusal::Failed(error) if error.code() == Code::StoreUnavailable => Refusal::Unavailable,
        other => other,
    }
}

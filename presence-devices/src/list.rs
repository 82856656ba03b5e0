//! What `devices.json` holds, and every change to it. It does no I/O.

use std::collections::BTreeSet;

use presence_host::{
    __private::{hex, invalid_argument, one_line, remote::moved},
    Code, Error, Result, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    device::{Applicant, Device, Scope},
    encoding::{digest, from_base64url, to_base64url},
    refusal::Refusal,
};

const FORMAT: &str = "1.0";
pub const MAX_DEVICES: usize = 100;
/// Spent codes are kept too, so that their links can say what became of them.
pub const MAX_CODES: usize = 32;
const CODE_MS: i64 = 120_000;

/// The random bytes of a new device's id.
pub type Id = [u8; 8];

#[derive(Serialize, Deserialize)]
pub struct List {
    format: String,
    pub devices: Vec<Device>,
    /// The oldest comes first.
    codes: Vec<PairingCode>,
}

#[derive(Serialize, Deserialize)]
struct PairingCode {
    sha256: String,
    scopes: BTreeSet<Scope>,
    expires_at: Timestamp,
    used: bool,
}

/// Read first, since a newer format may have another shape.
#[derive(Deserialize)]
struct Versioned {
    format: String,
}

impl List {
    pub fn empty() -> Self {
        Self { format: FORMAT.into(), devices: Vec::new(), codes: Vec::new() }
    }

    /// The error says what is wrong with the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let damaged = |cause: &dyn std::fmt::Display| {
            format!("it is damaged ({cause}); mend it, or delete it and pair again")
        };
        let Versioned { format } = serde_json::from_slice(bytes).map_err(|it| damaged(&it))?;
        if format.split('.').next() != FORMAT.split('.').next() {
            return Err(format!("it has the newer format {}; upgrade presence", one_line(&format)));
        }
        let list: Self = serde_json::from_slice(bytes).map_err(|it| damaged(&it))?;
        // An id names a file.
        let is_id = |id: &str| id.len() == 16 && id.bytes().all(|it| it.is_ascii_hexdigit());
        if !list.devices.iter().all(|device| is_id(&device.id)) {
            return Err(damaged(&"an id is not 16 hex digits"));
        }
        Ok(list)
    }

    pub fn add(
        &mut self,
        Applicant { name, public_key }: Applicant,
        scopes: BTreeSet<Scope>,
        id: Id,
        now: Timestamp,
    ) -> Result<Device, Refusal> {
        if let Some(Device { id, .. }) = self.devices.iter().find(|it| it.public_key == public_key)
        {
            let problem = format_args!("is enrolled already, as {id}: revoke that first");
            return Err(invalid_argument("public_key", problem).into());
        }
        if self.devices.len() >= MAX_DEVICES {
            return Err(Refusal::TooManyDevices);
        }
        let device = Device { id: hex(&id), name, public_key, scopes, added_at: now };
        self.devices.push(device.clone());
        Ok(device)
    }

    pub fn revoke(&mut self, id: &str) -> Result<Device> {
        let index = self.devices.iter().position(|device| device.id == id).ok_or_else(|| {
            let message =
                format!("no device has the ID {:?}: see `presence devices ls`", one_line(id));
            Error::new(Code::NotFound, Some("id"), message)
        })?;
        Ok(self.devices.remove(index))
    }

    /// Gives the code as a link carries it, and when it expires.
    pub fn invite(
        &mut self,
        code: [u8; 32],
        scopes: BTreeSet<Scope>,
        now: Timestamp,
    ) -> (String, Timestamp) {
        let expires_at = moved(now, CODE_MS);
        self.codes.drain(..self.codes.len().saturating_sub(MAX_CODES - 1));
        self.codes.push(PairingCode { sha256: digest(&code), scopes, expires_at, used: false });
        (to_base64url(&code), expires_at)
    }

    /// Spends a code. A browser that pairs again sends its old key, and stays one device.
    pub fn redeem(
        &mut self,
        code: &str,
        applicant: Applicant,
        id: Id,
        now: Timestamp,
    ) -> Result<Device, Refusal> {
        let sha256 = from_base64url::<32>(code).map(|code| digest(&code));
        let index = self.codes.iter().position(|it| Some(&it.sha256) == sha256.as_ref());
        let index = index.ok_or(Refusal::UnknownCode)?;
        let PairingCode { scopes, expires_at, used, .. } = &self.codes[index];
        if *used {
            return Err(Refusal::UsedCode);
        }
        // Setting the clock back must not make a code last.
        if !(0..=CODE_MS).contains(&(expires_at.as_millis() - now.as_millis())) {
            return Err(Refusal::ExpiredCode);
        }
        let scopes = scopes.clone();
        let device = match self.devices.iter_mut().find(|it| it.public_key == applicant.public_key)
        {
            Some(device) => {
                (device.name, device.scopes) = (applicant.name, scopes);
                device.clone()
            }
            None => self.add(applicant, scopes, id, now)?,
        };
        self.codes[index].used = true;
        Ok(device)
    }
}

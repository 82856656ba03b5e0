//! Why a device's request is turned down.

use std::fmt;

use presence_host::Error;

/// It displays as a message for the device, unless it has [`Failed`](Self::Failed).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A header is missing, repeated or malformed. It holds the header's name.
    BadHeader(&'static str),
    /// The key did not sign this request.
    BadSignature,
    /// No device has this id.
    UnknownDevice,
    /// The timestamp is outside the window.
    BadTimestamp,
    /// The nonce has been used.
    UsedNonce,
    /// The device lacks the scope of this name.
    MissingScope(&'static str),
    /// The pairing code has been used.
    UsedCode,
    /// The pairing code is too old.
    ExpiredCode,
    /// No such pairing code is remembered.
    UnknownCode,
    /// The list is full.
    TooManyDevices,
    /// Pairing is refused for this many seconds.
    TooManyAttempts(u64),
    /// The device's nonces have no room for this many seconds.
    TooManyRequests(u64),
    /// The list or the nonces cannot be used. A device is not told the path.
    Unavailable,
    /// The body is bad, or a file cannot be used.
    Failed(Error),
}

impl Refusal {
    /// Its stable name.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadHeader(_) | Self::BadSignature => "bad_signature",
            Self::UnknownDevice => "unknown_device",
            Self::BadTimestamp => "bad_timestamp",
            Self::UsedNonce => "used_nonce",
            Self::MissingScope(_) => "missing_scope",
            Self::UsedCode => "used_code",
            Self::ExpiredCode => "expired_code",
            Self::UnknownCode => "unknown_code",
            Self::TooManyDevices => "too_many_devices",
            Self::TooManyAttempts(_) => "too_many_attempts",
            Self::TooManyRequests(_) => "too_many_requests",
            Self::Unavailable => "internal",
            Self::Failed(error) => error.code().as_str(),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const AGAIN: &str = "run `presence devices pair` for a new link";
        match self {
            Self::BadHeader(name) => write!(f, "{name} is missing, repeated or malformed"),
            Self::BadSignature => write!(f, "the device's key did not sign this request"),
            Self::UnknownDevice => write!(f, "this device is not enrolled, or has been revoked"),
            Self::BadTimestamp => {
                write!(f, "the timestamp is too old or too early for the time in the Date header")
            }
            Self::UsedNonce => write!(f, "this nonce has been used"),
            Self::MissingScope(scope) => write!(f, "this device lacks the scope {scope}"),
            Self::UsedCode => write!(f, "this link has been used: {AGAIN}"),
            Self::ExpiredCode => write!(f, "this link has expired: {AGAIN}"),
            Self::UnknownCode => write!(f, "this link is not known here: {AGAIN}"),
            Self::TooManyDevices => {
                write!(f, "no more devices fit: remove one with `presence devices revoke`")
            }
            Self::TooManyAttempts(wait) => {
                write!(f, "too many links have been refused: try again in {wait} s")
            }
            Self::TooManyRequests(wait) => {
                write!(f, "this device has made too many requests: try again in {wait} s")
            }
            Self::Unavailable => {
                write!(f, "the server cannot read or write its devices: run `presence devices ls`")
            }
            Self::Failed(error) => error.fmt(f),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

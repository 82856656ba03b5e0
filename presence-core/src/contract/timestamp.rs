//! Instants as the contract writes them.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use time::{Date, Month, UtcDateTime};

use crate::{Code, Error};

const LAST_MS: i64 = 253_402_300_799_999;

/// A millisecond in the years 1970 to 9999, written as `2027-12-04T03:01:14.731Z`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The instant at these epoch milliseconds, if it is in range.
    pub fn from_millis(millis: i64) -> Option<Self> {
        (0..=LAST_MS).contains(&millis).then_some(Self(millis))
    }

    /// Milliseconds since the Unix epoch.
    pub fn as_millis(self) -> i64 {
        self.0
    }

    /// Lends the text form without allocating.
    pub(crate) fn with_text<T>(self, read: impl FnOnce(&str) -> T) -> T {
        let at = UtcDateTime::from_unix_timestamp(self.0 / 1000).unwrap_or(UtcDateTime::UNIX_EPOCH);
        let (year, month, day) = at.to_calendar_date();
        let mut text = *b"0000-00-00T00:00:00.000Z";
        let mut put = |start: usize, end: usize, mut value: u32| {
            for digit in text[start..end].iter_mut().rev() {
                *digit = b'0' + (value % 10) as u8;
                value /= 10;
            }
        };
        put(0, 4, year as u32);
        put(5, 7, month as u32);
        put(8, 10, day.into());
        put(11, 13, at.hour().into());
        put(14, 16, at.minute().into());
        put(17, 19, at.second().into());
        put(20, 23, (self.0 % 1000) as u32);
        read(str::from_utf8(&text).unwrap_or_default())
    }

    fn parse(text: &str) -> Option<Self> {
        let number = |start: usize, end: usize| text.get(start..end)?.parse::<u16>().ok();
        let pair = |start: usize| number(start, start + 2).map(|n| n as u8);
        let month = Month::try_from(pair(5)?).ok()?;
        let date = Date::from_calendar_date(number(0, 4)?.into(), month, pair(8)?).ok()?;
        let seconds =
            date.with_hms(pair(11)?, pair(14)?, pair(17)?).ok()?.as_utc().unix_timestamp();
        let parsed = Self::from_millis(seconds * 1000 + i64::from(number(20, 23)?))?;
        parsed.with_text(|exact| exact == text).then_some(parsed)
    }
}

/// Reads exactly the form that it is written in.
impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let expected = "expected a time like 2027-12-04T03:01:14.731Z";
        Self::parse(text).ok_or_else(|| Error::new(Code::InvalidArgument, None, expected))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_text(|text| f.pad(text))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_text(|text| serializer.serialize_str(text))
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::<str>::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

//! Reads arguments strictly, so that a wrong one is an `invalid_argument` that names it.

use std::{borrow::Cow, convert::Infallible, path::PathBuf, str::FromStr, time::Duration};

use presence_host::{
    __private::invalid_argument, Error, Result, Timestamp, limits::MAX_BODY_BYTES,
};
use pyo3::{
    prelude::*,
    types::{PyBool, PyInt, PyString},
};

use crate::{
    body::utf8,
    calls::{Object, Outcome},
    reenter::call_in,
};

/// An argument for which `None` differs from leaving it out.
pub(crate) struct Given<'py>(pub Option<Object<'py>>);

pub(crate) const OMITTED: Given<'static> = Given(None);

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = Infallible;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> Result<Self, Infallible> {
        Ok(Self(Some(value.to_owned())))
    }
}

impl Given<'_> {
    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        self.0.as_ref().map_or(Ok(default), |value| flag(name, value))
    }

    pub fn choice<T: FromStr<Err = Error>>(&self, name: &str, default: T) -> Result<T> {
        self.0.as_ref().map_or(Ok(default), |value| choice(name, value))
    }
}

/// Reads an argument that may be `None`.
pub(crate) fn optional<'a, 'py, T>(
    name: &str,
    value: Option<&'a Object<'py>>,
    read: impl FnOnce(&str, &'a Object<'py>) -> Result<T>,
) -> Result<Option<T>> {
    value.map(|value| read(name, value)).transpose()
}

pub(crate) fn type_name(value: &Object<'_>) -> String {
    match value.get_type().name() {
        Ok(_) if value.is_none() => "None".into(),
        Ok(name) => name.to_string_lossy().into_owned(),
        Err(_) => "an object".into(),
    }
}

pub(crate) fn wrong_type(name: &str, wanted: &str, value: &Object<'_>) -> Error {
    invalid_argument(name, format_args!("must be {wanted}, not {}", type_name(value)))
}

pub(crate) fn text<'a>(name: &str, value: &'a Object<'_>) -> Result<&'a str> {
    let text = value.cast::<PyString>().map_err(|_| wrong_type(name, "a str", value))?;
    if text.code_point_len().is_ok_and(|length| length > MAX_BODY_BYTES) {
        return Err(invalid_argument(name, "is too long"));
    }
    // Unlike a body's text, a name is not mended: two different ones would become the same.
    text.to_str().map_err(|_| invalid_argument(name, "must not contain a lone surrogate"))
}

/// Text for people to read, which is mended as a body's is.
pub(crate) fn line<'a>(name: &str, value: &'a Object<'_>) -> Result<Cow<'a, str>> {
    let text = value.cast::<PyString>().map_err(|_| wrong_type(name, "a str or None", value))?;
    utf8(text, MAX_BODY_BYTES).ok().flatten().ok_or_else(|| invalid_argument(name, "is too long"))
}

pub(crate) fn choice<T: FromStr<Err = Error>>(name: &str, value: &Object<'_>) -> Result<T> {
    text(name, value)?.parse()
}

pub(crate) fn flag(name: &str, value: &Object<'_>) -> Result<bool> {
    let flag = value.cast::<PyBool>().map_err(|_| wrong_type(name, "True or False", value))?;
    Ok(flag.is_true())
}

pub(crate) fn count<T: TryFrom<u64>>(name: &str, value: &Object<'_>) -> Result<T> {
    if !value.is_instance_of::<PyInt>() || value.is_instance_of::<PyBool>() {
        return Err(wrong_type(name, "an int", value));
    }
    let count = value.extract::<u64>().ok().and_then(|count| T::try_from(count).ok());
    count.ok_or_else(|| match value.lt(0) {
        Ok(true) => invalid_argument(name, "must not be negative"),
        _ => invalid_argument(name, "is too large"),
    })
}

pub(crate) fn number(value: &Object<'_>) -> Option<f64> {
    if value.is_instance_of::<PyBool>() { None } else { value.extract().ok() }
}

/// A timeout in seconds. `None` and infinity set no limit.
pub(crate) fn timeout(value: Option<&Object<'_>>) -> Result<Option<Duration>> {
    let Some(value) = value.filter(|value| !value.is_none()) else { return Ok(None) };
    match number(value) {
        Some(seconds) if seconds >= 0.0 => Ok(Duration::try_from_secs_f64(seconds).ok()),
        Some(seconds) => {
            Err(invalid_argument("timeout", format_args!("must be 0 or more, not {seconds}")))
        }
        None => Err(wrong_type("timeout", "a number of seconds or None", value)),
    }
}

/// A finite time in seconds.
pub(crate) fn seconds(name: &str, value: &Object<'_>) -> Result<Duration> {
    let seconds = number(value).ok_or_else(|| wrong_type(name, "a number of seconds", value))?;
    Duration::try_from_secs_f64(seconds).map_err(|_| match seconds > 0.0 {
        true => invalid_argument(name, "is too large"),
        false => invalid_argument(name, format_args!("must be 0 or more, not {seconds}")),
    })
}

/// An ISO 8601 time, a `datetime` or epoch milliseconds.
pub(crate) fn instant(name: &str, value: &Object<'_>) -> Outcome<Timestamp> {
    let millis = match number(value) {
        Some(millis) => millis.floor(),
        None => call_in(value.py(), "presence._time", "milliseconds", (name, value))?.extract()?,
    };
    let instant = Timestamp::from_millis(millis as i64).filter(|_| !millis.is_nan());
    Ok(instant.ok_or_else(|| invalid_argument(name, "must be in the years 1970 to 9999"))?)
}

pub(crate) fn path(name: &str, value: &Object<'_>) -> Result<PathBuf> {
    let os = |function, path| call_in(value.py(), "os", function, (path,));
    let path = os("fspath", value).map_err(|_| wrong_type(name, "a str or a path", value))?;
    if path.len().is_ok_and(|length| length > MAX_BODY_BYTES) {
        return Err(invalid_argument(name, "is too long"));
    }
    let path = os("fsdecode", &path).and_then(|path| path.extract::<PathBuf>());
    match path {
        Ok(path) if !path.as_os_str().as_encoded_bytes().contains(&0) => Ok(path),
        _ => Err(invalid_argument(name, "must not contain a NUL or a lone surrogate")),
    }
}

/// One choice, or an iterable of them.
pub(crate) fn choices<T: FromStr<Err = Error>>(name: &str, value: &Object<'_>) -> Result<Vec<T>> {
    const MOST: usize = 64;
    // The library names a choice by what it is, such as `kind`, and the caller knows the argument.
    let one = |item: &Object<'_>| {
        choice(name, item).map_err(|error| match error.field() {
            Some(field) if field != name => {
                Error::new(error.code(), Some(name), format!("{name}: each {}", error.message()))
            }
            _ => error,
        })
    };
    if value.is_instance_of::<PyString>() {
        return Ok(vec![one(value)?]);
    }
    let wrong = |_| wrong_type(name, "a str or a list of str", value);
    let items = value.try_iter().map_err(wrong)?.take(MOST + 1);
    let all: Vec<_> = items.map(|item| one(&item.map_err(wrong)?)).collect::<Result<_>>()?;
    if all.len() > MOST { Err(invalid_argument(name, "is too long")) } else { Ok(all) }
}

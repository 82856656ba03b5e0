//! Reads a body: JSON text, or Python values walked in place.

use std::{borrow::Cow, ptr};

use presence_host::{
    __private::json::{Builder, Json, Kind, too_large},
    Code, Error, Result,
    limits::MAX_BODY_BYTES,
};
use pyo3::{
    ffi,
    prelude::*,
    types::{
        PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyMemoryView,
        PyString, PyTuple,
    },
};

use crate::{
    arguments::type_name,
    calls::{Object, Outcome},
    reenter::call_in,
};

/// Lends `value` to `read` as a JSON document.
pub(crate) fn with_body<T>(
    value: &Object<'_>,
    read: impl FnOnce(&Json<'_>) -> Outcome<T>,
) -> Outcome<T> {
    if !value.is_exact_instance_of::<PyDict>()
        && let Some(text) = json_text(value, MAX_BODY_BYTES)?
    {
        return read(&Json::parse(&text, MAX_BODY_BYTES)?);
    }
    let mut strings = Vec::with_capacity(64);
    let mut walker = Walker { builder: Builder::default(), strings: &mut strings };
    walker.value(value.clone())?;
    read(&walker.builder.finish()?)
}

/// A hook's payload as JSON text. It may be far larger than a body: the library skips what is.
pub(crate) fn payload_text<'a>(value: &'a Object<'_>) -> Outcome<Cow<'a, [u8]>> {
    if let Some(text) = json_text(value, usize::MAX)? {
        return Ok(text);
    }
    let text = call_in(value.py(), "presence._payload", "to_json", (value,))?;
    Ok(text.extract::<String>()?.into_bytes().into())
}

/// The bytes of a `str` or a bytes-like object. Oversized text is cut just past the limit, so
/// the reader refuses it and it is never copied whole.
pub(crate) fn json_text<'a>(value: &'a Object<'_>, limit: usize) -> Outcome<Option<Cow<'a, [u8]>>> {
    let oversized = || Cow::Owned(vec![b' '; limit + 1]);
    if let Ok(bytes) = value.cast::<PyBytes>() {
        return Ok(Some(bytes.as_bytes().into()));
    }
    if let Ok(string) = value.cast::<PyString>() {
        return Ok(Some(match utf8(string, limit)? {
            Some(Cow::Borrowed(text)) => text.as_bytes().into(),
            Some(Cow::Owned(text)) => text.into_bytes().into(),
            None => oversized(),
        }));
    }
    if !value.is_instance_of::<PyByteArray>() && !value.is_instance_of::<PyMemoryView>() {
        return Ok(None);
    }
    let view = PyMemoryView::from(value)?;
    if view.getattr("nbytes")?.gt(limit)? {
        return Ok(Some(oversized()));
    }
    Ok(Some(PyByteArray::from(&view)?.to_vec().into()))
}

/// A string's text with lone surrogates as U+FFFD, or `None` if it is over the limit.
#[inline]
pub(crate) fn utf8<'a>(
    string: &'a Bound<'_, PyString>,
    limit: usize,
) -> PyResult<Option<Cow<'a, str>>> {
    if string.code_point_len()? > limit {
        return Ok(None);
    }
    match string.to_str() {
        Ok(text) => Ok(Some(text.into())),
        Err(_) => mend(string).map(|text| Some(text.into())),
    }
}

/// Goes through UTF-16, so that two halves of a pair join as they do in JSON text.
#[cold]
fn mend(string: &Bound<'_, PyString>) -> PyResult<String> {
    let str_type = string.py().get_type::<PyString>();
    let encoded = str_type.call_method1("encode", (string, "utf-16-le", "surrogatepass"))?;
    let (units, _) = encoded.cast::<PyBytes>()?.as_bytes().as_chunks();
    let units: Vec<_> = units.iter().map(|&unit| u16::from_le_bytes(unit)).collect();
    Ok(String::from_utf16_lossy(&units))
}

struct Walker<'a, 'py> {
    builder: Builder<'a>,
    /// Owns each string that the builder borrows: the clock, or another thread, may change the
    /// caller's dict before the library has read it.
    strings: &'a mut Vec<Bound<'py, PyString>>,
}

impl<'a, 'py> Walker<'a, 'py> {
    fn value(&mut self, value: Object<'py>) -> Outcome<()> {
        let value = match value.cast_into_exact::<PyString>() {
            Ok(string) => return self.string(string),
            Err(other) => other.into_inner(),
        };
        let identity = value.as_ptr().addr();
        if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.builder.open(Kind::Object, identity)?;
            members(dict).try_for_each(|(key, value)| self.member(key, value))?;
        } else if value.is_none() {
            return Ok(self.builder.push(Kind::Null)?);
        } else if let Ok(flag) = value.cast::<PyBool>() {
            return Ok(self.builder.push(Kind::Bool(flag.is_true()))?);
        } else if let Ok(list) = value.cast::<PyList>() {
            self.builder.open(Kind::Array, identity)?;
            list.iter().try_for_each(|item| self.value(item))?;
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.builder.open(Kind::Array, identity)?;
            tuple.iter().try_for_each(|item| self.value(item))?;
        } else if let Ok(string) = value.cast::<PyString>() {
            return self.string(string.clone());
        } else if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() {
            // No field takes a number, so its digits do not matter.
            return Ok(self.builder.push(Kind::Number("0".into()))?);
        } else if let Ok(mapping) = value.cast::<PyMapping>() {
            self.builder.open(Kind::Object, identity)?;
            for key in mapping.try_iter()? {
                let key = key?;
                self.member(key.clone(), mapping.get_item(key)?)?;
            }
        } else {
            return Ok(self.builder.push(Kind::Foreign)?);
        }
        self.builder.close();
        Ok(())
    }

    fn member(&mut self, key: Object<'py>, value: Object<'py>) -> Outcome<()> {
        self.string(string_key(key)?)?;
        self.value(value)
    }

    fn string(&mut self, string: Bound<'py, PyString>) -> Outcome<()> {
        let text = match utf8(&string, MAX_BODY_BYTES)?.ok_or_else(|| too_large(MAX_BODY_BYTES))? {
            // SAFETY: a str's UTF-8 form neither moves nor changes while the str lives, and
            // `strings`, which only grows, keeps it alive for 'a.
            Cow::Borrowed(text) => Cow::<'a, str>::Borrowed(unsafe { &*ptr::from_ref(text) }),
            Cow::Owned(text) => Cow::Owned(text),
        };
        self.strings.push(string);
        Ok(self.builder.push(Kind::String(text))?)
    }
}

#[inline]
fn string_key(key: Object<'_>) -> Result<Bound<'_, PyString>> {
    key.cast_into_exact().or_else(|other| other.into_inner().cast_into()).map_err(|other| {
        let found = type_name(&other.into_inner());
        Error::new(Code::InvalidJson, None, format!("the body's keys must be str, not {found}"))
    })
}

/// PyO3's own iterator panics if the dict changes, which a nested mapping's code can make it do.
fn members<'py>(dict: &Bound<'py, PyDict>) -> impl Iterator<Item = (Object<'py>, Object<'py>)> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let (py, mut key, mut value) = (dict.py(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: we hold the GIL, PyDict_Next checks `position` against the dict as it is now,
        // and on success both pointers are live objects, which we own before any code runs.
        unsafe {
            (ffi::PyDict_Next(dict.as_ptr(), &mut position, &mut key, &mut value) != 0)
                .then(|| (Bound::from_borrowed_ptr(py, key), Bound::from_borrowed_ptr(py, value)))
        }
    })
}

//! Turns the library's documents into dicts and lists.

use std::{fmt, sync::OnceLock};

use pyo3::{
    IntoPyObjectExt,
    exceptions::PyTypeError,
    prelude::*,
    types::{PyDict, PyList, PyString},
};
use serde::{
    Serialize, Serializer,
    ser::{self, Impossible, SerializeMap, SerializeSeq, SerializeStruct},
};

use crate::calls::{Object, Outcome};

pub(crate) fn to_python<'py>(py: Python<'py>, document: &impl Serialize) -> Outcome<Object<'py>> {
    document.serialize(Writer(py)).map_err(|error| (*error.0).into())
}

/// The interned str for a field or variant name, found by the name's address.
fn interned<'py>(py: Python<'py>, name: &'static str) -> Borrowed<'static, 'py, PyString> {
    // Several times as many slots as the documents have names.
    const SLOTS: usize = 1024;
    static NAMES: [OnceLock<(&str, Py<PyString>)>; SLOTS] = [const { OnceLock::new() }; SLOTS];
    let mut slot = name.as_ptr().addr();
    loop {
        let (known, string) =
            NAMES[slot % SLOTS].get_or_init(|| (name, PyString::intern(py, name).unbind()));
        if std::ptr::eq(*known, name) {
            return string.bind_borrowed(py);
        }
        slot += 1;
    }
}

/// Boxed, to keep each step's result small.
#[derive(Debug)]
struct Failed(Box<PyErr>);

type Written<T> = Result<T, Failed>;

impl From<PyErr> for Failed {
    fn from(error: PyErr) -> Self {
        Self(Box::new(error))
    }
}

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failed {}

impl ser::Error for Failed {
    fn custom<T: fmt::Display>(message: T) -> Self {
        PyTypeError::new_err(message.to_string()).into()
    }
}

struct Writer<'py>(Python<'py>);

macro_rules! scalars {
    ($($method:ident($type:ty))+) => {$(
        fn $method(self, value: $type) -> Written<Self::Ok> {
            Ok(value.into_bound_py_any(self.0)?)
        }
    )+};
}

macro_rules! unused {
    ($($method:ident$(<$generic:ident>)?($($type:ty),*) -> $result:ident;)+) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $type),*) -> Written<Self::$result> {
            Err(ser::Error::custom(concat!("no document needs ", stringify!($method))))
        }
    )+};
}

impl<'py> Serializer for Writer<'py> {
    type Ok = Object<'py>;
    type Error = Failed;
    type SerializeSeq = List<'py>;
    type SerializeMap = Dict<'py>;
    type SerializeStruct = Dict<'py>;
    type SerializeTuple = Impossible<Self::Ok, Failed>;
    type SerializeTupleStruct = Impossible<Self::Ok, Failed>;
    type SerializeTupleVariant = Impossible<Self::Ok, Failed>;
    type SerializeStructVariant = Impossible<Self::Ok, Failed>;

    scalars! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_f32(f32) serialize_f64(f64)
    }

    unused! {
        serialize_unit_struct(&'static str) -> Ok;
        serialize_newtype_struct<T>(&'static str, &T) -> Ok;
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> Ok;
        serialize_tuple(usize) -> SerializeTuple;
        serialize_tuple_struct(&'static str, usize) -> SerializeTupleStruct;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeTupleVariant;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeStructVariant;
    }

    fn serialize_unit(self) -> Written<Self::Ok> {
        Ok(self.0.None().into_bound(self.0))
    }

    fn serialize_none(self) -> Written<Self::Ok> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written<Self::Ok> {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &'static str) -> Written<Self::Ok> {
        Ok(interned(self.0, name).to_owned().into_any())
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<List<'py>> {
        Ok(List(PyList::empty(self.0)))
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Dict<'py>> {
        Ok(Dict { dict: PyDict::new(self.0), key: None })
    }

    fn serialize_struct(self, _: &'static str, length: usize) -> Written<Dict<'py>> {
        self.serialize_map(Some(length))
    }
}

struct List<'py>(Bound<'py, PyList>);

impl<'py> SerializeSeq for List<'py> {
    type Ok = Object<'py>;
    type Error = Failed;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Written<()> {
        Ok(self.0.append(item.serialize(Writer(self.0.py()))?)?)
    }

    fn end(self) -> Written<Self::Ok> {
        Ok(self.0.into_any())
    }
}

struct Dict<'py> {
    dict: Bound<'py, PyDict>,
    /// A map's key, until its value comes.
    key: Option<Object<'py>>,
}

impl<'py> SerializeStruct for Dict<'py> {
    type Ok = Object<'py>;
    type Error = Failed;

    fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Written<()>
    where
        T: Serialize + ?Sized,
    {
        let py = self.dict.py();
        Ok(self.dict.set_item(interned(py, name), value.serialize(Writer(py))?)?)
    }

    fn end(self) -> Written<Self::Ok> {
        Ok(self.dict.into_any())
    }
}

impl<'py> SerializeMap for Dict<'py> {
    type Ok = Object<'py>;
    type Error = Failed;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written<()> {
        self.key = Some(key.serialize(Writer(self.dict.py()))?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written<()> {
        Ok(self.dict.set_item(self.key.take(), value.serialize(Writer(self.dict.py()))?)?)
    }

    fn end(self) -> Written<Self::Ok> {
        Ok(self.dict.into_any())
    }
}

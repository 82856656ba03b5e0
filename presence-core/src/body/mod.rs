//! Reading, validating and diagnosing a request's body.

pub mod diagnose;
pub mod json;
mod place;
pub mod validate;

use std::borrow::Cow;

use self::json::{Builder, Json};
use crate::{Code, Dialect, End, Error, Report, Result, limits::MAX_BODY_BYTES};

/// What can be given as a body: JSON text, a `serde_json::Value`, a [`Report`] or an [`End`].
/// Each form is validated alike. Other crates cannot implement it.
pub trait Body: ToJson {}

impl Body for str {}
impl Body for String {}
impl Body for [u8] {}
impl Body for Vec<u8> {}
impl Body for serde_json::Value {}
impl Body for Report {}
impl Body for End {}
impl Body for Json<'_> {}
impl<T: Body + ?Sized> Body for &T {}

pub trait ToJson {
    fn to_json(&self, dialect: Dialect) -> Result<Cow<'_, Json<'_>>>;
}

macro_rules! text_bodies {
    ($($type:ty),+) => {$(
        impl ToJson for $type {
            fn to_json(&self, _: Dialect) -> Result<Cow<'_, Json<'_>>> {
                Json::parse(self.as_ref(), MAX_BODY_BYTES).map(Cow::Owned)
            }
        }
    )+};
}
text_bodies!(str, String, [u8], Vec<u8>);

impl<T: ToJson + ?Sized> ToJson for &T {
    fn to_json(&self, dialect: Dialect) -> Result<Cow<'_, Json<'_>>> {
        T::to_json(self, dialect)
    }
}

impl ToJson for Json<'_> {
    fn to_json(&self, _: Dialect) -> Result<Cow<'_, Json<'_>>> {
        Ok(Cow::Borrowed(self))
    }
}

impl ToJson for serde_json::Value {
    fn to_json(&self, _: Dialect) -> Result<Cow<'_, Json<'_>>> {
        let mut builder = Builder::default();
        builder.value(self)?;
        builder.finish().map(Cow::Owned)
    }
}

impl ToJson for Report {
    fn to_json(&self, dialect: Dialect) -> Result<Cow<'_, Json<'_>>> {
        reread(|out| self.serialize_in(dialect, out))
    }
}

impl ToJson for End {
    fn to_json(&self, _: Dialect) -> Result<Cow<'_, Json<'_>>> {
        reread(|out| serde::Serialize::serialize(self, out))
    }
}

fn reread<'a>(
    write: impl FnOnce(&mut serde_json::Serializer<Vec<u8>>) -> serde_json::Result<()>,
) -> Result<Cow<'a, Json<'a>>> {
    let mut out = serde_json::Serializer::new(Vec::with_capacity(1024));
    write(&mut out).map_err(|error| Error::new(Code::Internal, None, error.to_string()))?;
    Ok(Cow::Owned(Json::parse(&out.into_inner(), MAX_BODY_BYTES)?.into_owned()))
}

//! A body before validation: a flat list of JSON values that keeps key order and positions.
//!
//! `serde_json` cannot be the reader here: it refuses half an emoji and `1e999`, limits nesting,
//! and forgets where a key stood. Being flat, no depth of nesting can overflow the stack.

mod build;
mod parse;

use std::borrow::Cow;

pub use build::Builder;
pub(crate) use parse::{decode, plain_length};

use crate::{Code, Error, Result};

/// One value. A container's contents follow it; an object's alternate between key and value.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number, as written.
    Number(Cow<'a, str>),
    /// A string or a key.
    String(Cow<'a, str>),
    /// An array.
    Array,
    /// An object.
    Object,
    /// A host language's value that JSON lacks.
    Foreign,
}

#[derive(Clone, Debug)]
struct Node<'a> {
    kind: Kind<'a>,
    /// Its byte offset in the text.
    at: u32,
    /// How many nodes it spans, itself included.
    span: u32,
}

/// A whole JSON document.
#[derive(Clone, Debug)]
pub struct Json<'a> {
    nodes: Vec<Node<'a>>,
}

impl<'a> Json<'a> {
    /// Reads text of at most `limit` bytes. A BOM is skipped; lone surrogates and invalid UTF-8
    /// become U+FFFD.
    pub fn parse(bytes: &'a [u8], limit: usize) -> Result<Self> {
        let parsed = match decode(bytes, limit)? {
            Cow::Borrowed(text) => Self::parse_text(text),
            Cow::Owned(text) => Json::parse_text(&text).map(Json::into_owned),
        };
        parsed.map_err(|error| error.in_text(&decode(bytes, limit).unwrap_or_default()))
    }

    /// The top value.
    pub fn root(&self) -> Value<'_> {
        Value(&self.nodes)
    }

    pub(super) fn into_owned(self) -> Json<'static> {
        let own = |Node { kind, at, span }: Node<'_>| {
            let kind = match kind {
                Kind::Null => Kind::Null,
                Kind::Bool(value) => Kind::Bool(value),
                Kind::Number(text) => Kind::Number(text.into_owned().into()),
                Kind::String(text) => Kind::String(text.into_owned().into()),
                Kind::Array => Kind::Array,
                Kind::Object => Kind::Object,
                Kind::Foreign => Kind::Foreign,
            };
            Node { kind, at, span }
        };
        Json { nodes: self.nodes.into_iter().map(own).collect() }
    }
}

/// A value within a [`Json`]: its node and those of its contents.
#[derive(Clone, Copy, Debug)]
pub struct Value<'a>(&'a [Node<'a>]);

impl<'a> Value<'a> {
    /// What kind of value it is.
    pub fn kind(self) -> &'a Kind<'a> {
        &self.0[0].kind
    }

    /// Its text, if it is a string.
    pub fn as_str(self) -> Option<&'a str> {
        match self.kind() {
            Kind::String(text) => Some(text),
            _ => None,
        }
    }

    /// An array's items; nothing for other kinds.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children_of(&Kind::Array)
    }

    /// An object's keys and values in document order, duplicates included.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children_of(&Kind::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The value of an object's last `key`.
    pub fn get(self, key: &str) -> Option<Self> {
        let matching = self.members().filter(|(name, _)| name.as_str() == Some(key));
        matching.last().map(|(_, value)| value)
    }

    /// Its byte offset in the parsed text, after any byte order mark.
    pub fn at(self) -> usize {
        self.0[0].at as usize
    }

    fn children_of(self, kind: &Kind<'_>) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = if self.kind() == kind { &self.0[1..] } else { &[] };
        std::iter::from_fn(move || {
            let (child, after) = rest.split_at(rest.first()?.span as usize);
            rest = after;
            Some(Self(child))
        })
    }
}

/// The error for a body over `limit` bytes.
pub fn too_large(limit: usize) -> Error {
    Error::new(Code::TooLarge, None, format!("the body is too large: the limit is {limit} bytes"))
}

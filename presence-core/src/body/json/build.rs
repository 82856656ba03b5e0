//! Builds a [`Json`] from a host language's own values, under the same size limit as text.

use super::{Json, Kind, Node, too_large};
use crate::{Code, Error, Result, limits::MAX_BODY_BYTES};

/// Far deeper than any valid body, and shallow enough for callers to recurse.
const MAX_DEPTH: usize = 64;

/// Takes values in document order; in an object, a key (a string) before each value.
#[derive(Debug)]
pub struct Builder<'a> {
    nodes: Vec<Node<'a>>,
    /// The containers not yet closed: their node, and the caller's identity for them.
    open: Vec<(usize, usize)>,
    /// The length as compact JSON text without escapes, counting a separator after every value.
    bytes: usize,
}

impl Default for Builder<'_> {
    fn default() -> Self {
        Self { nodes: Vec::with_capacity(64), open: Vec::with_capacity(4), bytes: 0 }
    }
}

impl<'a> Builder<'a> {
    /// Adds a key, or a value that is not a container.
    #[inline]
    pub fn push(&mut self, kind: Kind<'a>) -> Result<()> {
        self.bytes += 1 + match &kind {
            Kind::Null | Kind::Foreign | Kind::Bool(true) => 4,
            Kind::Bool(false) => 5,
            Kind::Number(text) => text.len(),
            Kind::String(text) => text.len() + 2,
            Kind::Array | Kind::Object => 1,
        };
        if self.bytes > MAX_BODY_BYTES + 1 {
            return Err(too_large(MAX_BODY_BYTES));
        }
        self.nodes.push(Node { kind, at: 0, span: 1 });
        Ok(())
    }

    /// Starts an array or object. `identity` is its address, by which a cycle is recognised.
    pub fn open(&mut self, kind: Kind<'a>, identity: usize) -> Result<()> {
        let refuse = |why| Err(Error::new(Code::InvalidJson, None, why));
        if self.open.iter().any(|&(_, outer)| outer == identity) {
            return refuse("the body is circular: it contains itself");
        }
        if self.open.len() == MAX_DEPTH {
            return refuse("the body is nested too deeply");
        }
        self.open.push((self.nodes.len(), identity));
        self.push(kind)
    }

    /// Ends the innermost container.
    pub fn close(&mut self) {
        if let Some((index, _)) = self.open.pop() {
            let span = self.nodes.len() - index;
            self.nodes[index].span = span as u32;
            // Otherwise the last value's separator stands for the closing bracket.
            self.bytes += usize::from(span == 1);
        }
    }

    /// The document, once exactly one whole value has been added.
    pub fn finish(self) -> Result<Json<'a>> {
        if self.nodes.first().is_none_or(|root| root.span as usize != self.nodes.len()) {
            return Err(Error::new(Code::Internal, None, "the body was not built whole"));
        }
        // An escape takes at most six bytes, so small bodies need no second look.
        if self.bytes * 6 > MAX_BODY_BYTES && self.bytes - 1 + self.escapes() > MAX_BODY_BYTES {
            return Err(too_large(MAX_BODY_BYTES));
        }
        Ok(Json { nodes: self.nodes })
    }

    fn escapes(&self) -> usize {
        let extra = |byte| match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 1,
            0..0x20 => 5,
            _ => 0,
        };
        let of_node = |node: &Node<'_>| match &node.kind {
            Kind::String(text) => text.bytes().map(extra).sum(),
            _ => 0,
        };
        self.nodes.iter().map(of_node).sum()
    }

    pub(in crate::body) fn value(&mut self, value: &'a serde_json::Value) -> Result<()> {
        use serde_json::Value;
        let identity = std::ptr::from_ref(value).addr();
        match value {
            Value::Null => return self.push(Kind::Null),
            Value::Bool(value) => return self.push(Kind::Bool(*value)),
            Value::Number(number) => return self.push(Kind::Number(number.to_string().into())),
            Value::String(text) => return self.push(Kind::String(text.into())),
            Value::Array(items) => {
                self.open(Kind::Array, identity)?;
                items.iter().try_for_each(|item| self.value(item))?;
            }
            Value::Object(members) => {
                self.open(Kind::Object, identity)?;
                for (key, member) in members {
                    self.push(Kind::String(key.into()))?;
                    self.value(member)?;
                }
            }
        }
        self.close();
        Ok(())
    }
}

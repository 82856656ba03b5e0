//! The one error type.

use std::{fmt, sync::Arc};

use serde::{Serialize, Serializer};

use super::text::one_line;
use crate::{Code, store::traits::Lookup};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. It serializes as the contract's error document.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Arc<Detail>);

#[derive(Debug, PartialEq, Eq, Serialize)]
struct Detail {
    code: Code,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    message: String,
}

impl Error {
    /// An error of your own, for an [`Environment`](crate::Environment) to fail with.
    #[cold]
    pub fn new(code: Code, field: Option<&str>, message: impl Into<String>) -> Self {
        let field = field.map(str::to_owned);
        Self(Arc::new(Detail { code, field, message: message.into() }))
    }

    /// The stable code, the same in every language.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The field or argument at fault as a dotted path, such as `agent.aliases.1.value`.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// What was expected, for a person. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

/// An `invalid_argument` error that reads "`name` `problem`".
pub fn invalid_argument(name: &str, problem: impl fmt::Display) -> Error {
    Error::new(Code::InvalidArgument, Some(name), format!("{name} {problem}"))
}

/// The error for a call on a table or watcher that has been closed.
pub fn closed(what: &str) -> Error {
    Error::new(Code::Closed, None, format!("the {what} is closed"))
}

/// The error for a lookup that found nothing.
pub fn not_found(lookup: Lookup<'_>) -> Error {
    let (field, message) = match lookup {
        Lookup::Session(it) => ("session", format!("no session has this ref: {:?}", one_line(it))),
        Lookup::Key(_) => ("key", "no session has this key".into()),
        Lookup::Path(_) => ("checkout.path", "this checkout has no session without a key".into()),
    };
    Error::new(Code::NotFound, Some(field), message)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())
    }
}

impl std::error::Error for Error {}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Document<'a> {
            error: &'a Detail,
        }
        Document { error: &self.0 }.serialize(serializer)
    }
}

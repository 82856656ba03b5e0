//! Ways to say which session is meant.

use std::path::Path;

use presence_core::{Error, Result, store::Lookup};

use crate::checkout_path;

/// Which session is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target<'a> {
    /// The one with this ref.
    Session(&'a str),
    /// The one that was reported under this key.
    Key(&'a str),
    /// In the checkout that holds this folder: for a wait, any session; else the one with no key.
    Checkout(&'a Path),
}

impl<'a> Target<'a> {
    /// The target of a binding's optional arguments.
    #[doc(hidden)]
    pub fn choose(
        session: Option<&'a str>,
        key: Option<&'a str>,
        checkout: Option<&'a Path>,
    ) -> Result<Option<Self>> {
        match (session, key, checkout) {
            (Some(_), Some(_), _) => Err(Error::argument("key", "cannot be given with session")),
            (Some(_), _, Some(_)) | (_, Some(_), Some(_)) => {
                Err(Error::argument("checkout", "cannot be given with session or key"))
            }
            _ => Ok(session
                .map(Self::Session)
                .or(key.map(Self::Key))
                .or(checkout.map(Self::Checkout))),
        }
    }

    /// The same where one is needed.
    #[doc(hidden)]
    pub fn require(session: Option<&'a str>, key: Option<&'a str>) -> Result<Self> {
        Self::choose(session, key, None)?
            .ok_or_else(|| Error::argument("session", "or key must be given"))
    }

    pub(crate) fn resolve<T>(self, then: impl FnOnce(Lookup<'_>) -> T) -> T {
        match self {
            Self::Session(session) => then(Lookup::Session(session)),
            Self::Key(key) => then(Lookup::Key(key)),
            Self::Checkout(folder) => then(Lookup::Path(&checkout_path(folder))),
        }
    }
}

//! Ways to say which session is meant.

use std::path::Path;

use presence_core::{
    __private::{
        self as core, invalid_argument,
        store::{Lookup, Past},
    },
    Code, Error, Result, Table,
};

use crate::discover::checkout::checkout_path;

const SHORT_ID_CHARS: usize = 6;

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

impl Target<'_> {
    pub(crate) fn resolve<T>(self, then: impl FnOnce(Lookup<'_>) -> T) -> T {
        match self {
            Self::Session(session) => then(Lookup::Session(session)),
            Self::Key(key) => then(Lookup::Key(key)),
            Self::Checkout(folder) => then(Lookup::Path(&checkout_path(folder))),
        }
    }
}

/// The target of a binding's optional arguments.
pub fn optional_target<'a>(
    session: Option<&'a str>,
    key: Option<&'a str>,
    checkout: Option<&'a Path>,
) -> Result<Option<Target<'a>>> {
    match (session, key, checkout) {
        (Some(_), Some(_), _) => Err(invalid_argument("key", "cannot be given with session")),
        (Some(_), _, Some(_)) | (_, Some(_), Some(_)) => {
            Err(invalid_argument("checkout", "cannot be given with session or key"))
        }
        _ => Ok(session
            .map(Target::Session)
            .or(key.map(Target::Key))
            .or(checkout.map(Target::Checkout))),
    }
}

/// The same where one is needed.
pub fn required_target<'a>(session: Option<&'a str>, key: Option<&'a str>) -> Result<Target<'a>> {
    optional_target(session, key, None)?
        .ok_or_else(|| invalid_argument("session", "or key must be given"))
}

/// The end of a ref, which is its random part.
pub fn short_id(reference: &str) -> &str {
    let start = reference.char_indices().rev().nth(SHORT_ID_CHARS - 1).map_or(0, |(at, _)| at);
    &reference[start..]
}

/// The ref, live or else ended, that ends in `given`. What matches nothing is left for the table to refuse.
pub(crate) fn full_ref(table: &Table, given: String) -> Result<String> {
    if given.chars().count() < SHORT_ID_CHARS || table.get(&given)?.is_some() {
        return Ok(given);
    }
    let sessions = table.snapshot()?.sessions;
    let mut refs: Vec<_> = sessions.iter().map(|record| record.session.clone()).collect();
    if !refs.iter().any(|reference| reference.ends_with(&given)) {
        let past = core::engine(table).past(Past::All)?;
        refs = past.iter().map(|ended| ended.row.record.session.clone()).collect();
    }
    refs.retain(|reference| reference.ends_with(&given));
    match &refs[..] {
        [] => Ok(given),
        [only] => Ok(only.to_owned()),
        several => {
            let message = format!("{given} could be any of {}", several.join(", "));
            Err(Error::new(Code::InvalidArgument, Some("session"), message))
        }
    }
}

//! A session's calls.

use napi_derive::napi;
use presence_host::{self as host, Update};

use crate::answer;

/// A session that garbage collection does not end.
#[napi]
pub struct Session(host::Session);

impl Session {
    pub(crate) fn new(session: host::Session) -> Self {
        Self(session.keep_on_drop())
    }
}

#[napi]
impl Session {
    #[napi(catch_unwind)]
    pub fn reference(&self) -> &str {
        self.0.reference()
    }

    #[napi(catch_unwind)]
    pub fn update(&self, update: String) -> napi::Result<String> {
        answer(|| self.0.update(Update::from_body(update)?))
    }

    #[napi(catch_unwind)]
    pub fn beat(&self) -> napi::Result<String> {
        answer(|| self.0.beat())
    }

    #[napi(catch_unwind)]
    pub fn end(&self) -> napi::Result<String> {
        answer(|| self.0.end())
    }
}

//! A session's calls.

use napi_derive::napi;
use presence_host::{
    self as host,
    __private::{keep_on_drop, validate_update},
};

use crate::answer;

/// A session that garbage collection does not end.
#[napi]
pub struct Session(host::Session);

impl Session {
    pub(crate) fn new(session: host::Session) -> Self {
        Self(keep_on_drop(session))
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
        answer(|| self.0.update(validate_update(update)?))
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

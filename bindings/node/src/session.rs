//! A session's calls.

use napi::Env;
use napi_derive::napi;
use presence_host::{
    self as host,
    __private::{Heartbeat, keep_on_drop, let_go, validate_update},
    Outcome,
};

use crate::{answer, parse};

/// A session that garbage collection does not end.
#[napi]
pub struct Session(host::Session);

impl Session {
    pub(crate) fn new(env: &Env, session: host::Session) -> napi::Result<Self> {
        stop_with_environment(env, Heartbeat::of(&session))?;
        Ok(Self(keep_on_drop(session)))
    }
}

/// A heartbeat outlives garbage collection, but must not outlive the worker thread that it vouches for.
fn stop_with_environment(env: &Env, heartbeat: Heartbeat) -> napi::Result<()> {
    let Some(all) = env.get_instance_data::<Vec<Heartbeat>>()? else {
        return env.set_instance_data(vec![heartbeat], (), |ending| {
            ending.value.iter().for_each(Heartbeat::stop);
        });
    };
    if all.len() == all.capacity() {
        all.retain(|heartbeat| !heartbeat.is_gone());
    }
    all.push(heartbeat);
    Ok(())
}

#[napi]
impl Session {
    #[napi(catch_unwind)]
    pub fn reference(&self) -> &str {
        self.0.reference()
    }

    #[napi(catch_unwind)]
    pub fn key(&self) -> &str {
        self.0.key()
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
    pub fn let_go(&self) -> napi::Result<String> {
        answer(|| let_go(&self.0))
    }

    #[napi(catch_unwind)]
    pub fn end(&self, outcome: Option<String>, message: Option<String>) -> napi::Result<String> {
        answer(|| match (parse(outcome)?, message.as_deref()) {
            (None, None) => self.0.end(),
            (outcome, message) => self.0.end_as(outcome.unwrap_or(Outcome::Ok), message),
        })
    }
}

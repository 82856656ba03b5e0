//! A table's calls.

use std::{path::Path, time::Duration};

use napi::{Either, Env};
use napi_derive::napi;
use presence_host::{
    __private::{
        BindingOptions, Parting, end_target, invalid_argument, optional_target, relay,
        required_target, validate_update, view, waiter,
    },
    HookOptions, Options, Presence, SessionOptions, Timestamp,
};

use crate::{
    Text, answer, attempt, bytes,
    callback::{Unfailing, callback},
    dialect_or_default,
    flat::Flat,
    parse, parse_all,
    poller::{Polled, Poller},
    session::Session,
};

/// The options of a table. Numbers are whole and not negative.
#[napi(object, object_to_js = false)]
pub struct TableOptions {
    pub store: Option<String>,
    pub create: Option<bool>,
    pub dialect: Option<String>,
    pub clock: Option<Unfailing<f64>>,
    pub mint: Option<Unfailing<String>>,
    pub stale_after_ms: Option<f64>,
    pub expire_after_ms: Option<f64>,
    pub max_sessions: Option<f64>,
    pub auto_sweep: Option<bool>,
    pub evidence: Option<bool>,
    pub busy_timeout_ms: Option<f64>,
    pub history_ms: Option<f64>,
}

/// The options of a wait.
#[napi(object, object_to_js = false)]
pub struct WaitOptions {
    pub session: Option<String>,
    pub key: Option<String>,
    pub checkout: Option<String>,
    pub after: Option<String>,
    pub timeout_ms: Option<f64>,
}

/// Who a session is.
#[napi(object, object_to_js = false)]
pub struct SessionIdentity {
    pub cwd: Option<String>,
    pub key: Option<String>,
    pub pid: Option<u32>,
    pub heartbeat: Option<bool>,
    pub harness: Option<String>,
    pub agent: Option<String>,
    pub name: Option<String>,
    pub parent: Option<String>,
}

/// Applies a builder's method when there is a value for it.
trait With: Sized {
    fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl With for HookOptions {}
impl With for Options {}
impl With for SessionOptions {}

/// A private or shared table.
#[napi]
pub struct NativeTable(Presence);

#[napi]
impl NativeTable {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, shared: bool, given: TableOptions) -> napi::Result<Self> {
        attempt(|| {
            let whole = |number: Option<f64>| number.map(|number| number as u64);
            let options = Options::new()
                .binding("node")
                .dialect(dialect_or_default(given.dialect)?)
                .with(given.store, Options::store)
                .with(given.create, Options::create)
                .with(given.clock.map(|clock| callback(env, "clock", clock)), Options::try_clock)
                .with(given.mint.map(|mint| callback(env, "mint", mint)), Options::try_mint)
                .with(whole(given.stale_after_ms), Options::stale_after_ms)
                .with(whole(given.expire_after_ms), Options::expire_after_ms)
                .with(given.max_sessions.map(|most| most as usize), Options::max_sessions)
                .with(given.auto_sweep, Options::auto_sweep)
                .with(given.evidence, Options::evidence)
                .with(whole(given.history_ms), Options::history_ms)
                .with(whole(given.busy_timeout_ms), Options::busy_timeout_ms);
            if shared { Presence::open(options) } else { Presence::new(options) }.map(Self)
        })
    }

    #[napi(catch_unwind)]
    pub fn report(
        &self,
        body: Text<'_>,
        key: Option<String>,
        pid: Option<u32>,
        join: Option<bool>,
    ) -> napi::Result<String> {
        let report = if join == Some(true) { Presence::report_joined } else { Presence::report_as };
        answer(|| report(&self.0, owned(body), key.as_deref(), pid).map(Flat))
    }

    #[napi(catch_unwind)]
    pub fn hook(
        &self,
        harness: String,
        payload: Text<'_>,
        event: Option<String>,
        pid: Option<u32>,
    ) -> napi::Result<String> {
        let options =
            HookOptions::new().with(event, HookOptions::event).with(pid, HookOptions::pid);
        answer(|| self.0.hook(&harness, owned(payload), options))
    }

    #[napi(catch_unwind)]
    pub fn end(&self, body: Text<'_>, join: Option<bool>) -> napi::Result<String> {
        let end = if join == Some(true) { Presence::end_joined } else { Presence::end };
        answer(|| end(&self.0, owned(body)))
    }

    #[napi(catch_unwind)]
    pub fn relay_report(&self, body: Text<'_>) -> napi::Result<String> {
        answer(|| relay(&self.0).report(owned(body)).map(Flat))
    }

    #[napi(catch_unwind)]
    pub fn relay_end(&self, body: Text<'_>) -> napi::Result<String> {
        answer(|| relay(&self.0).end(owned(body)))
    }

    #[napi(catch_unwind)]
    pub fn prune(&self, stale_for_ms: f64, apply: bool) -> napi::Result<String> {
        answer(|| self.0.prune(stale_for_ms as u64, apply))
    }

    #[napi(catch_unwind)]
    pub fn end_session(
        &self,
        session: Option<String>,
        key: Option<String>,
        if_revision: Option<f64>,
        outcome: Option<String>,
        message: Option<String>,
    ) -> napi::Result<String> {
        answer(|| {
            let target = required_target(session.as_deref(), key.as_deref())?;
            let parting = Parting { outcome: parse(outcome)?, message: message.as_deref() };
            end_target(&self.0, target, if_revision.map(|revision| revision as u64), parting)
        })
    }

    #[napi(catch_unwind)]
    pub fn get(&self, reference: String) -> napi::Result<String> {
        answer(|| self.0.get(&reference))
    }

    #[napi(catch_unwind)]
    pub fn snapshot(&self, redact: bool) -> napi::Result<String> {
        answer(|| view(&self.0, redact).snapshot())
    }

    #[napi(catch_unwind)]
    pub fn entries(&self, redact: bool) -> napi::Result<String> {
        answer(|| view(&self.0, redact).entries())
    }

    #[napi(catch_unwind)]
    pub fn board(&self, redact: bool) -> napi::Result<String> {
        answer(|| view(&self.0, redact).board())
    }

    #[napi(catch_unwind)]
    pub fn history(
        &self,
        since: Option<Either<f64, String>>,
        redact: bool,
    ) -> napi::Result<String> {
        answer(|| view(&self.0, redact).history(since.map(timestamp).transpose()?))
    }

    #[napi(catch_unwind)]
    pub fn mark_seen(&self, reference: String) -> napi::Result<()> {
        attempt(|| self.0.mark_seen(&reference))
    }

    #[napi(catch_unwind)]
    pub fn rename(&self, reference: String, name: Option<String>) -> napi::Result<()> {
        attempt(|| self.0.rename(&reference, name.as_deref()))
    }

    #[napi(catch_unwind)]
    pub fn health(&self) -> napi::Result<String> {
        answer(|| self.0.health())
    }

    #[napi(catch_unwind)]
    pub fn sweep(&self) -> napi::Result<String> {
        answer(|| self.0.sweep())
    }

    #[napi(catch_unwind)]
    pub fn cursor(&self) -> napi::Result<String> {
        attempt(|| self.0.cursor())
    }

    #[napi(catch_unwind)]
    pub fn status(&self) -> napi::Result<String> {
        answer(|| self.0.status())
    }

    #[napi(catch_unwind)]
    pub fn drift(&self, reference: String) -> napi::Result<String> {
        answer(|| self.0.drift(&reference))
    }

    #[napi(catch_unwind)]
    pub fn watch(&self, cursor: Option<String>, redact: bool) -> napi::Result<Poller> {
        let cursor = cursor.as_deref();
        attempt(|| view(&self.0, redact).watch(cursor))
            .map(|watcher| Poller::new(Polled::Watcher(watcher)))
    }

    #[napi(catch_unwind)]
    pub fn alerts(&self, on: Vec<String>, settle_ms: f64, redact: bool) -> napi::Result<Poller> {
        let settle = Duration::from_millis(settle_ms as u64);
        attempt(|| view(&self.0, redact).alerts(&parse_all(&on)?, None, settle))
            .map(|alerts| Poller::new(Polled::Alerts(Box::new(alerts))))
    }

    #[napi(catch_unwind)]
    pub fn wait(&self, until: Vec<String>, given: WaitOptions) -> napi::Result<Poller> {
        attempt(|| {
            let until = parse_all(&until)?;
            let checkout = given.checkout.as_deref().map(Path::new);
            let target = optional_target(given.session.as_deref(), given.key.as_deref(), checkout)?;
            // A time too long to represent, such as Infinity, is no limit.
            let timeout =
                given.timeout_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
            let waiter = waiter(&self.0, &until, target, given.after.as_deref(), timeout)?;
            Ok(Poller::new(Polled::Waiter(Box::new(waiter))))
        })
    }

    #[napi(catch_unwind)]
    pub fn session(
        &self,
        env: &Env,
        given: SessionIdentity,
        update: String,
    ) -> napi::Result<Session> {
        let session = attempt(|| {
            let options = SessionOptions::new()
                .with(given.cwd, SessionOptions::cwd)
                .with(given.key, SessionOptions::key)
                .with(given.pid, SessionOptions::pid)
                .with(given.heartbeat, SessionOptions::heartbeat)
                .with(parse(given.harness)?, SessionOptions::harness)
                .with(given.agent, SessionOptions::agent)
                .with(given.name, SessionOptions::name)
                .with(given.parent, SessionOptions::parent);
            self.0.session(options, validate_update(update)?)
        })?;
        Session::new(env, session)
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.close();
    }
}

/// Epoch milliseconds, or a time as documents write it.
fn timestamp(since: Either<f64, String>) -> presence_host::Result<Timestamp> {
    let time = match since {
        Either::A(millis) => Timestamp::from_millis(millis as i64),
        Either::B(text) => text.parse().ok(),
    };
    let wanted = "must be a time in the years 1970 to 9999, such as 2027-12-04T03:01:14.731Z";
    time.ok_or_else(|| invalid_argument("since", wanted))
}

/// Copies a buffer, since a clock or minter could detach it during the call.
fn owned(body: Text<'_>) -> Vec<u8> {
    match body {
        Text::A(text) => text.into_bytes(),
        Text::B(_) => bytes(&body).to_vec(),
    }
}

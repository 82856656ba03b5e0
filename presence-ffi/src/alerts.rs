//! Following alerts, and one alert with typed getters.

use std::{ffi::c_int, mem::MaybeUninit, time::Duration};

use presence_host::{__private::alerts_signal, Alert, Alerts, Attention, Code, Error};

use crate::{
    entry::presence_entry,
    error::presence_error,
    guard::{Guarded, Opaque, call, call_on, free, put, read},
    names::{Numbered, presence_attention, presence_code},
    options::{check_bits, timeout},
    record::{Arena, presence_need},
    table::{presence_table, view_with},
    text::{presence_text, required},
    watcher::descriptor,
};

/// A table's alerts as they fall due. One inherited through fork is closed.
pub struct presence_alerts_handle(Guarded<Alerts>);

impl Opaque for presence_alerts_handle {
    const NAME: &str = "alerts";
    type Value = Alerts;
    fn guarded(&self) -> &Guarded<Alerts> {
        &self.0
    }
}

/// One reason to look at a session. It never changes. Its getters and those of its entry lend
/// until presence_alert_free, and give zero for NULL.
pub struct presence_alert {
    source: Alert,
    entry: presence_entry,
    need: Option<presence_need>,
    _arena: Arena,
}

impl presence_alert {
    fn new(source: Alert) -> Self {
        let mut arena = Arena::default();
        let entry = presence_entry::new(source.entry.clone(), &mut arena);
        let need = source.need.as_ref().map(|need| presence_need::new(need, &mut arena.strings));
        Self { source, entry, need, _arena: arena }
    }
}

/// Alerts once for each of the PRESENCE_ATTENTION_* kinds or-ed in `on` that has lasted `settle_ms`
/// (the other languages default to 2,000), starting with those that are open now. `flags` is 0 or
/// PRESENCE_REDACT. Free it with presence_alerts_free.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alerts(
    table: Option<&presence_table>,
    on: u32,
    settle_ms: u64,
    flags: u32,
    out: Option<&mut MaybeUninit<Box<presence_alerts_handle>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(table, out, error, |table| {
        let bit = |kind: &Attention| kind.number().unsigned_abs();
        check_bits(on, Attention::ALL.iter().map(bit).sum(), "on")?;
        let on: Vec<_> =
            Attention::ALL.iter().copied().filter(|kind| on & bit(kind) != 0).collect();
        let alerts =
            view_with(table, flags)?.alerts(&on, None, Duration::from_millis(settle_ms))?;
        Ok(Box::new(presence_alerts_handle(Guarded::new(alerts))))
    })
}

/// Takes the next alert, to free with presence_alert_free. It blocks for up to `timeout_ms` (0: not
/// at all; or PRESENCE_FOREVER), and gives PRESENCE_ERR_TIMEOUT if none is due by then.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alerts_next(
    alerts: Option<&presence_alerts_handle>,
    timeout_ms: i64,
    out: Option<&mut MaybeUninit<Box<presence_alert>>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(alerts, out, error, |alerts| {
        let alert = alerts.next_timeout(timeout(timeout_ms).unwrap_or(Duration::MAX))?;
        let none = || Error::new(Code::Timeout, None, format!("no alert within {timeout_ms} ms"));
        Ok(Box::new(presence_alert::new(alert.ok_or_else(none)?)))
    })
}

/// A descriptor that is readable while presence_alerts_next is worth calling, on the terms of
/// presence_watcher_fd. The handle owns it until presence_alerts_free.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alerts_fd(
    alerts: Option<&presence_alerts_handle>,
    out: Option<&mut MaybeUninit<c_int>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    read(alerts, out, error, |alerts| descriptor(&alerts_signal(alerts), "presence_alerts_next"))
}

/// Wakes a thread in presence_alerts_next, which gives PRESENCE_ERR_CLOSED from now on. Repeatable.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alerts_close(alerts: Option<&presence_alerts_handle>) {
    call_on(alerts, None, |alerts| {
        alerts.close();
        Ok(())
    });
}

/// Frees the handle and closes its descriptor, unless it was inherited through fork. Alerts taken
/// from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alerts_free(alerts: Option<Box<presence_alerts_handle>>) {
    free(alerts);
}

/// Why it was sent.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alert_kind(alert: Option<&presence_alert>) -> presence_attention {
    alert.map(|alert| alert.source.kind.into()).unwrap_or_default()
}

/// The session when the alert fired.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alert_entry(alert: Option<&presence_alert>) -> Option<&presence_entry> {
    Some(&alert?.entry)
}

/// The need, for PRESENCE_ATTENTION_NEEDS_YOU; otherwise NULL.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alert_need(alert: Option<&presence_alert>) -> Option<&presence_need> {
    alert?.need.as_ref()
}

/// The whole alert: {session, action, reason, record, kind, entry}.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alert_json(
    alert: Option<&presence_alert>,
    out: Option<&mut MaybeUninit<presence_text>>,
    error: Option<&mut MaybeUninit<Box<presence_error>>>,
) -> presence_code {
    call(error, || put(out, || presence_text::json(&required(alert, "alert")?.source)))
}

/// Frees an alert, and all that was lent from it.
#[unsafe(no_mangle)]
pub extern "C" fn presence_alert_free(alert: Option<Box<presence_alert>>) {
    free(alert);
}

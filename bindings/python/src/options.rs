//! The keyword options of `Presence()` and `Presence.open()`.

use presence_host::{__private::BindingOptions, Options};
use pyo3::{exceptions::PyTypeError, prelude::*, types::PyDict};

use crate::{
    arguments::{choice, count, flag},
    callback::{self, Callback},
    calls::{Outcome, check_signals},
};

/// The library's options, and the functions that they borrow.
pub(crate) fn read(keywords: Option<&Bound<'_, PyDict>>) -> Outcome<(Options, Vec<Callback>)> {
    let mut options = Options::new().binding("python").interrupt(check_signals);
    let mut callbacks = Vec::new();
    for (name, value) in keywords.into_iter().flatten() {
        let name = name.to_string();
        options = match name.as_str() {
            "dialect" => options.dialect(choice(&name, &value)?),
            "stale_after_ms" => options.stale_after_ms(count(&name, &value)?),
            "expire_after_ms" => options.expire_after_ms(count(&name, &value)?),
            "history_ms" => options.history_ms(count(&name, &value)?),
            "max_sessions" => options.max_sessions(count(&name, &value)?),
            "evidence" => options.evidence(flag(&name, &value)?),
            "auto_sweep" => options.auto_sweep(flag(&name, &value)?),
            "busy_timeout_ms" => options.busy_timeout_ms(count(&name, &value)?),
            "clock" | "mint" if value.is_none() => options,
            "clock" => {
                let clock = callbacks.push_mut(Callback::new("clock", &value)?);
                options.try_clock(clock.lend(callback::milliseconds))
            }
            "mint" => {
                let mint = callbacks.push_mut(Callback::new("mint", &value)?);
                options.try_mint(mint.lend(callback::reference))
            }
            _ => {
                let hint = match name.as_str() {
                    "store" | "create" => format!("; use Presence.open({name}=...)"),
                    _ => String::new(),
                };
                let message = format!("Presence got an unexpected keyword argument '{name}'{hint}");
                return Err(PyTypeError::new_err(message).into());
            }
        };
    }
    Ok((options, callbacks))
}
